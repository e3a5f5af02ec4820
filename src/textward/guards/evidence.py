"""The texts that a detector learns from: successful attacks on the bare model, and as many clean texts."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textward.auditing.records import Record
from textward.data.dataset import Example
from textward.data.leakage import row_hash
from textward.errors import InputError
from textward.text.edits import Fields

Attack = Callable[[Sequence[Example], str], Sequence[Record]]
"""Runs the named attack on all the rows."""

FEWEST_ADVERSARIAL = 10
_MOST_TRIES = 4  # rows attacked for each text wanted
_ROUNDS = 3


class Specimen(NamedTuple):
    fields: Fields
    label: str
    adversarial: bool
    source: int
    """The hash of the row that it is, or was made from."""


class Evidence(NamedTuple):
    """No source has texts in two parts."""

    training: list[Specimen]
    development: list[Specimen]
    test: list[Specimen]


def inputs_of(specimens: Sequence[Specimen]) -> list[Fields]:
    return [specimen.fields for specimen in specimens]


def truth_of(specimens: Sequence[Specimen]) -> NDArray[np.bool_]:
    return np.array([specimen.adversarial for specimen in specimens], dtype=bool)


def gather(rows: Sequence[Example], attack: Attack, names: Sequence[str], per_class: int) -> list[Record]:
    """Attacks `rows`, earlier ones first, until each attack has its equal share of successes in every class."""
    by_class: dict[str, list[Example]] = {}
    for row in rows:
        by_class.setdefault(str(row.label), []).append(row)
    records: list[Record] = []
    for name in names:
        # Each attack goes on where the last stopped, so that rows are used twice only if there are too few.
        used = Counter(record.label for record in records)
        queues = {
            label: own[used[label] % len(own) :] + own[: used[label] % len(own)] for label, own in by_class.items()
        }
        records += _successes_and_failures(queues, attack, name, math.ceil(per_class / len(names)))
    return records


def _successes_and_failures(
    queues: dict[str, list[Example]], attack: Attack, name: str, wanted: int
) -> Iterator[Record]:
    tried, found = Counter[str](), Counter[str]()
    for _ in range(_ROUNDS):
        chosen: list[Example] = []
        for label, queue in queues.items():
            more = math.ceil((wanted - found[label]) * (tried[label] + 1) / (found[label] + 1))
            chosen += queue[tried[label] : min(tried[label] + more, _MOST_TRIES * wanted)]
        for record in attack(chosen, name) if chosen else ():
            tried[record.label] += 1
            if record.outcome != "fooled" or found[record.label] < wanted:
                found[record.label] += record.outcome == "fooled"
                yield record


def balanced(records: Sequence[Record], spare: Sequence[Example], shares: tuple[float, float], seed: int) -> Evidence:
    """Training and development take their `shares` of the sources, and the test has the rest.

    The clean texts are a draw from all that were attacked, so they include those that the model gets wrong.
    """
    made = [Specimen(r.adversarial_fields, r.label, True, row_hash(r.fields)) for r in records if r.outcome == "fooled"]
    sources = list(dict.fromkeys(specimen.source for specimen in made))
    if len(sources) < FEWEST_ADVERSARIAL:
        raise InputError(
            f"The attacks fooled the model on only {len(sources)} rows of this data, and the guard needs at least "
            f"{FEWEST_ADVERSARIAL} to learn from. Give more rows, or choose other attacks with --set attacks=NAME,..."
        )
    random = np.random.default_rng(seed)
    rows: list[Record | Example] = [
        *(records[index] for index in random.permutation(len(records)).tolist()),
        *spare[: 2 * len(made)],
    ]
    clean = {row_hash(row.fields): row for row in rows}
    benign = [Specimen(row.fields, str(row.label), False, source) for source, row in clean.items()][: len(made)]
    # Each kind of source is dealt out separately, so that even a few put both kinds of text in every part.
    fooled, unfooled = set(sources), {specimen.source for specimen in benign}
    places: dict[int, float] = {}
    for group in (fooled & unfooled, fooled - unfooled, unfooled - fooled):
        places |= zip(sorted(group), (random.permutation(len(group)) + 0.5) / max(1, len(group)), strict=True)
    evidence = Evidence([], [], [])
    for specimen in made + benign:
        evidence[int(np.searchsorted(np.cumsum(shares), places[specimen.source]))].append(specimen)
    return evidence
