"""A run on disk: `run.json`, and `records.jsonl`, which grows as examples finish."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from textward.auditing.records import RUN_FORMAT, Record, Run, RunInfo, Settings
from textward.errors import InputError
from textward.storage import read_versioned, refuse_unwritable, replace_file, writing_to
from textward.text.display import joined, listed, quoted

INFO = "run.json"
RECORDS = "records.jsonl"
REPORT = "report.html"
_LOCK = ".lock"

_ONLY_NAMES = {"model", "data", "lexicon"}  # a file may be moved or renamed, as its fingerprint is compared
_DESCRIBED = {
    "model_fingerprint": "the model's weights",
    "data_fingerprint": "the data",
    "lexicon_fingerprint": "the synonyms",
    "sources_fingerprint": "the edit source",
    "guard": "the guard",
    "replay": "what is replayed",
}


def read_run(folder: Path) -> Run:
    if not (folder / INFO).is_file():
        raise InputError(f"{quoted(folder, 300)} is not a run folder: it has no {INFO}.")
    info = read_versioned(folder / INFO, RunInfo, RUN_FORMAT)
    if info.summary is None:
        raise InputError(f"The run {quoted(folder, 300)} is unfinished. Repeat its audit command to resume it.")
    records = _read_records(folder)
    if len(records) != info.summary.examples:
        raise InputError(f"The run {quoted(folder, 300)} lacks some of its records. Repeat its audit command.")
    return Run(info.settings, info.population, info.engine, info.versions, info.summary, records, folder)


def check_run_destination(folder: Path) -> None:
    refuse_unwritable(folder)
    if (folder / INFO).exists():
        read_versioned(folder / INFO, RunInfo, RUN_FORMAT)
    elif folder.exists() and (foreign := {path.name for path in folder.iterdir()} - {_LOCK, f".{INFO}.draft"}):
        raise InputError(
            f"The folder {quoted(folder, 300)} is not empty and is not a run: it holds {listed(sorted(foreign))}. "
            "Choose another --out."
        )


class RunFolder:
    """A folder that this process alone is writing."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def earlier(self, settings: Settings) -> tuple[RunInfo | None, list[Record]]:
        """What an earlier run with the same settings left. Errors are tried again."""
        if not (self.path / INFO).exists():
            return None, []
        info = read_versioned(self.path / INFO, RunInfo, RUN_FORMAT)
        records = [record for record in _read_records(self.path) if record.outcome != "error"]
        before, now = (each.model_dump(exclude={"replay": {"name", "model"}}) for each in (info.settings, settings))
        changed = [name for name in now if before[name] != now[name] and name not in _ONLY_NAMES]
        if changed and records:
            raise self.refusal(joined([_DESCRIBED.get(name, f"the setting {name}") for name in changed]))
        return (None if changed else info), records

    def refusal(self, changed: str) -> InputError:
        return InputError(
            f"Cannot resume the run in {quoted(self.path, 300)}: {changed} changed. Choose another --out."
        )

    def write_info(self, info: RunInfo) -> None:
        replace_file(self.path / INFO, _json(info, indent=2))

    def write_records(self, records: Sequence[Record]) -> None:
        replace_file(self.path / RECORDS, "".join(map(_json, records)))

    def append(self, record: Record) -> None:
        with writing_to(self.path), (self.path / RECORDS).open("a") as file:
            file.write(_json(record))


@contextmanager
def writing_run(path: Path) -> Iterator[RunFolder]:
    check_run_destination(path)
    lock = FileLock(path / _LOCK, timeout=0)
    with writing_to(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another process is writing the run in {quoted(path, 300)}.") from None
    try:
        yield RunFolder(path)
    finally:
        lock.release()


def _read_records(folder: Path) -> list[Record]:
    if not (folder / RECORDS).exists():
        return []
    try:
        with (folder / RECORDS).open("rb") as lines:
            # A line without its end was being written when the process died.
            return [Record.model_validate(json.loads(line)) for line in lines if line.endswith(b"\n")]
    except (OSError, ValueError):
        raise InputError(f"{quoted(folder / RECORDS, 300)} is damaged. Audit again with another --out.") from None


def _json(shape: BaseModel, indent: int | None = None) -> str:
    """In ASCII, which carries lone surrogates and has no character that some reader takes for a line break."""
    return json.dumps(shape.model_dump(), indent=indent) + "\n"
