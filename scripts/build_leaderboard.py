"""Write docs/leaderboard.md from the default audits in benchmarks/results."""

import argparse
import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from build_tables import ROOT, stored_tables

from textward.models import markdown
from textward.report.reproduced import Figure
from textward.report.reproduced_wording import interval_text, number

PAGE = ROOT / "docs/leaderboard.md"
DATA_NAMES = {
    "mr": "MR",
    "sst2_sentences": "SST-2, by sentence",
    "yelp_polarity": "Yelp, up to 60 words",
    "ag_news": "AG News, 5,000 rows",
    "sms_spam": "SMS Spam",
}
AUDITED = re.compile(
    r"(?P<system>(?P<data>\S+) minilm (?P<method>.+) seed (?P<seed>\d+)(?: behind (?P<guard>\S+))?): auto(?P<weaker>.*)"
)

OPENING = """\
# Leaderboard

all-MiniLM-L6-v2 under [the default audit](audit.md), best first. Clean is accuracy on test texts, and Attacked is
accuracy under the audit on a sample of them, with its 95% interval. Success is the share of rightly classified texts
that were fooled. Figures are in %, and from seed 0 unless stated.
**Rows whose intervals overlap may well be in another order.**
`python scripts/build_leaderboard.py` writes this page from `benchmarks/results`."""
FULL = """\
## Each method's defaults

From `python benchmarks/ward.py DATA WORK`. [`ward`'s page](ward.md#what-it-gains) says what these mean."""
WEAKER = """\
† Audited without the digits and edge signs that `auto` tries, so somewhat too high: on MR, `ward` gets 21.0
that way."""
SHORT = """\
## Short training

From `textward reproduce leaderboard --data DATA`, whose [profile `cpu`](reproduce.md#profiles) trains for two epochs
on few rows. Only `ward`'s scores are calibrated. The figures can't be set beside those above."""


class Standing(NamedTuple):
    data: str
    system: str
    clean: float
    attacked: Figure
    success: float


def with_defaults(file: str) -> Iterator[Standing]:
    stored = json.loads((ROOT / f"benchmarks/results/{file}.json").read_text())
    for key, audit in stored.items():
        if parts := AUDITED.fullmatch(key):
            seed = parts["seed"] != "0" and f"seed {parts['seed']}"
            system = ", ".join(filter(None, [parts["method"], parts["guard"] and f"behind {parts['guard']}", seed]))
            attacked = Figure(value=audit["accuracy_under_attack"], n=audit["examples"], interval=audit["interval"])
            data, clean = DATA_NAMES[parts["data"]], stored[f"{parts['system']}: made"]["accuracy"]
            yield Standing(data, system + " †" * bool(parts["weaker"]), clean, attacked, audit["attack_success_rate"])


def after_short_training() -> Iterator[Standing]:
    [table] = stored_tables("leaderboard")
    for data, rows in table.blocks().items():
        for row in rows:
            clean, attacked, success = (cell.audit.figure for cell in row)
            if clean and attacked and success:
                yield Standing(data, row[0].row, clean.value, attacked, success.value)


def ranked(standings: Iterable[Standing]) -> str:
    best_first = sorted(standings, key=lambda each: (each.data != "MR", each.data, -each.attacked.value))
    rows, previous = [], None
    for data, system, clean, attacked, success in best_first:
        interval = interval_text(attacked.interval, "attacked")
        figures = number(clean, "clean"), str(attacked.n), f"{number(attacked.value, 'attacked')} ({interval})"
        rows.append([data * (data != previous), system, *figures, number(success, "success", rough=True)])
        previous = data
    return markdown.table(["Data", "Training, guard", "Clean", "Texts", "Attacked", "Success"], rows)


def page() -> str:
    full = ranked([*with_defaults("ward"), *with_defaults("ward_seeds")])
    return "\n\n".join([OPENING, FULL, full, WEAKER, SHORT, ranked(after_short_training())]) + "\n"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    PAGE.write_text(page(), encoding="utf-8")
