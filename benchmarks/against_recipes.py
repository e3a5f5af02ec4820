"""The default audit beside every word-level recipe that needs no masked language model, under standard limits."""

from functools import partial

from audits import Case, audit_arguments, loaded, measure_all, sampled_rows
from harness import Results
from victims import victim

from textward.attacks.recipes import RECIPES

DATA_SETS = {"ag_news": 100, "mr": 200, "sst2_sentences": 200}
RIVALS = [
    name
    for name, recipe in RECIPES.items()
    if name not in ("auto", "exhaustive") and not recipe.sentence_rule and "masked_words" not in recipe.needs
]


def main() -> None:
    chosen = audit_arguments(__doc__).parse_args()
    results, cases = Results("against_recipes", chosen.fresh), {}
    for name, count in DATA_SETS.items():
        model, rows = partial(loaded, victim(chosen.data, chosen.work, name)), sampled_rows(chosen.data, name, count)
        shard = 34 if name == "ag_news" else 100
        cases |= {f"{name}: {attack}": Case(model, rows, {"attacks": attack}, shard) for attack in ("auto", *RIVALS)}
    measure_all(results, cases, chosen.jobs)
    for name, count in DATA_SETS.items():
        rivals = [results[f"{name}: {attack}"] for attack in RIVALS]
        survivors = set.intersection(*(set(rival["survivors"].split()) for rival in rivals))
        queries = sum(rival["mean_queries"] for rival in rivals)
        results.store(
            f"{name}: all together", {"accuracy_under_attack": len(survivors) / count, "mean_queries": queries}
        )


if __name__ == "__main__":
    main()
