"""A sweep on disk: `sweep.json`, its page, and a folder for each training."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from textward.auditing.folder import REPORT
from textward.errors import InputError
from textward.report.sweep_results import Sweep
from textward.report.sweeps import sweep_page
from textward.storage import read_versioned, refuse_unwritable, replace_file, writing_to
from textward.text.display import joined, listed, quoted

_FORMAT = 1
_INFO = "sweep.json"
_LOCK = ".lock"


class _Stored(BaseModel):
    format: int = _FORMAT
    inputs: dict[str, Any]
    """All that the results depend on, by the name that a refusal gives it."""
    sweep: Sweep | None = None
    """None until it has finished."""


def check_sweep_destination(folder: Path) -> None:
    refuse_unwritable(folder)
    foreign = {path.name for path in folder.glob("*")} - {_LOCK, f".{_INFO}.draft"}
    if foreign and not _stored(folder):
        raise InputError(
            f"The folder {quoted(folder, 300)} is not empty and is not a sweep: it holds {listed(sorted(foreign))}. "
            "Choose another --out."
        )


@contextmanager
def writing_sweep(folder: Path, inputs: dict[str, Any]) -> Iterator[None]:
    """Holds the folder for this process alone. Once it has a training, it is only for the same `inputs`."""
    lock = FileLock(folder / _LOCK, timeout=0)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another process is writing the sweep in {quoted(folder, 300)}.") from None
    try:
        if (earlier := _stored(folder)) and any(folder.glob("*/*")):
            now = json.loads(json.dumps(inputs))
            if changed := [name for name, value in now.items() if earlier.inputs.get(name) != value]:
                raise InputError(
                    f"Cannot resume the sweep in {quoted(folder, 300)}: {joined(changed)} changed. "
                    "Choose another --out."
                )
        _store(folder, _Stored(inputs=inputs))
        yield
    finally:
        lock.release()


def write_results(folder: Path, inputs: dict[str, Any], sweep: Sweep) -> None:
    _store(folder, _Stored(inputs=inputs, sweep=sweep))
    replace_file(folder / REPORT, sweep_page(sweep))


def _stored(folder: Path) -> _Stored | None:
    return read_versioned(folder / _INFO, _Stored, _FORMAT) if (folder / _INFO).exists() else None


def _store(folder: Path, stored: _Stored) -> None:
    replace_file(folder / _INFO, json.dumps(stored.model_dump(), indent=2) + "\n")
