"""Handing a search's best candidates to the verifier."""

from collections.abc import Sequence

import numpy as np

from textward.attacks.requests import Edits, Propose, Scored, Steps

_MOST_PROPOSALS = 3  # past these, the other near ties of a step are unlikely to do better


def propose_promising(candidates: Sequence[Edits], scored: Scored, preference: Sequence[float] = ()) -> Steps[None]:
    """Proposes the candidates that seem to fool the model, best first. Returns only if none of them does."""
    order = sorted(np.flatnonzero(scored.promising).tolist(), key=lambda index: -scored.values[index])
    preferred = [max(order, key=preference.__getitem__)] if order and preference else []
    for index in dict.fromkeys(preferred + order[:_MOST_PROPOSALS]):
        yield Propose(candidates[index])
