from typing import Annotated

from typer import Option

import textward
from textward.cli import options
from textward.cli.output import show, working
from textward.report.terminal import training_summary
from textward.training.methods import DEFAULT_METHOD
from textward.training.processes import is_first_process


def harden(
    model: options.Model,
    data: options.Data,
    out: Annotated[str, Option(metavar="FOLDER", help="Where to save the model.")],
    overwrite: options.Overwrite = False,
    method: Annotated[str, Option(help="See: textward list methods. Or module:object.")] = DEFAULT_METHOD,
    validation: Annotated[str | None, Option(metavar="FILE", help="Default: a tenth of DATA.")] = None,
    epochs: Annotated[int | None, Option(help="Default: chosen to suit the model and the data.")] = None,
    set: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="A setting of the method.")] = None,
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
    """Train a classifier, a bare encoder, or a new cnn or lstm, to be harder to fool."""
    keywords = options.passed_on(locals())
    with working():
        hardened = textward.harden(**keywords, progress=True)
    origin = hardened.origin
    result = {"out": out, "classes": hardened.classes} | origin.model_dump()
    if is_first_process():
        show(result, training_summary(out, origin.method, origin.training), as_json)
