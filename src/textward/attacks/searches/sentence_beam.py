"""Beam search over combinations of a few ready-made changes to a text."""

from collections.abc import Callable, Sequence

import numpy as np

from textward.attacks.proposals import propose_promising
from textward.attacks.requests import Consult, Edits, Score, Scored, Search
from textward.attacks.sentence_rule import keeps_substance, well_formed
from textward.attacks.sentence_spans import read_text
from textward.attacks.subject import Subject

_WIDTH = 4
_SHORTLIST = 24
_SHORTLIST_BY_CHANCE = 64
_MOST_COMPARED = 16


def combine_changes(
    subject: Subject, changes: Sequence[Edits], join: Callable[[Edits, Edits], Edits], depth: int, least_cosine: float
) -> Search:
    """Tries each change, then adds the best to each other, up to `depth` at once.

    Ties fall at random, so on a model that gives only labels this is a random search.
    """
    draw = subject.random("combinations")
    beam: list[Edits] = [()]
    tried: set[Edits] = set()
    changes = [change for change in changes if keeps_substance(subject, change)]
    for level in range(depth):
        joined = dict.fromkeys(tuple(sorted(join(edits, change))) for edits in beam for change in changes)
        candidates = [edits for edits in joined if edits not in tried and well_formed(subject.fields, edits)]
        if not candidates:
            break
        tried.update(candidates)
        draw.shuffle(candidates)
        scored: Scored = yield Score(candidates)
        order = np.argsort(-scored.values, kind="stable").tolist()
        # The encoder costs as much as the model, so it sees only what would be a success.
        if hopeful := [row for row in order if scored.promising[row]][:_MOST_COMPARED]:
            original = read_text(subject, ())
            cosines = np.zeros(len(candidates))
            cosines[hopeful] = yield Consult(
                "similarity", [(original, read_text(subject, candidates[row])) for row in hopeful]
            )
            similar = scored._replace(promising=cosines >= least_cosine)
            yield from propose_promising(candidates, similar, cosines.tolist())
        beam = [candidates[row] for row in order if not scored.fooling[row]][:_WIDTH]
        if not level:
            changes = [candidates[row] for row in order[: _SHORTLIST_BY_CHANCE if subject.coarse else _SHORTLIST]]
    return "exhausted" if tried else "no_candidates"
