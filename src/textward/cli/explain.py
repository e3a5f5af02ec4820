from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import textward
from textward.cli import options
from textward.cli.output import show, working
from textward.report.explanations import explanation_summary
from textward.saliency.explanation import EXPLANATIONS


def explain(
    model: options.Model,
    text: Annotated[str, Argument(metavar="TEXT")],
    pair: Annotated[str | None, Option(metavar="TEXT", help="The second text of a pair.")] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"{', '.join(EXPLANATIONS)}. Repeat it for several; by default, all that apply."),
    ] = None,
    out: Annotated[str | None, Option(metavar="PAGE", help="Also write the explanation as an HTML file.")] = None,
    labels: options.Labels = None,
    threshold: options.Threshold = None,
    max_length: options.MaxLength = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    as_json: options.Json = False,
) -> None:
    """Show which words an answer rests on."""
    keywords = options.passed_on(locals())
    with working():
        explanation = textward.explain(**keywords)
    show(asdict(explanation), explanation_summary(explanation), as_json)
