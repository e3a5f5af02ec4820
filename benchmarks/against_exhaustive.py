"""How much of what exhaustive search finds the default audit finds, with one changed word and with two."""

from functools import partial

from audits import Case, audit_arguments, loaded, measure_all, sampled_rows
from harness import Results
from victims import victim

SEARCHES = {
    "exhaustive": {"attacks": "exhaustive"},
    **{effort: {"effort": effort} for effort in ("thorough", "normal", "quick")},
}
EXAMPLES = 200
SHORT_WORDS, SHORT_CHARACTERS = range(3, 5), 24  # two such words already make up to half a million texts


def main() -> None:
    chosen = audit_arguments(__doc__).parse_args()
    results, cases = Results("against_exhaustive", chosen.fresh), {}
    models = {name: partial(loaded, victim(chosen.data, chosen.work, name)) for name in ("sst2_sentences", "mr")}
    short = sampled_rows(chosen.data, "sst2_sentences", EXAMPLES, SHORT_WORDS)
    short = [row for row in short if len(row[0]) <= SHORT_CHARACTERS]
    for search, options in SEARCHES.items():
        shard = 3 if search == "exhaustive" else len(short)
        cases[f"two words: {search}"] = Case(models["sst2_sentences"], short, options | {"max_changed": 0.67}, shard)
        for name, model in models.items():
            rows = sampled_rows(chosen.data, name, EXAMPLES)
            cases[f"{name}, one word: {search}"] = Case(model, rows, options | {"max_changed": 0.001}, 100)
    measure_all(results, cases, chosen.jobs)


if __name__ == "__main__":
    main()
