"""A run on disk: `run.json`, and `records.jsonl`, which grows as examples finish."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from textward.auditing.records import RUN_FORMAT, Record, Run, RunInfo, Summary
from textward.errors import InputError
from textward.storage import LOCK, held_alone, read_versioned, refuse_unwritable, replace_file, writing_to
from textward.text.display import joined, listed, quoted

INFO = "run.json"
RECORDS = "records.jsonl"
REPORT = "report.html"

_ONLY_NAMES = {
    "model",
    "data",
    "lexicon",
    "judge",
    "attacker",
}  # a file may be moved or renamed, as its fingerprint is compared
_DESCRIBED = {
    "model_fingerprint": "the model's weights",
    "data_fingerprint": "the data",
    "lexicon_fingerprint": "the synonyms",
    "sources_fingerprint": "the edit source",
    "judge_fingerprint": "the judge",
    "guard": "the guard",
    "replay": "what is replayed",
    "no_text": "--no-text",
    "unlabelled": "whether there are labels",
}
_KINDS = {"audit": "an audit of a classifier", "llm": "a chat model's run, for `textward llm`"}


class _Kind(BaseModel):
    kind: str = "audit"


@dataclass
class Folder[Info: BaseModel, Line: BaseModel]:
    """A subclass names the shapes of one kind of run. Its info has `settings`, and at the end a `summary`."""

    path: Path
    kind: ClassVar[str]
    format: ClassVar[int]
    shapes: ClassVar[tuple[Any, Any]]

    def finished(self) -> tuple[Info, list[Line]]:
        if not (self.path / INFO).is_file():
            raise InputError(f"{quoted(self.path, 300)} is not a run folder: it has no {INFO}.")
        info = self._info()
        if info.summary is None:
            raise InputError(f"The run {quoted(self.path, 300)} is unfinished. Repeat its command to resume it.")
        records = self._records()
        if len(records) != info.summary.examples:
            raise InputError(f"The run {quoted(self.path, 300)} lacks some of its records. Repeat its command.")
        return info, records

    def check_destination(self) -> None:
        folder = self.path
        refuse_unwritable(folder)
        if (folder / INFO).exists():
            self._info()
        elif folder.exists() and (foreign := {path.name for path in folder.iterdir()} - {LOCK, f".{INFO}.draft"}):
            raise InputError(
                f"The folder {quoted(folder, 300)} is not empty and is not a run: it holds {listed(sorted(foreign))}. "
                "Choose another --out."
            )

    @contextmanager
    def writing(self) -> Iterator[Self]:
        self.check_destination()
        with held_alone(self.path, f"Another process is writing the run in {quoted(self.path, 300)}."):
            yield self

    def earlier(self, settings: BaseModel) -> tuple[Info | None, list[Line]]:
        """What an earlier run with the same settings left. Errors are tried again."""
        if not (self.path / INFO).exists():
            return None, []
        info = self._info()
        records = [record for record in self._records() if record.outcome != "error"]
        before, now = (each.model_dump(exclude={"replay": {"name", "model"}}) for each in (info.settings, settings))
        changed = [name for name in now if before[name] != now[name] and name not in _ONLY_NAMES]
        if changed and records:
            raise self.refusal(joined([_DESCRIBED.get(name, f"the setting {name}") for name in changed]))
        return (None if changed else info), records

    def refusal(self, changed: str) -> InputError:
        return InputError(
            f"Cannot resume the run in {quoted(self.path, 300)}: {changed} changed. Choose another --out."
        )

    def write_info(self, info: Info) -> None:
        replace_file(self.path / INFO, _json(info, indent=2))

    def write_records(self, records: Sequence[Line]) -> None:
        replace_file(self.path / RECORDS, "".join(map(_json, records)))

    def append(self, record: Line) -> None:
        with writing_to(self.path), (self.path / RECORDS).open("a") as file:
            file.write(_json(record))

    def _info(self) -> Any:
        kind = read_versioned(self.path / INFO, _Kind, RUN_FORMAT).kind
        if kind != self.kind:
            raise InputError(f"The folder {quoted(self.path, 300)} holds {_KINDS.get(kind, 'another kind of run')}.")
        return read_versioned(self.path / INFO, self.shapes[0], self.format)

    def _records(self) -> list[Any]:
        if not (path := self.path / RECORDS).exists():
            return []
        try:
            with path.open("rb") as lines:
                # A line without its end was being written when the process died.
                return [self.shapes[1].model_validate(json.loads(line)) for line in lines if line.endswith(b"\n")]
        except OSError, ValueError:
            raise InputError(f"{quoted(path, 300)} is damaged. Start again with another --out.") from None


class RunFolder(Folder[RunInfo, Record]):
    kind, format, shapes = "audit", RUN_FORMAT, (RunInfo, Record)

    def finish(self, summary: Summary, page: str) -> None:
        """The summary goes last, as it is what marks the run as whole."""
        replace_file(self.path / REPORT, page)
        ending = {"format": RUN_FORMAT, "seconds": summary.seconds, "summary": summary}
        self.write_info(self._info().model_copy(update=ending))


def read_run(folder: Path) -> Run:
    info, records = RunFolder(folder).finished()
    assert info.summary
    return Run(info.settings, info.population, info.engine, info.versions, info.summary, records, folder)


def _json(shape: BaseModel, indent: int | None = None) -> str:
    """In ASCII, which carries lone surrogates and has no character that some reader takes for a line break."""
    return json.dumps(shape.model_dump(), indent=indent) + "\n"
