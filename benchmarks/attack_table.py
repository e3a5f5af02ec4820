"""Each attack's success, queries and words changed under its published limits, on MR sentences and IMDB reviews.

Those that consult a second, larger model are left to attack_times.py, and exhaustive to against_exhaustive.py.
"""

from functools import partial

from audits import Case, audit_arguments, loaded, measure_all, sampled_rows
from harness import Results
from victims import victim

from textward.attacks.recipes import RECIPES

DATA_SETS = {"imdb": 30, "mr": 200}
WITH_LARGER_MODEL = ("bert-attack", "bae", "paraphrase")
WITHOUT_PUBLISHED_LIMITS = ("auto", "gradient", "beam", "hard-label", "evasion", "paraphrase", "word-order", "append")


def options_of(attack: str) -> dict[str, object]:
    if attack == "exhaustive":
        return {"attacks": attack, "max_changed": 0.001}
    return {"attacks": attack, "limits": "standard" if attack in WITHOUT_PUBLISHED_LIMITS else "stock"}


def main() -> None:
    chosen = audit_arguments(__doc__).parse_args()
    cases = {}
    for name, count in DATA_SETS.items():
        model, rows = partial(loaded, victim(chosen.data, chosen.work, name)), sampled_rows(chosen.data, name, count)
        for attack in RECIPES:
            if attack not in WITH_LARGER_MODEL and attack != "exhaustive":
                cases[f"{name}: {attack}"] = Case(model, rows, options_of(attack), count // 2)
    measure_all(Results("attack_table", chosen.fresh), cases, chosen.jobs)


if __name__ == "__main__":
    main()
