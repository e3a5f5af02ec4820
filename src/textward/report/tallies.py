"""The figures that a page draws from the records, beyond those in the summary."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import fsum
from typing import NamedTuple

from textward.auditing.records import Record, Run, StageFigures
from textward.auditing.statistics import record_weights


class Step(NamedTuple):
    edits: int
    accuracy: float


class ExploitedWord(NamedTuple):
    word: str
    examples: int
    replacements: list[tuple[str, int]]


def accuracy_by_edits(run: Run) -> list[Step]:
    """Accuracy with no edits, and at each number of edits where it falls."""
    if not run.records:
        return []
    fooled = defaultdict(list)
    for record, weight in _fooled_with_weights(run):
        fooled[max(1, len(record.edits))].append(weight)
    counts = sorted(fooled)
    return list(map(Step, [0, *counts], _accuracies(run, [fooled[count] for count in counts]), strict=True))


def attack_results(run: Run, attacks: Sequence[str]) -> list[StageFigures]:
    """What each attack added, for a run whose summary doesn't say."""
    successes: dict[str, list[float]] = {name: [] for name in attacks}
    for record, weight in _fooled_with_weights(run):
        successes.setdefault(record.attack or "unnamed", []).append(weight)
    standing = sum(record.outcome in ("fooled", "survived") for record in run.records)
    results = []
    for (name, lost), after in zip(successes.items(), _accuracies(run, list(successes.values()))[1:], strict=True):
        results.append(
            StageFigures(
                attack=name, stage=None, attacked=standing, fooled=len(lost), accuracy_after=after, mean_queries=None
            )
        )
        standing -= len(lost)
    return results


def exploited_words(records: Sequence[Record], words: int = 12, replacements: int = 3) -> list[ExploitedWord]:
    """The words changed in the most fooled examples, in any case. A word counts once for each example."""
    examples: Counter[str] = Counter()
    replaced: dict[str, Counter[str]] = defaultdict(Counter)
    for record in records:
        # Replacements keep their case: a capital I may stand in for a small l.
        changes = dict.fromkeys(
            (getattr(record, edit.field)[edit.start : edit.end].lower(), edit.new)
            for edit in record.edits
            if record.outcome == "fooled" and edit.start < edit.end
        )
        examples.update(dict.fromkeys((old for old, _ in changes), 1))
        for old, new in changes:
            replaced[old][new] += 1
    return [
        ExploitedWord(word, count, replaced[word].most_common(replacements))
        for word, count in examples.most_common(words)
    ]


def _fooled_with_weights(run: Run) -> list[tuple[Record, float]]:
    weighted = zip(run.records, record_weights(run.records, run.population), strict=True)
    return [(record, weight) for record, weight in weighted if record.outcome == "fooled"]


def _accuracies(run: Run, losses: Sequence[Sequence[float]]) -> list[float]:
    """Accuracy at the start and after each group of fooled examples, given by their weights, has fallen."""
    weights = record_weights(run.records, run.population)
    total = fsum(weights)
    standing = fsum(
        weight for record, weight in zip(run.records, weights, strict=True) if record.outcome in ("fooled", "survived")
    )
    to_fall, final = sum(map(len, losses)), run.summary.accuracy_under_attack
    accuracies = []
    for lost in [[], *losses]:
        standing -= fsum(lost)
        to_fall -= len(lost)
        # Ending on the summary's own figure keeps rounding from showing "<0.1%" beside its "0%".
        accuracies.append(standing / total if to_fall or final is None else final)
    return accuracies
