"""Clean, certified and attacked accuracy of the word CNN and LSTM on MR, trained by plain and by ibp."""

from functools import partial
from pathlib import Path
from typing import Any

from harness import Results, arguments, headline

import textward as tw

EXAMPLES = 200
# Between them these draw on every synonym that a certificate covers, and on nothing else.
SYNONYMS_ONLY: dict[str, Any] = {"attacks": ["pwws", "pso"], "max_changed": 1.0, "max_queries": 1500}
ROWS = {"cnn plain": None, "cnn ibp": None, "lstm ibp": 3}  # and their epochs, if not the default


def measured(data: Path, name: str) -> dict[str, Any]:
    kind, method = name.split()
    train, validation, test = (data / "mr" / f"{split}.jsonl.gz" for split in ("train", "validation", "test"))
    model = tw.harden(kind, train, method=method, validation=validation, epochs=ROWS[name])
    by_synonyms = tw.audit(model, test, examples=EXAMPLES, **SYNONYMS_ONLY)
    training = model.origin.training
    return {
        "epochs": len(training["epochs"]),
        "training_seconds": training["seconds"],
        "validation_accuracy": training["validation"]["accuracy"],
        "certified_accuracy": by_synonyms.summary.certified_accuracy,
        "certified_but_fooled": sum(bool(each.certified) and each.outcome == "fooled" for each in by_synonyms.records),
        "synonyms": headline(by_synonyms.summary.model_dump()),
        "auto": headline(tw.audit(model, test, examples=EXAMPLES).summary.model_dump()),
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=ROWS, action="append", help="measure only this row")
    options = parser.parse_args()
    results = Results("certified", options.fresh)
    for name in options.only or ROWS:
        results.measure(name, partial(measured, options.data, name))


if __name__ == "__main__":
    main()
