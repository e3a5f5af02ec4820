"""MiniLM on MR, trained by each method with its defaults, then audited on the test texts."""

from functools import partial
from pathlib import Path
from typing import Any

from harness import MINILM, Results, arguments, headline

import textward as tw

MODELS = {"plain": ("plain", {}), "disib": ("disib", {}), "disib noisy": ("disib", {"inference": "sample"})}
PAPER_ATTACKS = ("textfooler", "deepwordbug", "pwws")


def train(data: Path, folder: Path, method: str, settings: dict[str, str]) -> dict[str, Any]:
    splits = {name: data / f"{name}.jsonl.gz" for name in ("train", "validation", "test")}
    model = tw.harden(MINILM, splits["train"], validation=splits["validation"], method=method, set=settings, out=folder)
    test = tw.read(splits["test"])
    predictions = model.configured(seed=0).predict([row.text for row in test])
    accuracy = sum(each.label == row.label for each, row in zip(predictions, test, strict=True)) / len(test)
    return {"test_accuracy": accuracy, "settings": model.origin.settings} | {
        name: model.origin.training[name] for name in ("seconds", "best_epoch", "validation")
    }


def audit(model: Path, data: Path, out: Path, **options: Any) -> dict[str, Any]:
    return headline(tw.audit(model, data / "test.jsonl.gz", out=out, **options).summary.model_dump())


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="folder for the models and runs")
    options = parser.parse_args()
    results, data = Results("robustness", options.fresh), options.data / "mr"
    audits: dict[str, dict[str, Any]] = {"auto": {"examples": "all"}}
    audits |= {f"stock {name}": {"attacks": name, "limits": "stock", "examples": 500} for name in PAPER_ATTACKS}
    for name, (method, settings) in MODELS.items():
        folder = options.work / name
        results.measure(f"{name}: training", partial(train, data, folder / "model", method, settings))
        for title, chosen in audits.items():
            if settings and title == "auto":  # the default audit turns the noise off, which leaves the model above
                continue
            results.measure(f"{name}: {title}", partial(audit, folder / "model", data, folder / title, **chosen))
            if name != "plain":
                runs = options.work / "plain" / title, folder / title
                results.measure(
                    f"{name} minus plain: {title}", lambda runs=runs: tw.compare(*runs).runs[1].difference.model_dump()
                )


if __name__ == "__main__":
    main()
