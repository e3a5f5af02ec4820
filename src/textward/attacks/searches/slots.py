"""Charmer's search: find where a character matters most, then try the whole alphabet there."""

import math
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from textward.attacks.bugs import probed, slots, written
from textward.attacks.options import Options
from textward.attacks.requests import Edits, Score, Scored, Search, Steps
from textward.attacks.searches.moves import with_edit
from textward.attacks.searches.thrift import ranked_if_costly, shortlist, step_allowance, try_all
from textward.attacks.subject import Subject

_BEST_SLOTS = 20
_PUBLISHED_STEPS = 20
_OWN_SYMBOLS = 64
_SYMBOLS = ("", " ", *string.ascii_lowercase, *string.punctuation, *string.digits)

Slot = tuple[int, int]
"""A word's position, and one of its slots."""


def best_slots(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """Each step changes one character. Only under published limits may a word take more than one."""
    published, alphabet = subject.limits.published, _alphabet(subject)
    steps = _PUBLISHED_STEPS if published else min(subject.most_edits, len(positions))
    allowance = step_allowance(subject, steps)
    width = _BEST_SLOTS if published else max(1, min(_BEST_SLOTS, allowance // 2 // len(alphabet)))
    probes = allowance if published else max(allowance - width * len(alphabet), len(alphabet) // 2)
    edits: Edits = ()
    spellings: dict[int, str] = {}

    def cost(position: int) -> int:
        return len(slots(subject.words[position].text)) if options(position) else 0

    order = yield from ranked_if_costly(subject, positions, options, cost, probes)
    for _ in range(steps):
        full = len(edits) == subject.most_edits
        editable = (p for p in order if (published if p in spellings else not full))
        words = {p: spellings.get(p, subject.words[p].text) for p in shortlist(editable, cost, probes)}
        ranked = yield from _ranked_slots(subject, edits, words)
        for start in range(0, len(ranked), width):  # past the best only if the limits allow nothing there
            values = yield from try_all(
                subject, _filled(subject, edits, words, ranked[start : start + width], alphabet)
            )
            if max(values.values(), default=-math.inf) > -math.inf:
                break
        else:
            return "exhausted"
        edits = max(values, key=values.__getitem__)
        spellings = {subject.position(edit): edit.new for edit in edits}
    return "edit_limit"


def _alphabet(subject: Subject) -> list[str]:
    """The paper takes the data set's characters. Here a record depends on its own text alone."""
    own = Counter("".join(subject.fields)).most_common(_OWN_SYMBOLS)
    return list(dict.fromkeys((*_SYMBOLS, *(symbol for symbol, _ in own if symbol.isprintable()))))


def _ranked_slots(subject: Subject, edits: Edits, words: Mapping[int, str]) -> Steps[list[Slot]]:
    every = [(position, slot) for position, word in words.items() for slot in slots(word)]
    if not every:
        return []
    probes = [with_edit(edits, subject.edit(position, probed(words[position], slot))) for position, slot in every]
    scored: Scored = yield Score(probes, probe=True)
    return [every[index] for index in np.argsort(-scored.values, kind="stable")]


def _filled(
    subject: Subject, edits: Edits, words: Mapping[int, str], chosen: Sequence[Slot], alphabet: Sequence[str]
) -> Iterator[Edits]:
    for position in dict.fromkeys(position for position, _ in chosen):
        word = words[position]
        news = (written(word, slot, symbol) for at, slot in chosen if at == position for symbol in alphabet)
        allowed = subject.allowed(position, islice((new for new in news if new != word), subject.budget + 1))
        yield from (with_edit(edits, edit) for edit in allowed[: subject.limits.most_candidates])
