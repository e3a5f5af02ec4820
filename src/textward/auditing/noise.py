"""A model that answers one text differently each time is judged by its average answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textward.attacks.goal import Goal
from textward.attacks.requests import Edits
from textward.auditing.oracle import Jobs, Oracle
from textward.models.scores import Floats, Scores

DRAWS = 8
"""What a candidate costs on average, at most."""
FEWEST_CONFIRMATIONS = 16

_MOST_DRAWS = 32
_MOST_CONFIRMATIONS = 512
_STANDARD_ERRORS = 3  # searches propose hundreds of near misses, and none should pass by luck
_JITTER = 1e-3  # of a margin; arithmetic that depends on the batch stays below it


class Verdict(NamedTuple):
    scores: Scores
    """The average of the draws, as one row."""
    certain: bool
    """Whether it is clear which side of the goal that lies on."""
    noise: float


def spread(goal: Goal, draws: Scores) -> float:
    """The standard deviation of the margin over answers for one text, or 0 if they are the same answer."""
    margins = goal.margins(draws)
    if draws.errors or np.ptp(margins) <= _JITTER * np.ptp(draws.logits(), axis=1).max() + _resolution(draws):
        return 0.0
    return float(margins.std(ddof=1))


def _resolution(draws: Scores) -> float:
    """Near a tie the margin is next to nothing, but float32's rounding is not."""
    return 1e-5 * max(1.0, float(abs(draws.logits()).max()))


def settled(oracle: Oracle, edits: Edits, most: int = _MOST_CONFIRMATIONS) -> Jobs[Verdict]:
    """Draws afresh, doubling their number, until the side is clear or there are `most`."""
    draws = yield from oracle.ask("decide", [edits] * min(FEWEST_CONFIRMATIONS, most, oracle.left))
    while True:
        margins = oracle.goal.margins(draws)
        count = len(margins)
        certain = count > 3 and abs(margins.mean()) * count**0.5 > _STANDARD_ERRORS * margins.std(ddof=1)
        more = min(count, most - count, _MOST_CONFIRMATIONS - count, oracle.left)
        if certain or draws.errors or more <= 0:
            errors = {0: min(draws.errors.values())} if draws.errors else {}
            return Verdict(
                _averaged(draws, draws.logits().mean(axis=0, keepdims=True), errors),
                bool(certain),
                spread(oracle.goal, draws),
            )
        draws = Scores.joined([draws, (yield from oracle.ask("decide", [edits] * more))])


def raced(oracle: Oracle, candidates: Sequence[Edits], most_queries: int) -> Jobs[Scores]:
    """Average scores. Draws go to the candidates that may yet be the best, since searches keep only those."""
    counts, wanted = np.zeros(len(candidates), dtype=int), np.full(len(candidates), 2)
    totals: Floats | float = 0.0
    errors: dict[int, str] = {}
    while wanted.any():
        rows = np.repeat(np.arange(len(candidates)), wanted)
        draws = yield from oracle.ask("screen", [candidates[row] for row in rows.tolist()])
        errors |= {int(rows[row]): error for row, error in draws.errors.items()}
        sums = np.zeros((len(candidates), draws.values.shape[1]))
        np.add.at(sums, rows, draws.logits())
        totals, counts = totals + sums, counts + wanted
        averages = _averaged(draws, totals / counts[:, None], errors)
        margins = oracle.goal.margins(averages)
        hopes = margins + oracle.noise / np.sqrt(counts)
        contenders = np.flatnonzero((hopes >= margins.max()) & (counts < _MOST_DRAWS))
        contenders = contenders[np.argsort(-margins[contenders], kind="stable")]
        room = most_queries - counts.sum()
        contenders = contenders[np.cumsum(counts[contenders]) <= min(room, max(_MOST_DRAWS, room // 3))]
        wanted = np.zeros_like(counts)
        wanted[contenders] = counts[contenders]
    return averages


def _averaged(draws: Scores, means: Floats, errors: dict[int, str]) -> Scores:
    """Labels average to shares of the votes."""
    return Scores(means, "labels" if draws.kind == "labels" else "logits", errors)
