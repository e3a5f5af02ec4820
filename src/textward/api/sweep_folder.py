"""A sweep on disk: `sweep.json`, its page, and a folder for each training."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from textward.auditing.folder import REPORT
from textward.errors import InputError
from textward.report.sweep_results import Sweep
from textward.report.sweeps import sweep_page
from textward.storage import LOCK, changed_inputs, held_alone, read_versioned, refuse_unwritable, replace_file
from textward.text.display import joined, listed, quoted

_FORMAT = 1
_INFO = "sweep.json"


class _Stored(BaseModel):
    format: int = _FORMAT
    inputs: dict[str, Any]
    """All that the results depend on, by the name that a refusal gives it."""
    sweep: Sweep | None = None
    """None until it has finished."""


def check_sweep_destination(folder: Path) -> None:
    refuse_unwritable(folder)
    foreign = {path.name for path in folder.glob("*")} - {LOCK, f".{_INFO}.draft"}
    if foreign and not _stored(folder):
        raise InputError(
            f"The folder {quoted(folder, 300)} is not empty and is not a sweep: it holds {listed(sorted(foreign))}. "
            "Choose another --out."
        )


@contextmanager
def writing_sweep(folder: Path, inputs: dict[str, Any]) -> Iterator[None]:
    """Holds the folder for this process alone. Once it has a training, it is only for the same `inputs`."""
    with held_alone(folder, f"Another process is writing the sweep in {quoted(folder, 300)}."):
        earlier = _stored(folder)
        if earlier and any(folder.glob("*/*")) and (changed := changed_inputs(earlier.inputs, inputs)):
            raise InputError(
                f"Cannot resume the sweep in {quoted(folder, 300)}: {joined(changed)} changed. Choose another --out."
            )
        _store(folder, _Stored(inputs=inputs))
        yield


def write_results(folder: Path, inputs: dict[str, Any], sweep: Sweep) -> None:
    _store(folder, _Stored(inputs=inputs, sweep=sweep))
    replace_file(folder / REPORT, sweep_page(sweep))


def _stored(folder: Path) -> _Stored | None:
    return read_versioned(folder / _INFO, _Stored, _FORMAT) if (folder / _INFO).exists() else None


def _store(folder: Path, stored: _Stored) -> None:
    replace_file(folder / _INFO, json.dumps(stored.model_dump(), indent=2) + "\n")
