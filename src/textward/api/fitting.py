"""What `harden` and `guard` share: attacking the rows that they learn from, and handing over the result."""

import logging
import os
from collections.abc import Callable, Sequence
from typing import Any

from textward.api.auditing import audit
from textward.auditing.records import Record
from textward.data.dataset import Dataset, Example
from textward.errors import InputError
from textward.models.classifier import Classifier

_log = logging.getLogger("textward")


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
