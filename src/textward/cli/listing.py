from typing import Annotated

from typer import Argument

import textward
from textward.cli import options
from textward.cli.output import show
from textward.report.terminal import table


def listing(
    kind: Annotated[str, Argument(metavar="attacks|methods|guards|tables")], as_json: options.Json = False
) -> None:
    """Name the attacks, the training methods, the guards, or the tables that reproduce rebuilds."""
    entries = textward.available(kind)
    rows = [(entry["name"], entry["summary"]) for entry in entries]
    show(entries, table((), rows), as_json)
