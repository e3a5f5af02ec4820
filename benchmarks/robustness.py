"""MiniLM on MR, trained by each method with its defaults, then audited on the test texts."""

from functools import partial
from pathlib import Path
from typing import Any

from harness import MINILM, Results, arguments, headline

import textward as tw

AUDITS: dict[str, dict[str, Any]] = {"auto": {"examples": 500}} | {
    f"stock {name}": {"attacks": name, "limits": "stock", "examples": 300}
    for name in ("textfooler", "deepwordbug", "pwws")
}


def train(data: Path, work: Path, method: str) -> dict[str, Any]:
    """DisIB is trained once, and saved with its noise on and off."""
    noisy = {"inference": "sample"} if method == "disib" else {}
    model = tw.harden(
        MINILM, data / "train.jsonl.gz", validation=data / "validation.jsonl.gz", method=method, set=noisy
    )
    model.noise_free().save(work / method / "model")
    if noisy:
        model.save(work / f"{method} noisy" / "model")
    figures = {name: model.origin.training[name] for name in ("seconds", "best_epoch", "validation")}
    return figures | {"settings": model.origin.settings}


def audit(data: Path, folder: Path, title: str) -> dict[str, Any]:
    run = tw.audit(folder / "model", data / "test.jsonl.gz", out=folder / title, **AUDITS[title])
    figures = headline(run.summary.model_dump()) | {"warnings": [warning.code for warning in run.summary.warnings]}
    if "held-out" in run.summary.apart:
        figures["held-out"] = run.summary.apart["held-out"].accuracy_under_attack
        figures["stages"] = {stage.stage: stage.accuracy_after for stage in run.summary.stages if stage.fooled}
    if folder.name != "plain":
        figures["minus plain"] = tw.compare(folder.with_name("plain") / title, run).runs[1].difference.model_dump()
    return figures


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a new folder for the models and runs")
    options = parser.parse_args()
    results, data = Results("robustness", options.fresh), options.data / "mr"
    for method in ("plain", "disib"):
        results.measure(f"{method}: training", partial(train, data, options.work, method))
    for title in AUDITS:
        # The default audit turns the noise off, which leaves the model before.
        for name in ("plain", "disib") if title == "auto" else ("plain", "disib", "disib noisy"):
            results.measure(f"{name}: {title}", partial(audit, data, options.work / name, title))


if __name__ == "__main__":
    main()
