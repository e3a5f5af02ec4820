"""PWWS and DeepWordBug beside TextAttack, on DistilBERT and the first SST-2 validation texts, under stock limits."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from harness import SST2_MODEL, TEXTWARD, Results, arguments, headline, run_process, write_rows

import textward as tw

FURTHER_SEEDS = (1, 2)
ATTACKS = ("pwws", "deepwordbug")
# Our precision, TextAttack's padding, and the number of texts.
CONTESTS = (("auto", "fixed", 200), ("float32", "fixed", 200), ("auto", "unmodified", 10))


def ours(rows: Path, attack: str, precision: str, seed: int = 0) -> dict[str, Any]:
    options = ["--attack", attack, "--limits", "stock", "--examples", "all", "--precision", precision, "--json"]
    with tempfile.TemporaryDirectory() as run:
        summary, cost = run_process(*TEXTWARD, "audit", SST2_MODEL, rows, *options, "--seed", seed, "--out", run)
        return headline(summary) | cost | {"engine": tw.load_run(run).engine.name}


def theirs(python: str, rows: Path, attack: str, padding: str, seed: int = 0) -> dict[str, Any]:
    figures, cost = run_process(
        python, Path(__file__).with_name("textattack_peer.py"), SST2_MODEL, rows, attack, padding, seed
    )
    return figures | cost


def gradient_against(peer: dict[str, Any], examples: Any) -> dict[str, Any]:
    """Under stock limits, our gradient search has PWWS's candidates."""
    with tempfile.TemporaryDirectory() as scratch:
        own = ours(write_rows(Path(scratch, "rows.jsonl"), examples), "gradient", "auto")
    return own | {
        "success gap": own["attack_success_rate"] - peer["attack_success_rate"],
        **{f"times faster in {clock}": peer[clock] / own[clock] for clock in ("seconds", "process_seconds")},
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("python", help="the Python of an environment that has TextAttack 0.3.11")
    options = parser.parse_args()
    results, data = Results("against_textattack", options.fresh), tw.read(options.data / "sst2/validation.jsonl.gz")
    for precision, padding, count in CONTESTS:
        with tempfile.TemporaryDirectory() as scratch:
            rows = write_rows(Path(scratch, "rows.jsonl"), data[:count])
            pairs = {
                attack: (
                    results.measure(f"textward {precision} {attack} {count}", partial(ours, rows, attack, precision)),
                    results.measure(
                        f"textattack {padding} {attack} {count}", partial(theirs, options.python, rows, attack, padding)
                    ),
                )
                for attack in ATTACKS
            }
        ratios = {
            f"times faster in {clock}": sum(peer[clock] for _, peer in pairs.values())
            / sum(own[clock] for own, _ in pairs.values())
            for clock in ("seconds", "process_seconds")
        }
        for attack, (own, peer) in pairs.items():
            ratios[f"{attack} success gap"] = own["attack_success_rate"] - peer["attack_success_rate"]
            ratios[f"{attack} query ratio"] = own["mean_queries"] / peer["mean_queries"]
        results.store(f"{precision} against {padding}", ratios)
        if (precision, padding) == ("auto", "fixed"):
            results.measure("gradient against pwws", partial(gradient_against, pairs["pwws"][1], data[:count]))

    # DeepWordBug is random, and the two sides draw differently, so one seed says little about parity.
    with tempfile.TemporaryDirectory() as scratch:
        rows = write_rows(Path(scratch, "rows.jsonl"), data[:200])
        for seed in FURTHER_SEEDS:
            results.measure(f"textward deepwordbug seed {seed}", partial(ours, rows, "deepwordbug", "auto", seed))
            results.measure(
                f"textattack deepwordbug seed {seed}",
                partial(theirs, options.python, rows, "deepwordbug", "fixed", seed),
            )


if __name__ == "__main__":
    main()
