"""Each attack's success, queries and words changed on IMDB reviews.

Those that consult a second, larger model are left to attack_times.py, as are all the figures on sentences.
"""

from functools import partial

from audits import Case, audit_arguments, loaded, measure_all, sampled_rows
from harness import Results
from victims import victim

from textward.attacks.recipes import RECIPES

EXAMPLES = 30
WITH_LARGER_MODEL = ("bert-attack", "bae", "paraphrase")
WITHOUT_PUBLISHED_LIMITS = ("auto", "gradient", "beam", "hard-label", "evasion", "paraphrase", "word-order", "append")


def options_of(attack: str) -> dict[str, object]:
    if attack == "exhaustive":
        return {"attacks": attack, "max_changed": 0.001}
    return {"attacks": attack, "limits": "standard" if attack in WITHOUT_PUBLISHED_LIMITS else "stock"}


def main() -> None:
    chosen = audit_arguments(__doc__).parse_args()
    model = partial(loaded, victim(chosen.data, chosen.work, "imdb"))
    rows = sampled_rows(chosen.data, "imdb", EXAMPLES)
    attacks = [attack for attack in RECIPES if attack not in (*WITH_LARGER_MODEL, "exhaustive")]
    cases = {f"imdb: {attack}": Case(model, rows, options_of(attack), EXAMPLES // 2) for attack in attacks}
    measure_all(Results("attack_table", chosen.fresh), cases, chosen.jobs)


if __name__ == "__main__":
    main()
