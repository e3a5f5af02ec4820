"""Greedy search that weighs every edit of every word at each step."""

import math
from collections.abc import Sequence

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Search
from textward.attacks.searches.thrift import ranked_if_costly, shortlist, step_allowance, try_all
from textward.attacks.subject import Subject


def steepest_ascent(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """Adopts each step's best edit even if it gains nothing, which crosses plateaus."""

    def cost(position: int) -> int:
        return len(options(position))

    allowance = step_allowance(subject, min(subject.most_edits, len(positions)))
    unedited = yield from ranked_if_costly(subject, positions, options, cost, allowance)
    edits: Edits = ()
    for _ in range(subject.most_edits):
        chosen = shortlist(unedited, cost, allowance)
        values = yield from try_all(subject, ((*edits, option) for position in chosen for option in options(position)))
        if max(values.values(), default=-math.inf) == -math.inf:
            return "exhausted"
        edits = max(values, key=values.__getitem__)
        unedited.remove(subject.position(edits[-1]))
    return "edit_limit"
