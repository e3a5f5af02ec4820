from typing import Annotated

from typer import Option

import textward
from textward.api.demonstration import FOLDER, MODEL
from textward.cli import options
from textward.cli.output import show
from textward.report.terminal import demo_summary


def demo(
    out: Annotated[str, Option(metavar="FOLDER", help="Repeat the command to resume.")] = FOLDER,
    model: Annotated[str, Option(help="A sentiment model, or a local copy of the default.")] = MODEL,
    device: options.Device = None,
    precision: options.Precision = "auto",
    as_json: options.Json = False,
) -> None:
    """Audit, harden, guard and re-audit a public model on the bundled sample."""
    comparison, pages = textward.demo(**options.passed_on(locals()), progress=True)
    result = comparison.model_dump() | {"pages": {name: str(path) for name, path in pages.items()}}
    show(result, demo_summary(comparison, pages), as_json)
