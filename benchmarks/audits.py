"""Running many audits of the same rows, in several processes if asked, and keeping their figures."""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from harness import Results, arguments

import textward as tw
from textward.text.words import split_words

Row = tuple[str, str]


class Case(NamedTuple):
    model: Callable[[], Any]
    """Called in the process that runs the audit."""
    rows: Sequence[Row]
    options: Mapping[str, Any]
    shard: int = 50
    """Rows for one process at a time. An example's search doesn't depend on the others."""


class Ending(NamedTuple):
    outcome: str
    stopped: str
    stage: str | None
    queries: int
    changed: float
    held_out: bool | None


def audit_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = arguments(description)
    parser.add_argument("work", type=Path, help="a folder for the models")
    parser.add_argument("--jobs", type=int, default=1, help="processes; one GPU keeps a dozen busy")
    return parser


def sampled_rows(data: Path, name: str, count: int, lengths: range | None = None) -> list[Row]:
    """From the test file. A smaller sample is the start of a larger one."""
    rows = [(row.text, row.label) for row in tw.read(data / name / "test.jsonl.gz")]
    random.Random(0).shuffle(rows)
    return [row for row in rows if not lengths or len(split_words(row[:1])) in lengths][:count]


@cache
def loaded(folder: Path) -> tw.Classifier:
    return tw.load(folder)


def measure_all(results: Results, cases: Mapping[str, Case], jobs: int) -> None:
    """Stores each case's figures as its last shard ends."""
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        shards = {
            name: [
                pool.submit(_audit, case.model, case.rows[start : start + case.shard], case.options)
                for start in range(0, len(case.rows), case.shard)
            ]
            for name, case in cases.items()
            if name not in results
        }
        owners = {shard: name for name, own in shards.items() for shard in own}
        for finished in as_completed(owners):
            name = owners[finished]
            if name not in results and all(shard.done() for shard in shards[name]):
                results.store(name, figures([ending for shard in shards[name] for ending in shard.result()]))


def endings(run: tw.Run) -> list[Ending]:
    return [
        Ending(
            record.outcome,
            record.stopped,
            record.stage,
            record.queries,
            len(record.edits) / max(1, len(split_words(record.fields))),
            bool(record.apart["held-out"]) if "held-out" in record.apart else None,
        )
        for record in run.records
    ]


def figures(ends: Sequence[Ending]) -> dict[str, Any]:
    attacked = [end for end in ends if end.outcome in ("fooled", "survived")]
    fooled = [end for end in attacked if end.outcome == "fooled"]
    found = {
        "examples": len(ends),
        "attacked": len(attacked),
        "fooled": len(fooled),
        "accuracy_under_attack": (len(attacked) - len(fooled)) / len(ends),
        "mean_queries": fmean(end.queries for end in attacked),
        "most_queries": max(end.queries for end in attacked),
        "words_changed": fmean(end.changed for end in fooled) if fooled else None,
        "stopped": Counter(end.stopped for end in attacked if end.outcome == "survived"),
        "survivors": " ".join(str(index) for index, end in enumerate(ends) if end.outcome == "survived"),
    }
    if any(end.stage for end in fooled):
        found["stages"] = Counter(end.stage for end in fooled)
    if all(end.held_out is not None for end in attacked):
        found["held_out_accuracy"] = sum(not end.held_out for end in attacked) / len(ends)
    return found


def _audit(model: Callable[[], Any], rows: Sequence[Row], options: Mapping[str, Any]) -> list[Ending]:
    return endings(tw.audit(model(), rows, examples="all", progress=False, **options))
