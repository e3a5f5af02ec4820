"""`results.json`: what each job found. It holds no text of the data."""

import json
from pathlib import Path

from pydantic import BaseModel

from textward.report.reproduced import Figure
from textward.storage import read_versioned, replace_file

RESULTS = "results.json"
_FORMAT = 1


class Result(BaseModel):
    job: str
    inputs: dict[str, str] = {}
    figures: dict[str, Figure] = {}
    warnings: list[str] = []
    failure: str | None = None
    available_rows: int | None = None
    from_hub: bool = False
    page: str | None = None
    device: str = ""
    seconds: float = 0.0


class _File(BaseModel):
    format: int
    results: dict[str, Result]


def read_results(folder: Path) -> dict[str, Result]:
    path = folder / RESULTS
    return read_versioned(path, _File, _FORMAT).results if path.exists() else {}


def write_results(folder: Path, results: dict[str, Result]) -> None:
    """A line for each job, in the order of their titles, so that changes are easy to review."""
    ordered = sorted(results.items(), key=lambda item: (item[1].job, item[0]))
    lines = [f"{json.dumps(key)}: {result.model_dump_json(exclude_defaults=True)}" for key, result in ordered]
    replace_file(folder / RESULTS, f'{{"format": {_FORMAT}, "results": {{\n' + ",\n".join(lines) + "\n}}\n")
