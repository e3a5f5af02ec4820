from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import textward
from textward.api.studying import EXAMPLES
from textward.cli import options
from textward.cli.output import show, working
from textward.report.studies import study_summary


def study(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Hub names or model folders.")],
    data: options.Data,
    out: Annotated[str, Option(metavar="PAGE", help="The HTML file to write.")],
    examples: Annotated[str, Option(metavar="N|all", help="Rows to sample.")] = str(EXAMPLES),
    text: Annotated[
        list[str] | None, Option(help="Weigh this text's words. May be repeated. Default: three from the sample.")
    ] = None,
    seed: options.Seed = 0,
    text_column: options.TextColumn = None,
    pair_column: options.PairColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    threshold: options.Threshold = None,
    max_length: options.MaxLength = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    as_json: options.Json = False,
) -> None:
    """Picture models side by side: their codes, and the words that they rest on."""
    keywords = options.passed_on(locals())
    with working():
        found = textward.study(**keywords)
    show(asdict(found), study_summary(found, out), as_json)
