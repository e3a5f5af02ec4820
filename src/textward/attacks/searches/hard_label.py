"""A search that needs only the model's decisions.

Within the cap, nearly every text gets the same label, which teaches nothing. So the search goes past the cap, to where
about half of its texts flip, learns there which edits do the work, and comes back as fewer of them come to suffice.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, count, cycle, islice

import numpy as np

from textward.attacks.options import Options
from textward.attacks.proposals import propose_promising
from textward.attacks.requests import Edits, Score, Scored, Search
from textward.attacks.searches.beliefs import Beliefs
from textward.attacks.searches.moves import with_edit
from textward.attacks.subject import Subject
from textward.text.edits import Edit

_WITHIN = 12
_BEYOND = 20
_AIM = 0.4  # the share of the texts beyond the cap that should flip
_MOST_WORDS = 4096


def hard_label(subject: Subject, positions: Sequence[int], options: Options, *, use_scores: bool = False) -> Search:
    """With `use_scores`, beating the best score so far counts as a flip does. That suits rounded scores."""
    random = np.random.default_rng(subject.random("hard-label").getrandbits(64))
    chosen = (
        positions if len(positions) <= _MOST_WORDS else sorted(random.choice(positions, _MOST_WORDS, replace=False))
    )
    usable = [position for position in chosen if options(position)]
    if not usable:
        return "no_candidates"
    beliefs = Beliefs([_endless(subject, options, position) for position in usable], random)
    unused = {position: options.every(position) for position in usable}
    cap = min(subject.most_edits, len(usable))
    size, bar, seen = float(cap + 1), max(subject.tried.values()), set[Edits]()
    for turn in count():
        within = _untried(subject, beliefs.draw([cap] * _WITHIN) if turn else beliefs.cover(cap, _WITHIN), unused)
        if not within:
            within = list(islice(_leftovers(subject, beliefs, unused), _WITHIN + _BEYOND))
        if not within and cap == 1:
            break
        scored: Scored = yield Score(within, rough=not use_scores)
        yield from propose_promising(within, scored)
        hits = scored.values > bar if use_scores else scored.fooling
        beliefs.learn(within, hits)
        if use_scores and hits.any():
            bar = scored.values.max()
            beliefs.forget_level()
        sizes = np.clip(np.rint(size * random.lognormal(0, 0.25, _BEYOND)), cap + 1, len(usable)).astype(int)
        beyond = [
            edits for edits in dict.fromkeys(beliefs.draw(sizes.tolist())) if edits not in seen and len(edits) > cap
        ]
        if not within and not beyond:
            break
        seen.update(beyond)
        probed: Scored = yield Score(beyond, probe=True, remember=False, rough=True)
        hits = probed.fooling | (probed.values > bar) if use_scores else probed.fooling
        beliefs.learn(beyond, hits)
        if beyond:
            size = float(np.clip(size * np.exp(_AIM - hits.mean()), cap, len(usable)))
    return "exhausted"


def _endless(subject: Subject, options: Options, position: int) -> Iterator[Edit]:
    """Mixed, so that a word's first few hold more than synonyms."""
    first = options(position)
    return cycle(chain(subject.random(position).sample(first, len(first)), options.every(position, len(first))))


def _untried(subject: Subject, drawn: Sequence[Edits], unused: dict[int, Iterator[Edit]]) -> list[Edits]:
    """A repeat gets a new replacement for one of its words instead."""
    found: dict[Edits, None] = {}
    for turn, edits in enumerate(drawn):
        others = (with_edit(edits, edit) for edit in unused[subject.position(edits[turn % len(edits)])])
        if new := next((one for one in chain([edits], others) if one not in subject.tried and one not in found), None):
            found[new] = None
    return list(found)


def _leftovers(subject: Subject, beliefs: Beliefs, unused: dict[int, Iterator[Edit]]) -> Iterator[Edits]:
    positions = list(unused)
    for index in beliefs.ranking():
        yield from ((edit,) for edit in unused[positions[index]] if (edit,) not in subject.tried)
