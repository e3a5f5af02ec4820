"""The data and the trained systems that `ward.py` measures. Each is made once, and kept in a folder."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from harness import MINILM, Results

import textward as tw

STARTS = {"minilm": MINILM, "distilbert": "distilbert/distilbert-base-uncased"}
NEWS_ROWS = 5000
LONGEST_REVIEW = 60  # words; an audit's cost grows with the square of the length


@cache
def rows(data: Path, name: str, split: str) -> Sequence[Any]:
    every = list(tw.read(data / name / f"{split}.jsonl.gz"))
    if name == "yelp_polarity":
        return [row for row in every if len(row.text.split()) <= LONGEST_REVIEW]
    return every[:NEWS_ROWS] if (name, split) == ("ag_news", "train") else every


@dataclass(frozen=True)
class System:
    data: str
    method: str
    guard: str | None = None
    seed: int = 0
    start: str = "minilm"
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    def model_name(self) -> str:
        changes = [f"{key}={value}" for key, value in self.settings]
        return " ".join([self.data, self.start, self.method, *changes, f"seed {self.seed}"])

    @property
    def name(self) -> str:
        return self.model_name + (f" behind {self.guard}" if self.guard else "")


class Workshop:
    def __init__(self, data: Path, work: Path, results: Results) -> None:
        self.data, self.work, self.results = data, work, results

    def rows(self, system: System, split: str) -> Sequence[Any]:
        return rows(self.data, system.data, split)

    def folder(self, system: System) -> Path:
        train = self.rows(system, "train")
        options = {"method": system.method, "seed": system.seed, "set": dict(system.settings)}
        model = self._made(system, system.model_name, lambda: tw.harden(STARTS[system.start], train, **options))
        if system.guard is None:
            return model
        return self._made(system, system.name, lambda: tw.guard(model, train, method=system.guard))

    def _made(self, system: System, name: str, make: Any) -> Path:
        folder = self.work / name / "model"
        with FileLock(self.work / f"{name}.lock"):
            if not (folder / "textward.json").exists():
                began = time.process_time()
                model = make()
                seconds = time.process_time() - began
                test = self.rows(system, "test")
                answers = model.predict([row.text for row in test])
                right = np.mean([answer.label == row.label for answer, row in zip(answers, test, strict=True)])
                self.results.store(f"{name}: made", {"core_seconds": seconds, "accuracy": right, "rows": len(test)})
                model.save(folder)
        return folder
