"""What a label-only search believes about each edit's effect: Bayesian probit regression, updated online."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from textward.attacks.requests import Edits
from textward.text.edits import Edit

_SLOTS = 4
_WORD_VARIANCE = 1.0
_EDIT_VARIANCE = 1.0
_LEVEL_VARIANCE = 4.0
_NOISE_VARIANCE = 0.5
_DRIFT = 0.02  # effects change as the search moves, so certainty wears off by this share a round
_RETIRE_BELOW = -0.05


class Beliefs:
    """A text flips if a level, plus each edited word's effect, plus each replacement's own, passes zero.

    A word holds a few replacements at a time. Those that do badly give their place to the next of its supply.
    """

    def __init__(self, supplies: Sequence[Iterator[Edit]], random: np.random.Generator) -> None:
        self._supplies = supplies
        self._random = random
        self._edits = [[next(supply) for _ in range(_SLOTS)] for supply in supplies]
        self._rows = {edits[0][:2]: row for row, edits in enumerate(self._edits)}
        # Column 0 is the word's effect. The last row holds the level.
        self._prior = np.full((len(supplies) + 1, _SLOTS + 1), _EDIT_VARIANCE)
        self._prior[:, 0] = _WORD_VARIANCE
        self._prior[-1] = _LEVEL_VARIANCE
        self._means, self._variances = np.zeros_like(self._prior), self._prior.copy()
        self._means[-1, 0] = -1.0

    def cover(self, size: int, count: int) -> list[Edits]:
        """Sets of edits that reach every word before any gets a second turn, for when nothing is known yet."""
        rows = np.resize(self._random.permutation(len(self._edits)), (count, size))
        slots = self._random.integers(_SLOTS, size=count).tolist()
        return [
            tuple(self._edits[row][slot] for row in sorted(own)) for own, slot in zip(rows.tolist(), slots, strict=True)
        ]

    def draw(self, sizes: Sequence[int]) -> list[Edits]:
        """For each size, the best set of edits under one guess at the effects (Thompson sampling)."""
        means, deviations = self._means[:-1], np.sqrt(self._variances[:-1])
        guesses = means + deviations * self._random.standard_normal((len(sizes), *means.shape))
        slots = guesses[:, :, 1:].argmax(axis=2).tolist()
        orders = np.argsort(-guesses[:, :, 0] - guesses[:, :, 1:].max(axis=2), axis=1)
        return [
            tuple(self._edits[row][chosen[row]] for row in sorted(order[:size].tolist()))
            for size, order, chosen in zip(sizes, orders, slots, strict=True)
        ]

    def learn(self, texts: Sequence[Edits], flipped: NDArray[np.bool_]) -> None:
        means, variances, width = self._means.reshape(-1), self._variances.reshape(-1), _SLOTS + 1
        for edits, flip in zip(texts, flipped.tolist(), strict=True):
            cells = [len(means) - width]
            for edit in edits:
                row = self._rows[edit[:2]]
                cells.append(row * width)
                if edit in self._edits[row]:
                    cells.append(row * width + 1 + self._edits[row].index(edit))
            index = np.array(cells)
            own, sign = variances[index], 1 if flip else -1
            deviation = math.sqrt(_NOISE_VARIANCE + own.sum())
            expected = max(-6.0, sign * means[index].sum() / deviation)
            surprise = math.exp(-(expected**2) / 2) / math.sqrt(math.pi / 2) / math.erfc(-expected / math.sqrt(2))
            means[index] += own * (sign * surprise / deviation)
            variances[index] = own - own * own * (surprise * (surprise + expected) / deviation**2)
        self._variances += _DRIFT * (self._prior - self._variances)
        self._retire()

    def forget_level(self) -> None:
        self._variances[-1] = _LEVEL_VARIANCE

    def ranking(self) -> list[int]:
        """The words, most effective first."""
        order: list[int] = np.argsort(-self._means[:-1, 0], kind="stable").tolist()
        return order

    def _retire(self) -> None:
        own = self._means[:-1, 1:]
        worst = own.argmin(axis=1)
        for row in np.flatnonzero(own.min(axis=1) < _RETIRE_BELOW).tolist():
            if (edit := next(self._supplies[row])) not in self._edits[row]:
                self._edits[row][worst[row]] = edit
                self._means[row, 1 + worst[row]], self._variances[row, 1 + worst[row]] = 0, _EDIT_VARIANCE
