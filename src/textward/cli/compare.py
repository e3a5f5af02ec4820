from typing import Annotated

from typer import Option

import textward
from textward.cli import options
from textward.cli.output import show
from textward.report.terminal import comparison_summary


def compare(
    runs: options.Runs,
    out: Annotated[str | None, Option(metavar="PAGE", help="Also write the comparison as an HTML file.")] = None,
    as_json: options.Json = False,
) -> None:
    """Set runs side by side, paired on the same examples."""
    comparison = textward.compare(*runs, out=out)
    show(comparison.model_dump(), comparison_summary(comparison), as_json)
