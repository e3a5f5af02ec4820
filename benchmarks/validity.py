"""How often a success of the default attack keeps its label for a reader.

The first run writes one sheet of successes into WORK for each data set and limits. Fill in its `kept` column with yes
or no: would a person reading the edited text give it the original's label? The next run stores the shares.
"""

import csv
import random
import sys
from collections import Counter
from itertools import count, product
from pathlib import Path
from typing import Any

from harness import Results, arguments
from victims import pipeline, victim

import textward as tw
from textward.attacks.limits import LIMITS_VERSION
from textward.auditing.statistics import wilson_interval
from textward.text.lexicon import load_lexicon

# The data, the model and the effort. Most messages survive, so they take long, and one model gives too few successes.
SOURCES = {
    "mr": ("mr", "minilm", "normal"),
    "sms_spam": ("sms_spam", "minilm", "quick"),
    "sms_spam_linear": ("sms_spam", "scikit-learn", "quick"),
}
TARGETS = {"standard": 0.85, "strict": 0.95}
SUCCESSES = 100
BATCH = 100

Sheet = list[dict[str, Any]]


def successes(model: Any, texts: Path, limits: str, effort: str, runs: Path) -> Sheet:
    """Audits one default sample after another, each from the rows that are left, until enough are fooled."""
    left = dict(enumerate((row.text, row.label) for row in tw.read(texts)))
    sheet: Sheet = []
    for batch in count():
        if not left or len(sheet) >= SUCCESSES:
            break
        rows = list(left)
        run = tw.audit(model, list(left.values()), limits=limits, effort=effort, examples=BATCH, out=runs / str(batch))
        fooled = [record for record in run.records if record.outcome == "fooled"]
        random.Random(batch).shuffle(fooled)  # so that cutting the last batch short favours no rows
        sheet += [_line(rows[record.row], record) for record in fooled]
        for record in run.records:
            del left[rows[record.row]]
        if len(left) <= run.summary.left_out:  # only rows that the model was trained on remain
            break
    return sheet[:SUCCESSES]


def _line(row: int, record: tw.Record) -> dict[str, Any]:
    texts = {"edited": record.adversarial_text or "", "original": record.text}
    one_line = {name: " ".join(text.split()) for name, text in texts.items()}
    return {"row": row, "kept": "", "label": record.label, "stage": record.stage, **one_line}


def write_sheet(path: Path, sheet: Sheet) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["row", "kept", "label", "stage", "edited", "original"], delimiter="\t")
        writer.writeheader()
        writer.writerows(sheet)


def read_sheet(path: Path) -> Sheet:
    with path.open(encoding="utf-8", newline="") as file:
        sheet = [line | {"kept": line["kept"].strip().lower()} for line in csv.DictReader(file, delimiter="\t")]
    if odd := [line["row"] for line in sheet if line["kept"] not in ("yes", "no", "")]:
        sys.exit(f"{path}: `kept` must be yes or no in rows {', '.join(odd)}.")
    return sheet


def figures(sheet: Sheet, target: float) -> dict[str, Any]:
    """Without any text, since the data sets may not be passed on."""
    rejected = sorted(int(line["row"]) for line in sheet if line["kept"] == "no")
    share = 1 - len(rejected) / len(sheet) if sheet else None
    return {
        "successes": len(sheet),
        "classes": dict(Counter(line["label"] for line in sheet)),
        "label_kept": share,
        "interval": None if share is None else wilson_interval(share, [1.0] * len(sheet)),
        "target": target,
        "rejected_rows": rejected,
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models, the runs and the sheets")
    parser.add_argument("--reader", default="model-labelled", help="who gave the verdicts")
    chosen = parser.parse_args()
    lexicon = load_lexicon()
    # Verdicts on other limits say nothing about these.
    folder = chosen.work / f"validity-{LIMITS_VERSION}-{lexicon.fingerprint}"
    folder.mkdir(parents=True, exist_ok=True)
    judged = {}
    for name, limits in product(SOURCES, TARGETS):
        path = folder / f"{name}-{limits}.tsv"
        if not path.exists():
            data_set, kind, effort = SOURCES[name]
            model = victim(chosen.data, chosen.work, data_set) if kind == "minilm" else pipeline(chosen.data, data_set)
            texts = chosen.data / data_set / "test.jsonl.gz"
            write_sheet(path, successes(tw.load(model), texts, limits, effort, path.with_suffix("")))
        sheet = read_sheet(path)
        if waiting := sum(not line["kept"] for line in sheet):
            print(f"{path}: {waiting} of {len(sheet)} verdicts to fill in", flush=True)
        else:
            judged[f"{name}/{limits}"] = figures(sheet, TARGETS[limits])
    if judged:
        results = Results("validity", chosen.fresh)
        results.store("reading", {"verdicts": chosen.reader, "limits_version": LIMITS_VERSION, "lexicon": lexicon.name})
        for key, value in judged.items():
            results.store(key, value)


if __name__ == "__main__":
    main()
