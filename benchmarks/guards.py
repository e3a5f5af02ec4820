"""Every guard with its defaults: on clean text, on texts made against the bare model, and under the default audit."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from audits import sampled_rows
from harness import Results, arguments, headline
from victims import victim

import textward as tw

GUARDS = ("clean", "margin", "fgws", "textshield", "wdr", "smooth")
EXAMPLES = 150
FOR_SMOOTH = {"clean": 300, "attacked": 50}  # each of its answers costs a hundred
PUBLISHED = "adversarial/mr_yoo2020.jsonl.gz"


def guarded(data: Path, work: Path, name: str, method: str) -> Path:
    """The folder of one of MR's victims behind a guard, or "bare". It is fitted on first use."""
    folder = work / f"{name}-guards" / method
    if method == "bare":
        return victim(data, work, name)
    if not (folder / "textward.json").exists():
        rows, calibration = (data / "mr" / f"{split}.jsonl.gz" for split in ("train", "validation"))
        tw.guard(victim(data, work, name), rows, calibration=calibration, method=method, out=folder, progress=False)
    return folder


def fitting(folder: Path) -> dict[str, Any]:
    origin = tw.load(folder).origin
    return {"settings": origin.settings, "adversarial_texts": origin.training.get("adversarial_texts")}


def on_clean_text(data: Path, folder: Path, count: int | None) -> dict[str, Any]:
    rows = tw.read(data / "mr" / "test.jsonl.gz")[:count]
    pairs = list(zip(rows, tw.load(folder).predict(row.text for row in rows), strict=True))
    return {
        "texts": len(rows),
        "accuracy": np.mean([row.label == answer.label for row, answer in pairs]),
        "false_alarms": np.mean([answer.flagged for _, answer in pairs]),
        "rewritten": np.mean([row.text != answer.text for row, answer in pairs]),
    }


def audited(folder: Path, rows: Any, out: Path, **options: Any) -> dict[str, Any]:
    summary = tw.audit(folder, rows, out=out, progress=False, **options).summary.model_dump()
    figures = {name: value for name, value in headline(summary).items() if name != "seconds"}
    if summary["evaluation"] != "replayed":
        figures["fooled_by_stage"] = {stage["stage"]: stage["fooled"] for stage in summary["stages"]}
    return figures | {
        name: summary[name] for name in ("evaluation", "detection", "fooled_unflagged", "replayed_successes")
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models and runs")
    parser.add_argument("guards", nargs="*", default=GUARDS, help="by default, all")
    parser.add_argument("--victim", default="mr", choices=["mr", "mr_cnn"])
    chosen = parser.parse_args()
    data, results = chosen.data, Results(f"guards_{chosen.victim}", chosen.fresh)
    for method in chosen.guards:
        sizes = FOR_SMOOTH if method == "smooth" else {"clean": None, "attacked": EXAMPLES}
        rows, suffix = sampled_rows(data, "mr", sizes["attacked"]), " beside smooth" * (method == "smooth")
        runs, bare = chosen.work / f"{chosen.victim}-guards" / f"runs{suffix}", f"bare{suffix}"
        for name, kind in ((bare, "bare"), (method, method)):
            folder, published = guarded(data, chosen.work, chosen.victim, kind), data / PUBLISHED
            measurements = {
                "fitting": partial(fitting, folder),
                "clean": partial(on_clean_text, data, folder, sizes["clean"]),
                "audit": partial(audited, folder, rows, runs / kind, examples="all"),
                "replay": partial(audited, folder, rows, runs / f"{kind}-replay", replay=runs / "bare"),
                "published": partial(
                    audited, folder, published, runs / f"{kind}-published", replay=published, examples=len(rows)
                ),
            }
            for part, measurement in measurements.items():
                results.measure(f"{name} {part}", measurement)


if __name__ == "__main__":
    main()
