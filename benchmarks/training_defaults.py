"""`harden` with no options, through the command line, on few rows, uneven classes, long texts and very many rows."""

import random
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import MINILM, TEXTWARD, Results, arguments, run_process, write_rows
from sklearn.metrics import f1_score

import textward as tw


def drawn(data: Path, name: str, split: str, count: int | None = None) -> list[Any]:
    rows = list(tw.read(data / name / f"{split}.jsonl.gz"))
    return random.Random(0).sample(rows, count or len(rows))


def uneven(data: Path) -> list[Any]:
    rows = drawn(data, "sms_spam", "train")
    return [row for row in rows if row.label == "spam"][:15] + [row for row in rows if row.label != "spam"][:485]


def spliced(data: Path, count: int) -> list[Any]:
    """No data set here is that large, so each text is a few words from each of two articles of one class."""
    rows, draw = drawn(data, "ag_news", "train"), random.Random(0)
    by_label = {label: [row for row in rows if row.label == label] for label in sorted({row.label for row in rows})}
    pairs = (draw.sample(by_label[row.label], 2) for row in draw.choices(rows, k=count))
    return [
        first._replace(text=" ".join(first.text.split()[:6] + second.text.split()[6:12])) for first, second in pairs
    ]


def measure(model: str, rows: Any, test: Any, *flags: str) -> dict[str, Any]:
    rows, test = rows(), test()
    with tempfile.TemporaryDirectory() as name:
        file, out = write_rows(Path(name, "rows.jsonl"), rows), Path(name, "model")
        printed, cost = run_process(*TEXTWARD, "harden", model, file, "--out", out, "--json", *flags)
        answers = tw.load(out).predict([row.text for row in test])
    labels, truth = [answer.label for answer in answers], [row.label for row in test]
    return cost | {
        "rows": len(rows),
        "epochs": printed["settings"]["epochs"],
        "test_rows": len(test),
        "accuracy": np.mean(np.equal(labels, truth)),
        "macro_f1": f1_score(truth, labels, average="macro"),
        "confidence": np.mean([max(answer.scores.values()) for answer in answers]),
    }


def main() -> None:
    options = arguments(__doc__).parse_args()
    data, results = options.data, Results("training_defaults", options.fresh)
    rows, plain = partial(partial, drawn, data), ("--method", "plain")
    cases = {
        "500 rows": (MINILM, rows("mr", "train", 500), rows("mr", "test"), "--method=disib"),
        "3% spam": (MINILM, partial(uneven, data), rows("sms_spam", "test"), "--method=disib"),
        "50,000 rows": ("cnn", partial(spliced, data, 50_000), rows("ag_news", "test", 1000), *plain, "--epochs=1"),
        "500,000 rows": ("cnn", partial(spliced, data, 500_000), rows("ag_news", "test", 1000), *plain),
        "long texts": (MINILM, rows("imdb", "train", 300), rows("imdb", "test", 300), *plain, "--epochs=4"),
    }
    for title, case in cases.items():
        results.measure(title, partial(measure, *case))


if __name__ == "__main__":
    main()
