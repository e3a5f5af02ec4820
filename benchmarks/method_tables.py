"""Prints the tables of docs/results.md from what `methods.py` stored. Given its work folder, with paired gains."""

import json
import sys
from pathlib import Path
from typing import Any

from methods import ABLATIONS, PAPER_ATTACKS, SEARCHES

import textward as tw

RESULTS = json.loads((Path(__file__).with_name("results") / "methods.json").read_text())
CONTROLS = [("plain", "as trained"), ("plain", "logits x100"), ("plain", "with DisIB's noise"), ("disib", "noise off")]


def accuracy(key: str) -> str:
    if (figures := RESULTS.get(key)) is None:
        return ""
    low, high = figures["interval"]
    return f"{100 * figures['accuracy_under_attack']:.1f} ({100 * low:.0f}-{100 * high:.0f})"


def gain(work: Path, name: str) -> str:
    if name in ("plain", "rsmi") or f"{name}: auto" not in RESULTS:  # RSMI has other examples
        return ""
    difference = tw.compare(work / "plain" / "auto", work / name / "auto").runs[1].difference
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * share for share in (difference.change, *difference.interval)))


def trained(name: str) -> list[str]:
    figures = RESULTS[f"{name}: training"]
    cost = figures["core_seconds"] / RESULTS["plain: training"]["core_seconds"]
    return [f"{100 * figures['test_accuracy']:.1f}", f"{cost:.1f}"]


def sound(work: Path, name: str) -> list[str]:
    one_word = RESULTS.get(f"{name}: auto", {}).get("after_one_word")
    return ["" if one_word is None else f"{100 * one_word:.1f}", accuracy(f"{name}: auto"), gain(work, name)]


def searched(method: str) -> str:
    key, chosen = next(iter(SEARCHES[method][0])), RESULTS[f"{method}: training"]["settings"]
    tried = [f"**{each[key]:g}**" if each[key] == chosen[key] else f"{each[key]:g}" for each in SEARCHES[method]]
    return f"`{key}` {', '.join(tried)}"


def table(headers: str, rows: list[list[Any]]) -> None:
    names = headers.split(";")
    for cells in (names, ["---"] * len(names), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def main() -> None:
    work = Path(sys.argv[1])
    audited = "After one word;Default audit;Paired gain"
    table(
        f"Method;Search;Clean;Time;TextFooler;DeepWordBug;PWWS;{audited}",
        [
            [f"`{name}`", searched(name), *trained(name)]
            + [accuracy(f"{name}: stock {attack}") for attack in PAPER_ATTACKS]
            + sound(work, name)
            for name in SEARCHES
            if f"{name}: training" in RESULTS
        ],
    )
    table(
        f"DisIB;Clean;Time;DeepWordBug;{audited}",
        [
            [
                name.replace("disib", "whole"),
                *trained(name),
                accuracy(f"{name}: deepwordbug, as trained"),
                *sound(work, name),
            ]
            for name in ("disib", *ABLATIONS)
            if f"{name}: training" in RESULTS
        ],
    )
    table("Control;DeepWordBug", [[f"`{n}`, {form}", accuracy(f"{n}: deepwordbug, {form}")] for n, form in CONTROLS])


if __name__ == "__main__":
    main()
