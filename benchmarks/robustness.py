"""MiniLM on MR, trained by each method with its defaults, then audited on the test texts."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from harness import MINILM, Results, arguments, headline

import textward as tw
from textward.attacks.proposals import propose_promising
from textward.attacks.rankings import Options
from textward.attacks.recipes import RECIPES, Recipe
from textward.attacks.requests import Edits, Score, Search
from textward.attacks.subject import Subject

AUDITS: dict[str, dict[str, Any]] = {"auto": {"examples": "all"}} | {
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
    if folder.name != "plain":
        figures["minus plain"] = tw.compare(folder.with_name("plain") / title, run).runs[1].difference.model_dump()
    return figures


def every_word_at_every_step(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """Greedy search without a ranking, which a flat stretch of scores can't mislead."""
    edits: Edits = ()
    for _ in range(subject.most_edits):
        taken = {edit.start for edit in edits}
        candidates = [(*edits, edit) for position in positions for edit in options(position) if edit.start not in taken]
        if not candidates:
            break
        scored = yield Score(candidates)
        yield from propose_promising(candidates, scored)
        edits = candidates[scored.values.argmax()]
    return "exhausted"


def second_look(folder: Path) -> dict[str, Any]:
    """How many of the default audit's survivors fall to a costlier search over the same candidates."""
    RECIPES["costly"] = Recipe("costly", "", RECIPES["auto"].sources, every_word_at_every_step)
    records = tw.load_run(folder / "auto").records
    survivors = [(record.text, record.label) for record in records if record.outcome == "survived"]
    run = tw.audit(folder / "model", survivors, attacks="costly", examples="all")
    left = sum(record.outcome == "survived" for record in run.records)
    return {
        "survivors": len(survivors),
        "left": left,
        "accuracy_under_attack": left / len(records),
        "mean_queries": run.summary.mean_queries,
    }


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
    for name in ("plain", "disib"):
        results.measure(f"{name}: second look", partial(second_look, options.work / name))


if __name__ == "__main__":
    main()
