"""Every text of the edit space, fewest edits first."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, islice, product

import numpy as np

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Propose, Score, Scored, Search
from textward.attacks.subject import Subject

_FIRST_BATCH = 16
_LARGEST_BATCH = 1024


def exhaustive(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    usable = [position for position in positions if options(position) or options.further(position)]
    sizes = range(1, min(subject.most_edits, len(usable)) + 1)
    candidates = chain.from_iterable(_texts(usable, options, size) for size in sizes)
    sent = 0
    # Batches grow with the work done, so that stopping at the first flip wastes little.
    while batch := list(islice(candidates, min(_LARGEST_BATCH, _FIRST_BATCH + sent // 8))):
        scored: Scored = yield Score(batch, remember=False)
        sent += len(batch)
        for index in sorted(np.flatnonzero(scored.promising), key=lambda index: -scored.values[index]):
            yield Propose(batch[index])
    return "tried_all"


def count_texts(subject: Subject, positions: Sequence[int], options: Options, enough: int) -> int:
    """How many texts `exhaustive` would try on a survivor, or some number above `enough`."""
    by_size = [1] + [0] * min(subject.most_edits, len(positions))
    for position in positions:
        choices = len(options(position)) + len(options.further(position))
        by_size[1:] = [count + fewer * choices for count, fewer in zip(by_size[1:], by_size, strict=False)]
        if sum(by_size[1:]) > enough:
            break
    return sum(by_size[1:])


def _texts(positions: Sequence[int], options: Options, size: int) -> Iterator[Edits]:
    """Those made of each word's first options come first, as most flips are among them."""
    for tiers in product((options.__call__, options.further), repeat=size):
        for chosen in combinations(positions, size):
            yield from product(*(tier(position) for tier, position in zip(tiers, chosen, strict=True)))
