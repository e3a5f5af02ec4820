from typing import Annotated

from typer import Argument, Option

import textward
from textward.api import predicting
from textward.cli import options
from textward.cli.output import show, working
from textward.models.classifier import Prediction
from textward.models.multi_label import LabelsPrediction
from textward.report.labels import labels_line
from textward.report.terminal import predictions_summary
from textward.text.edits import Fields


def predict(
    model: options.Model,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...")] = None,
    file: Annotated[str | None, Option(help="Answer every row of this file, after any TEXT.")] = None,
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
    """Classify texts."""
    inputs: list[str | Fields] = [*(texts or ())]
    if file is not None:
        columns = {"pair_column": pair_column, "label_column": label_column, "label_map": label_map}
        inputs += [row.fields for row in textward.read(file, text_column=text_column, labelled=False, **columns)]
    if not inputs:
        raise textward.InputError("Give some TEXT to classify, or --file.")
    with working():
        running = {"threshold": threshold, "max_length": max_length, "device": device}
        predictions = predicting.predict(model, inputs, labels=labels, precision=precision, **running)
    show(list(map(vars, predictions)), "\n".join(map(_line, predictions)), as_json)


def _line(prediction: Prediction | LabelsPrediction) -> str:
    return predictions_summary([prediction]) if isinstance(prediction, Prediction) else labels_line(prediction)
