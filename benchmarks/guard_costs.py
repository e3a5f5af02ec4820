"""The cleaner's time and its toll on clean accuracy, and each guard's memory over 20,000 texts."""

import json
import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from guards import GUARDS, guarded
from harness import SST2_MODEL, TEXTWARD, run_process, write_rows
from timing import Bench
from victims import victim

import textward as tw

CLEANED_FOR_DISTILBERT = {"sst2_sentences": 1821, "imdb": 100}
CLEANED_FOR_VICTIMS = ("mr", "sms_spam", "ag_news", "imdb", "sst2_sentences")
MEMORY_VICTIMS = dict.fromkeys(GUARDS, "mr_cnn") | {"clean": "mr", "textshield": "mr"}
MEMORY_TEXTS, MEMORY_STEP, CALL = 20_000, 4000, 100


def seconds(function: Any, texts: list[str]) -> float:
    start = time.perf_counter()
    function(texts)
    return time.perf_counter() - start


def time_of_cleaning(data: Path, name: str) -> dict[str, float]:
    """The cleaner meets every text, and most words, for the first time."""
    texts = [row.text for row in tw.read(data / name / "test.jsonl.gz")[: CLEANED_FOR_DISTILBERT[name]]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "guarded")
        tw.guard(
            SST2_MODEL,
            tw.read(data / name / "train.jsonl.gz")[:3000],
            method="clean",
            calibration=[("a", 0)],
            out=folder,
        )
        model = tw.load(folder)
        cleaning = seconds(lambda some: list(map(model.stages.cleaner, some)), texts)
        model.model.predict(texts[:20])
        figures = {"texts": len(texts), "share_of_model": cleaning / seconds(model.model.predict, texts)}
        for count in (1, len(texts)):
            file = write_rows(Path(scratch, "rows.jsonl"), tw.read([(text, 0) for text in texts[:count]]))
            costs = [
                run_process(*TEXTWARD, "predict", each, "--file", file, "--json")[1]
                for each in (folder, folder / "model")
            ]
            figures[f"command_on_{count}_times_bare"] = costs[0]["process_seconds"] / costs[1]["process_seconds"]
    return figures


def toll_of_cleaning(data: Path, model: Any, name: str) -> dict[str, Any]:
    """Only a text that the cleaner changes can get another answer."""
    guard = tw.guard(model, data / name / "train.jsonl.gz", method="clean", calibration=[("a", 0)], progress=False)
    rows = tw.read(data / name / "test.jsonl.gz")
    changed = [row for row in rows if guard.stages.cleaner(row.text) != row.text]
    before, after = (
        [
            row.label.lower() == answer.label.lower()
            for row, answer in zip(changed, each.predict(row.text for row in changed), strict=True)
        ]
        for each in (guard.model, guard)
    )
    return {
        "texts": len(rows),
        "changed": len(changed) / len(rows),
        "accuracy_change": (sum(after) - sum(before)) / len(rows),
    }


def peak_memory(data: Path, folder: Path) -> list[int]:
    """Megabytes after each few thousand of SST-2's distinct phrases and sentences, a hundred to a call."""
    model, peaks = tw.load(folder), []
    texts = list(dict.fromkeys(row.text for row in tw.read(data / "sst2" / "train.jsonl.gz")))[:MEMORY_TEXTS]
    for start in range(0, len(texts), CALL):
        model.predict(texts[start : start + CALL])
        if (start + CALL) % MEMORY_STEP == 0:
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
    return peaks


def measure(bench: Bench) -> None:
    data, work, results = bench.data, bench.work, bench.own_results("guard_costs")
    for method, name in MEMORY_VICTIMS.items():  # first, as a new process starts from its parent's peak
        command = sys.executable, __file__, data, guarded(data, work, name, method)
        results.measure(f"memory {method} on {name}", lambda command=command: run_process(*command)[0])
    for name in CLEANED_FOR_DISTILBERT:
        results.measure(f"time of cleaning {name}", partial(time_of_cleaning, data, name))
    results.measure("toll distilbert", partial(toll_of_cleaning, data, SST2_MODEL, "sst2_sentences"))
    for name in CLEANED_FOR_VICTIMS:
        results.measure(f"toll {name}", partial(toll_of_cleaning, data, victim(data, work, name), name))


if __name__ == "__main__":
    print(json.dumps(peak_memory(*map(Path, sys.argv[1:]))))
