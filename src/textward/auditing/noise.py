"""A model that answers one text differently each time is judged by the answer that it gives most of the time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textward.attacks.goal import Goal
from textward.attacks.requests import Edits
from textward.auditing.oracle import Jobs, Oracle
from textward.models.scores import Floats, Scores

ROUGH_DRAWS = 2

_DRAWS = 8  # for a candidate, on average at most
_CANDIDATES_BEFORE_DRAWS = 250  # with few queries, more candidates do more than more draws
_MOST_DRAWS = 32
_FEWEST_CONFIRMATIONS, _USUAL_CONFIRMATIONS, _MOST_CONFIRMATIONS = 4, 16, 512
_STANDARD_ERRORS = 3  # searches propose hundreds of near misses, and none should pass by luck
_FAR = 4  # standard deviations from the boundary, where a few draws settle it
_JITTER = 1e-3  # of a margin; arithmetic that depends on the batch stays below it


class Verdict(NamedTuple):
    scores: Scores
    """The draw with the median margin."""
    certain: bool
    """Whether it is clear that most draws fall on its side of the goal."""
    noise: float


def draws_and_confirmations(budget: int) -> tuple[int, int]:
    """What a candidate may cost, and what a search must leave for the verifier."""
    draws = min(max(budget // _CANDIDATES_BEFORE_DRAWS, 1), _DRAWS)
    return draws, min(max(budget // 6, _FEWEST_CONFIRMATIONS), _USUAL_CONFIRMATIONS)


def spread(goal: Goal, draws: Scores) -> float:
    """The standard deviation of the margin over answers for one text, or 0 if they are the same answer."""
    margins, logits = goal.margins(draws), draws.logits()
    rounding = 1e-5 * max(1.0, float(abs(logits).max()))  # near a tie the margin is next to nothing, but this isn't
    if draws.errors or np.ptp(margins) <= _JITTER * np.ptp(logits, axis=1).max() + rounding:
        return 0.0
    return float(margins.std(ddof=1))


def settled(oracle: Oracle, goal: Goal, edits: Edits, most: int = _MOST_CONFIRMATIONS) -> Jobs[Verdict]:
    """Draws afresh, doubling their number, until the majority is clear or there are `most`."""
    most = min(most, _MOST_CONFIRMATIONS, oracle.left)
    draws = yield from oracle.ask("decide", [edits] * min(_FEWEST_CONFIRMATIONS, most))
    while not draws.errors:
        margins, noise = goal.margins(draws), spread(goal, draws)
        count, lead = len(margins), abs(2 * int(goal.reached(draws).sum()) - len(margins))
        far = lead == count >= _FEWEST_CONFIRMATIONS and abs(margins).min() > _FAR * max(noise, oracle.noise)
        certain = bool(far or lead > _STANDARD_ERRORS * count**0.5)
        if certain or count == most:
            median = int(np.argsort(margins, kind="stable")[(count - 1) // 2])
            return Verdict(draws[median : median + 1], certain, noise)
        draws = Scores.joined([draws, (yield from oracle.ask("decide", [edits] * min(count, most - count)))])
    failed = min(draws.errors)
    return Verdict(draws[failed : failed + 1], False, 0.0)


def raced(oracle: Oracle, candidates: Sequence[Edits], draws_each: int) -> Jobs[Scores]:
    """Average scores. Draws go to the candidates that may yet be the best, since searches keep only those."""
    counts, wanted = np.zeros(len(candidates), dtype=int), np.full(len(candidates), min(draws_each, ROUGH_DRAWS))
    totals: Floats | float = 0.0
    errors: dict[int, str] = {}
    while wanted.any():
        rows = np.repeat(np.arange(len(candidates)), wanted).tolist()
        draws = yield from oracle.ask("screen", [candidates[row] for row in rows])
        errors |= {rows[row]: error for row, error in draws.errors.items()}
        sums = np.zeros((len(candidates), draws.values.shape[1]))
        np.add.at(sums, rows, draws.values)  # not their logarithms, where one probability of 0 outweighs all else
        totals, counts = totals + sums, counts + wanted
        averages = Scores(totals / counts[:, None], draws.kind, errors)
        margins = oracle.goal.margins(averages)
        hopes = margins + oracle.noise / np.sqrt(counts)
        contenders = np.flatnonzero((hopes >= margins.max()) & (counts < _MOST_DRAWS))
        contenders = contenders[np.argsort(-margins[contenders], kind="stable")]
        room = len(candidates) * draws_each - counts.sum()
        contenders = contenders[np.cumsum(counts[contenders]) <= min(room, max(_MOST_DRAWS, room // 3))]
        wanted = np.zeros_like(counts)
        wanted[contenders] = counts[contenders]
    return averages
