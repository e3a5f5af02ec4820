"""The models that the benchmarks share: MiniLM, a CNN and an LSTM trained plainly, and a scikit-learn pipeline."""

from functools import cache
from pathlib import Path
from typing import Any

from harness import MINILM, arguments
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import textward as tw
from textward.models.network_names import NETWORK_NAMES

# The most training rows, and options that keep a training to minutes on a processor.
TRAININGS: dict[str, tuple[int | None, dict[str, Any]]] = {
    "mr": (None, {}),
    "sms_spam": (None, {"epochs": 2}),
    "sst2_sentences": (None, {"epochs": 3}),
    "ag_news": (8000, {"epochs": 2}),
    "imdb": (3000, {"epochs": 2, "max_length": 256}),
    "ag_news_cnn": (14000, {}),
    "ag_news_lstm": (14000, {}),
    "imdb_cnn": (8000, {"max_length": 256}),
    "mr_cnn": (None, {}),
}


def victim(data: Path, work: Path, name: str) -> Path:
    """The model's folder. It is trained on first use. `name` is a data set's, with `_cnn` or `_lstm` if not MiniLM."""
    if not (work / name).exists():
        rows, options = TRAININGS[name]
        prefix, _, ending = name.rpartition("_")
        data_set, model = (prefix, ending) if ending in NETWORK_NAMES else (name, MINILM)
        train = [(row.text, row.label) for row in tw.read(data / data_set / "train.jsonl.gz")[:rows]]
        held_back = data / data_set / "validation.jsonl.gz"
        validation = held_back if held_back.exists() else None
        tw.harden(model, train, validation=validation, method="plain", out=work / name, **options)
    return work / name


@cache
def pipeline(data: Path, name: str) -> Any:
    """Logistic regression on words and pairs of words."""
    rows = tw.read(data / name / "train.jsonl.gz")
    steps = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LogisticRegression(alpha=1 / 20, max_iter=500)
    return make_pipeline(*steps).fit([row.text for row in rows], [row.label for row in rows])


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models")
    parser.add_argument("names", nargs="*", default=list(TRAININGS), help="the victims; by default, all")
    chosen = parser.parse_args()
    for asked in chosen.names:
        print(victim(chosen.data, chosen.work, asked), flush=True)
