"""Each attack's time on a processor, and how much of it is spent inside models.

Also the default audit's time beside that of all the word-level recipes, under standard limits.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from attack_table import options_of
from audits import Row, audit_arguments, endings, figures, loaded, sampled_rows
from harness import Results
from speed_attacks import audited
from victims import victim

import textward as tw
from textward.attacks.recipes import RECIPES

SENTENCES, SLOW_SENTENCES = 60, {"exhaustive": 15, "paraphrase": 30}
REVIEWS = {"bert-attack": 8, "bae": 8, "paraphrase": 3}
# For the other attacks, whole reviews would take hours here, so this times a query and attack_table.py counts them.
TIMED_REVIEWS, TIMED_QUERIES = 2, 300
RACE = {"mr": 40, "sst2_sentences": 40}
RIVALS = [name for name, recipe in RECIPES.items() if name not in ("auto", "exhaustive") and not recipe.sentence_rule]


def timed(model: Path, rows: Sequence[Row], options: dict[str, Any]) -> dict[str, Any]:
    """A model's time includes its tokenizer's."""
    run, watch = audited(loaded(model), tw.read(rows), **options)
    seconds = run.summary.seconds
    return figures(endings(run)) | {"seconds": seconds, "share_in_models": watch.questions.total() / seconds}


def main() -> None:
    chosen = audit_arguments(__doc__).parse_args()
    results = Results("attack_times", chosen.fresh)
    for attack in RECIPES:
        rows = sampled_rows(chosen.data, "mr", SLOW_SENTENCES.get(attack, SENTENCES))
        results.measure(
            f"mr: {attack}", partial(timed, victim(chosen.data, chosen.work, "mr"), rows, options_of(attack))
        )
    for attack in (name for name in RECIPES if name != "exhaustive"):
        rows = sampled_rows(chosen.data, "imdb", REVIEWS.get(attack, TIMED_REVIEWS))
        options = options_of(attack) | ({} if attack in REVIEWS else {"max_queries": TIMED_QUERIES})
        results.measure(f"imdb: {attack}", partial(timed, victim(chosen.data, chosen.work, "imdb"), rows, options))
    for name, count in RACE.items():
        race = partial(timed, victim(chosen.data, chosen.work, name), sampled_rows(chosen.data, name, count))
        auto, *rivals = (
            results.measure(f"{name}, standard: {attack}", partial(race, {"attacks": attack}))
            for attack in ("auto", *RIVALS)
        )
        survivors = set.intersection(*(set(rival["survivors"].split()) for rival in rivals))
        ratio = sum(rival["seconds"] for rival in rivals) / auto["seconds"]
        results.store(f"{name}, standard: all together", {"survivors": len(survivors), "times auto's time": ratio})


if __name__ == "__main__":
    main()
