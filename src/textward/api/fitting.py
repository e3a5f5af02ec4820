"""What `harden` and `guard` share: reading and attacking the rows that they learn from, and handing over the result."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from textward.api.auditing import audit
from textward.auditing.records import Record
from textward.data.columns import Column
from textward.data.dataset import Dataset, Example
from textward.data.labels import LabelMap
from textward.data.reading import Source, read
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.folder import check_model_destination
from textward.storage import folder_path

_log = logging.getLogger("textward")


def model_destination(out: str | os.PathLike[str] | None, overwrite: bool) -> Path | None:
    folder = None if out is None else folder_path(out)
    if folder:
        check_model_destination(folder, overwrite)
    return folder


def read_both(
    data: Source,
    held: Source | None,
    text: Column | Sequence[Column] | None,
    pair: Column | None,
    label: Column | None,
    label_map: LabelMap | None,
) -> tuple[Dataset, Dataset | None]:
    """The rows to learn from, and any that the user has set aside for checking."""
    rows = partial(read, text_column=text, pair_column=pair, label_column=label, label_map=label_map)
    return rows(data), None if held is None else rows(held)


def stock_attack(data_name: str, seed: int, precision: str, progress: bool | None) -> Callable[..., Sequence[Record]]:
    """Under the papers' limits, whose attacks never draw on the synonyms that audits hold out."""

    def attack(victim: Classifier, rows: Sequence[Example], name: str, max_queries: int | None = None) -> list[Record]:
        options: dict[str, Any] = {"limits": "stock", "examples": "all", "seed": seed, "precision": precision}
        data = Dataset(list(rows), data_name)
        return audit(victim, data, attacks=name, max_queries=max_queries, progress=progress, **options).records

    return attack


def hand_over(result: Any, out: str | os.PathLike[str] | None, overwrite: bool) -> None:
    for warning in result.origin.training["warnings"]:
        _log.warning(f"Warning: {warning}")
    if out is not None:
        try:
            result.save(out, overwrite=overwrite)
        except InputError as error:
            error.unsaved = result  # type: ignore[attr-defined]
            raise
        result.name = os.fspath(out)
