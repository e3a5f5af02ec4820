from typing import Annotated

from typer import Option

import textward
from textward.cli import options
from textward.cli.output import show, working
from textward.report.sweeps import sweep_summary
from textward.training.methods import DEFAULT_METHOD

_TRAINING = "Each training, as in harden"
_AUDIT = "Each audit, as in audit"


def sweep(
    model: options.Model,
    data: options.Data,
    vary: Annotated[
        list[str], Option(metavar="KEY=V1,V2,...", help="A setting's values. Repeat it to sweep others in turn.")
    ],
    out: Annotated[str, Option(metavar="FOLDER", help="For the models, audits and report. Repeat to resume.")],
    method: Annotated[str, Option(metavar="NAME", rich_help_panel=_TRAINING)] = DEFAULT_METHOD,
    validation: Annotated[
        str | None, Option(metavar="FILE", help="Also the rows that are audited.", rich_help_panel=_TRAINING)
    ] = None,
    epochs: Annotated[int | None, Option(rich_help_panel=_TRAINING)] = None,
    set: Annotated[list[str] | None, Option(metavar="KEY=VALUE", rich_help_panel=_TRAINING)] = None,
    attack: Annotated[list[str] | None, Option(metavar="NAME", rich_help_panel=_AUDIT)] = None,
    limits: Annotated[str | None, Option(metavar="NAME", rich_help_panel=_AUDIT)] = None,
    effort: Annotated[str | None, Option(metavar="quick|normal|thorough", rich_help_panel=_AUDIT)] = None,
    examples: Annotated[str | None, Option(metavar="N|all", rich_help_panel=_AUDIT)] = None,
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
    """Harden once for each value of a setting, and audit every result on the same validation rows."""
    keywords = options.passed_on(locals(), "attack")
    with working():
        found = textward.sweep(**keywords, attacks=attack or (), progress=True)
    show(found.model_dump(), sweep_summary(found, out), as_json)
