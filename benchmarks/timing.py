"""What the parts of `speed.py` share: the texts, the model, and measuring a job at three sizes."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from harness import MINILM, TEXTWARD, Results, run_process, write_rows

import textward as tw

Rows = Sequence[Any]
Figures = dict[str, Any]

WINDOW = 256
_TRAINING_ROWS = 2000


class Sizes(NamedTuple):
    """How many texts. The third size is ten times the sentences."""

    sentences: int
    reviews: int


class Bench:
    def __init__(self, data: Path, work: Path, out: Path, fresh: bool, textattack: str | None) -> None:
        self.data, self.work, self.textattack = data, work, textattack
        self._out, self._fresh = out, fresh
        self.work.mkdir(parents=True, exist_ok=True)

    @cached_property
    def results(self) -> Results:
        """Most parts share them, so none may discard them."""
        return Results("speed", False, self._out)

    def own_results(self, name: str) -> Results:
        return Results(name, self._fresh, self._out)

    def rows(self, name: str) -> Rows:
        return tw.read(self.data / f"{name}.jsonl.gz").examples

    @cached_property
    def sentences(self) -> Rows:
        return self.rows("mr/test")

    @cached_property
    def reviews(self) -> Rows:
        return self.rows("imdb/test")

    @cached_property
    def victim(self) -> Path:
        """MiniLM, trained briefly on MR. It reads the reviews too, so that only their length differs."""
        folder = self.work / "mr-brief"
        if not (folder / "textward.json").exists():
            rows = write_rows(self.work / "mr-brief.jsonl", self.rows("mr/train")[:_TRAINING_ROWS])
            options = "--method", "plain", "--epochs", 1, "--max-length", WINDOW, "--out", folder, "--json"
            run_process(*TEXTWARD, "harden", MINILM, rows, *options)
        return folder

    def at_each_size(self, key: str, job: Callable[[Rows], Figures], sizes: Sizes) -> Figures:
        """No sentence is met twice, unless the file has too few."""

        def measured() -> Figures:
            count = sizes.sentences
            sentences = self.sentences if 11 * count <= len(self.sentences) else self._numbered(11 * count)
            given = {
                "short": sentences[:count],
                "tenfold": sentences[count : 11 * count],
                "long": self.reviews[: sizes.reviews],
            }
            return {size: {"texts": len(rows), **job(rows)} for size, rows in given.items()}

        return self.results.measure(key, measured)

    def _numbered(self, count: int) -> Rows:
        rows = self.sentences
        return [(row := rows[at % len(rows)])._replace(text=f"{row.text} {at}") for at in range(count)]


def timed(call: Callable[..., object], *given: Any, **options: Any) -> Figures:
    start = time.perf_counter()
    call(*given, **options)
    return {"seconds": time.perf_counter() - start}


def pairs(rows: Rows) -> list[tuple[str, str]]:
    return [(row.text, row.label) for row in rows]


def texts(rows: Rows) -> list[str]:
    return [row.text for row in rows]
