"""Finding a job's data, in the folder or on the hub, and cutting it into parts."""

import hashlib
import json
import random
from pathlib import Path
from typing import NamedTuple

from textward.chat.prompts import Prompt, PromptReader
from textward.data.dataset import Dataset
from textward.data.reading import read
from textward.errors import InputError
from textward.reproduction.jobs import Rows
from textward.reproduction.planning import JAILBREAKS
from textward.text.display import listed, quoted

_CALIBRATION_SHARE, _MOST_CALIBRATION_ROWS = 0.25, 1000
_TAUGHT_QUESTIONS = 100


class Parts(NamedTuple):
    train: Dataset
    evidence: Dataset
    calibration: Dataset
    test: Dataset
    available: int
    """Rows of the training split, before any cut."""
    from_hub: bool
    fingerprint: str
    """Of both splits, before any cut."""


class Prompts(NamedTuple):
    """By family, with TriviaQA's questions as "benign". No request is on both sides."""

    taught: dict[str, list[Prompt]]
    unseen: dict[str, list[Prompt]]

    @property
    def fingerprint(self) -> str:
        return hashed([[prompt.text for own in side.values() for prompt in own] for side in self])


class DataSets:
    """Reads each once."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._parts: dict[str, Parts] = {}

    def parts(self, rows: Rows) -> Parts:
        if (key := rows.model_dump_json()) not in self._parts:
            self._parts[key] = self._cut(rows)
        return self._parts[key]

    def prompts(self, rows: Rows) -> Prompts:
        reader, found = PromptReader(), Prompts({}, {})
        for family in JAILBREAKS:
            prompts = reader(self._file(rows, f"*{family}*"), harmful=True)
            found.taught[family], found.unseen[family] = ([p for p in prompts if p.request % 2 == s] for s in (0, 1))
        questions = reader(self._file(rows, "trivia*"), harmful=False)
        taught = min(_TAUGHT_QUESTIONS, len(questions) // 2)
        found.taught["benign"], found.unseen["benign"] = questions[:taught], questions[taught:]
        return found

    def file(self, name: str) -> Path:
        return (self.folder or Path()) / name

    def _cut(self, rows: Rows) -> Parts:
        from_hub = self.folder is None and rows.hub.keys() == {"train", "test"}
        train, test = (
            read(rows.hub[split], **rows.hub_columns) if from_hub else read(self._file(rows, f"{split}.*"))
            for split in ("train", "test")
        )
        shuffled = list(train)
        random.Random(0).shuffle(shuffled)  # some sets are sorted by class
        if rows.spare_rows >= len(shuffled):
            raise InputError(f"{rows.name} has {len(shuffled):,} training rows, too few to spare {rows.spare_rows:,}.")
        spare, rest = shuffled[: rows.spare_rows], shuffled[rows.spare_rows :]
        held = min(_MOST_CALIBRATION_ROWS, int(_CALIBRATION_SHARE * len(spare)))
        cut = rest[: rows.train_rows], spare[held:], spare[:held], list(test)
        first, evidence, calibration, last = (Dataset(part, rows.name) for part in cut)
        return Parts(
            first, evidence, calibration, last, len(train), from_hub, hashed([train.identity(), test.identity()])
        )

    def _file(self, rows: Rows, pattern: str) -> Path:
        if self.folder is None:
            raise InputError(f"The data {quoted(rows.name)} is not read from the hub. Give its folder with --data.")
        found = sorted((self.folder / rows.folder).glob(pattern))
        if len(found) != 1:
            held = f"it has {listed(path.name for path in found)}" if found else "it has none"
            raise InputError(
                f"{quoted(self.folder / rows.folder, 300)} must hold one file named {pattern}, and {held}. "
                "Add it, or leave that data out with --only data=NAME,..."
            )
        return found[0]


def hashed(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
