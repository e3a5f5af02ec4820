"""`export`: write a model, with its guard, as an ONNX folder that needs no torch."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textward.api.loading import load
from textward.data import sample
from textward.data.columns import Column
from textward.data.reading import Source, read
from textward.errors import InputError
from textward.models.folder import Export, check_model_destination
from textward.models.rule import Thresholds
from textward.storage import folder_path

_MOST_CHECKED = 2000
_log = logging.getLogger("textward")


def export(
    model: Any,
    out: str | os.PathLike[str],
    *,
    int8: bool = False,
    check: Source | None = None,
    overwrite: bool = False,
    text_column: Column | Sequence[Column] | None = None,
    pair_column: Column | None = None,
    label_column: Column | None = None,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    progress: bool | None = None,
) -> Export:
    """Write a model to the folder `out` as ONNX, and return how well that agrees with the original.

    They are compared on up to 2,000 texts of `check`, which needs no labels, or else on the bundled sample. An export
    that disagrees is not written. The options are those of `textward export`.
    """
    from textward.guards.folder import spare_original  # so that other commands start sooner
    from textward.serving.export import write_export

    folder = folder_path(out)
    if isinstance(model, str | os.PathLike):  # an export can't be trained or exported again
        spare_original(model, folder)
    check_model_destination(folder, overwrite)
    columns: dict[str, Any] = {"text_column": text_column, "pair_column": pair_column, "label_column": label_column}
    if check is None and any(column is not None for column in columns.values()):
        raise InputError("The column options describe the file given to --check. Give one, or leave them out.")
    data = read(sample.REVIEWS) if check is None else read(check, labelled=False, **columns)
    count = min(len(data), _MOST_CHECKED)
    inputs = [data.examples[index * len(data) // count].fields for index in range(count)]
    source = load(model, threshold=threshold, max_length=max_length, device="cpu")
    say = _log.info if progress is not False else lambda message: None
    checked_on = "the bundled sample" if check is None else Path(data.name).name
    return write_export(source, folder, "int8" if int8 else "float32", inputs, checked_on, overwrite, say)
