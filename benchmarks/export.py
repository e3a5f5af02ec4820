"""A model's exports in float32 and int8: agreement on MR's test sentences, size, and CPU time over the original's."""

import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from harness import Results, arguments

import textward as tw

TIMED = {1: 128, 32: 384, 256: 512}
"""For each size of request, the number of texts."""
TURN = 32


def cpu_seconds(models: dict[str, tw.Classifier], texts: Sequence[str], size: int) -> dict[str, float]:
    """The models take short turns, so that a busy machine slows them alike."""
    seconds, turn = dict.fromkeys(models, 0.0), max(size, TURN)
    for first in range(0, len(texts), turn):
        for name, model in models.items():
            started = time.process_time()
            for start in range(first, first + turn, size):
                model.predict(texts[start : start + size])
            seconds[name] += time.process_time() - started
    return seconds


def measure(name: str, data: Path, scratch: Path) -> dict[str, Any]:
    rows = tw.read(data / "mr/test.jsonl.gz")
    texts, models = [row.text for row in rows], {"original": tw.load(name, device="cpu")}
    weights = getattr(models["original"], "model")  # noqa: B009
    weights = weights.model if isinstance(weights, tw.Classifier) else weights
    found: dict[str, Any] = {"original": {"megabytes": 4 * weights.num_parameters() / 1e6}}
    for precision in ("float32", "int8"):
        made = tw.export(models["original"], scratch / precision, int8=precision == "int8")
        found[precision] = {"megabytes": made.megabytes, "own_check": made.agreement.model_dump()}
        models[precision] = tw.load(scratch / precision)
    answers = {kind: model.predict(texts) for kind, model in models.items()}  # and every cache is warm
    scores = {kind: np.array([list(each.scores.values()) for each in answers[kind]]) for kind in models}
    for kind, own in answers.items():
        differences = abs(scores[kind] - scores["original"]).max(axis=1)
        found[kind] |= {
            "accuracy": np.mean([each.label.lower() == row.label for each, row in zip(own, rows, strict=True)]),
            "same_labels": sum(a.label == b.label for a, b in zip(own, answers["original"], strict=True)),
            "largest_difference": differences.max(),
            "mean_difference": differences.mean(),
        }
    for size, count in TIMED.items():
        seconds = cpu_seconds(models, texts[:count], size)
        for kind, spent in seconds.items():
            found[kind][f"{size} at a time"] = {
                "milliseconds_a_text": 1000 * spent / count,
                "over_original": spent / seconds["original"],
            }
    return {"texts": len(texts), "onnxruntime": version("onnxruntime"), **found}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("model", help="a classifier of MR's sentences")
    parser.add_argument("name", help="what to call it in the results")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Results("export", given.fresh).measure(given.name, lambda: measure(given.model, given.data, Path(scratch)))


if __name__ == "__main__":
    main()
