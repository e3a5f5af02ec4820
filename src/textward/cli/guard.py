from typing import Annotated

from typer import Option

import textward
from textward.cli import options
from textward.cli.output import show, working
from textward.guards.methods import DEFAULT_GUARD
from textward.report.guards import guard_summary


def guard(
    model: options.Model,
    data: options.Data,
    out: Annotated[str, Option(metavar="FOLDER", help="Where to save the guarded model.")],
    overwrite: options.Overwrite = False,
    method: Annotated[str, Option(help="See: textward list guards. Or your own module:object.")] = DEFAULT_GUARD,
    false_alarms: Annotated[
        float | None, Option(metavar="SHARE", help="Of clean texts, for a guard that flags. Default: 0.05.")
    ] = None,
    calibration: Annotated[
        str | None, Option(metavar="FILE", help="Clean rows that set the threshold. Default: some of DATA.")
    ] = None,
    set: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="A setting of the guard.")] = None,
    seed: options.Seed = 0,
    text_column: options.TextColumn = None,
    pair_column: options.PairColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    labels: options.Labels = None,
    threshold: options.Threshold = None,
    max_length: options.MaxLength = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    as_json: options.Json = False,
) -> None:
    """Protect a classifier without retraining it."""
    keywords = options.passed_on(locals())
    with working():
        guarded = textward.guard(**keywords, progress=True)
    origin = guarded.origin
    result = {"out": out, "classes": guarded.classes} | origin.model_dump()
    show(result, guard_summary(out, guarded.guard, origin.training), as_json)
