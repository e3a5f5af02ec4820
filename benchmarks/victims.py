"""The models that the attack benchmarks share: MiniLM trained plainly, and a scikit-learn pipeline."""

from functools import cache
from pathlib import Path
from typing import Any

from harness import MINILM, arguments
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import textward as tw

# The most training rows, and options that keep a training to minutes on a processor.
TRAININGS: dict[str, tuple[int | None, dict[str, Any]]] = {
    "mr": (None, {}),
    "sms_spam": (None, {"epochs": 2}),
    "sst2_sentences": (None, {"epochs": 3}),
    "ag_news": (8000, {"epochs": 2}),
    "imdb": (3000, {"epochs": 2, "max_length": 256}),
}


def victim(data: Path, work: Path, name: str) -> Path:
    """The model's folder. It is trained on first use."""
    if not (work / name).exists():
        rows, options = TRAININGS[name]
        train = [(row.text, row.label) for row in tw.read(data / name / "train.jsonl.gz")[:rows]]
        held_back = data / name / "validation.jsonl.gz"
        validation = held_back if held_back.exists() else None
        tw.harden(MINILM, train, validation=validation, method="plain", out=work / name, **options)
    return work / name


@cache
def pipeline(data: Path, name: str) -> Any:
    """Logistic regression on words and pairs of words."""
    rows = tw.read(data / name / "train.jsonl.gz")
    steps = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LogisticRegression(C=20, max_iter=500)
    return make_pipeline(*steps).fit([row.text for row in rows], [row.label for row in rows])


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models")
    parser.add_argument("names", nargs="*", default=list(TRAININGS), help="the data sets; by default, all")
    chosen = parser.parse_args()
    for data_set in chosen.names:
        print(victim(chosen.data, chosen.work, data_set), flush=True)
