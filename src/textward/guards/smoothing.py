"""RanMASK (Zeng et al. 2023): votes over copies of a text with most, or some, of its words masked."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from textward.errors import InputError
from textward.guards.pieces import PIECE
from textward.guards.view import View
from textward.models.scores import Floats, Scores
from textward.text.edits import Fields

FIRST_VOTES = 8
"""What an attack steers by."""

_CHARACTERS_AT_ONCE = 1_000_000


class Certificate(NamedTuple):
    """Edits that split, join, add or drop words are not covered."""

    label: str
    words: int | None
    """So many words may become anything and this guard still answers `label`. A proof, with no sampling error."""
    ideal_words: int | None
    """The paper's bound, for a vote over all possible masks. None if even the label is uncertain there."""


class _Ballots(NamedTuple):
    decisions: NDArray[np.intp]
    probabilities: Floats
    error: str | None


class Smoother(BaseModel):
    """The masks depend on the seed and the count of words alone, so a text always gets the same answer."""

    mask_rate: float = Field(gt=0, lt=1)
    votes: int = Field(ge=1)
    seed: int
    mask_with: Literal["unknown", "nothing"] = "unknown"

    def __call__(self, view: View, inputs: Sequence[Fields]) -> tuple[Scores, Floats]:
        """The shares of the vote, and what `glance` gives. The mean probability counts as one vote, and breaks ties."""
        shares = np.zeros((2, len(inputs), len(view.model.classes)))
        errors: dict[int, str] = {}
        for row, ballots in enumerate(self._ballots(view, inputs, self.votes, self.seed)):
            tally = np.bincount(ballots.decisions, minlength=shares.shape[2])
            shares[0, row] = (tally + ballots.probabilities.mean(axis=0) * (1 - 1e-9)) / (self.votes + 1)
            shares[1, row] = ballots.probabilities[:FIRST_VOTES].mean(axis=0)
            errors |= {row: ballots.error} if ballots.error else {}
        return Scores(shares[0], "probabilities", errors), shares[1]

    def glance(self, view: View, inputs: Sequence[Fields]) -> Scores:
        """The mean probabilities of the first few votes."""
        everyone = list(self._ballots(view, inputs, min(self.votes, FIRST_VOTES), self.seed))
        errors = {row: ballots.error for row, ballots in enumerate(everyone) if ballots.error}
        return Scores(np.array([ballots.probabilities.mean(axis=0) for ballots in everyone]), "probabilities", errors)

    def certify(self, view: View, fields: Fields, samples: int, alpha: float) -> Certificate:
        from scipy.stats import beta  # it takes a second to import

        [own] = self._ballots(view, [fields], self.votes, self.seed)
        [fresh] = self._ballots(view, [fields], samples, self.seed + 1)
        if error := own.error or fresh.error:
            raise InputError(f"The model failed on a masked text: {error}")
        tally = np.bincount(own.decisions, minlength=len(view.model.classes)) + own.probabilities.mean(axis=0)
        label, count = int(tally.argmax()), sum(len(PIECE.findall(text)) for text in fields)
        agreeing = int((fresh.decisions == label).sum())
        lowest = float(beta.ppf(alpha, agreeing, samples - agreeing + 1)) if agreeing else 0.0  # Clopper-Pearson
        kept = np.array(list(self._masks(count, self.votes, self.seed))).reshape(self.votes, count)
        ideal = ideal_radius(lowest, count, self._kept_words(count))
        return Certificate(view.model.classes[label], proven_radius(own.decisions, kept, label), ideal)

    def _kept_words(self, words: int) -> int:
        return min(words, max(1, round(words * (1 - self.mask_rate))))

    def _masks(self, words: int, votes: int, seed: int) -> Iterator[NDArray[np.bool_]]:
        random = np.random.RandomState([seed % 2**32, words])  # unlike Generator's, its draws never change
        return (random.permutation(words) < self._kept_words(words) for _ in range(votes))

    def _copies(self, fields: Fields, token: str, votes: int, seed: int) -> Iterator[Fields]:
        parts = list(map(PIECE.split, fields))
        for mask in self._masks(sum(len(pieces) // 2 for pieces in parts), votes, seed):
            kept, masked = iter(mask.tolist()), [pieces.copy() for pieces in parts]
            for pieces in masked:
                pieces[1::2] = [word if next(kept) else token for word in pieces[1::2]]
            yield tuple(map("".join, masked))

    def _ballots(self, view: View, inputs: Sequence[Fields], votes: int, seed: int) -> Iterator[_Ballots]:
        # Not the mask token, which sways a model that wasn't fine-tuned with it.
        token = view.model.special_tokens().unknown if self.mask_with == "unknown" else ""
        copies = (copy for fields in inputs for copy in self._copies(fields, token, votes, seed))
        step = max(1, _CHARACTERS_AT_ONCE // max(1, *(sum(map(len, fields)) for fields in inputs)))
        waiting: list[Scores] = []
        while batch := list(islice(copies, step)):
            scores = Scores.joined([*waiting, view.score(batch)])
            whole = len(scores.values) // votes * votes
            for own in (scores[start : start + votes] for start in range(0, whole, votes)):
                yield _Ballots(view.model.rule.decide(own), own.probabilities(), next(iter(own.errors.values()), None))
            waiting = [scores[whole : len(scores.values)]]


def ideal_radius(lowest_share: float, words: int, kept: int) -> int | None:
    """The most changed words for which the share of masks that keep none of them still holds a majority."""
    radius = None
    for changed in range(words + 1):
        if lowest_share - (1 - math.comb(words - changed, kept) / math.comb(words, kept)) <= 0.5:
            break
        radius = changed
    return radius


def proven_radius(decisions: NDArray[np.intp], kept: NDArray[np.bool_], label: int) -> int:
    """Changing a word can move only the votes whose masks keep it. Each rival must stay behind even if all go to it."""
    radius = int(kept.shape[1])
    for rival in {*decisions.tolist(), -1} - {label}:  # -1 stands for the classes that have no vote
        swing = np.where(decisions == label, 2, np.where(decisions == rival, 0, 1))
        lead = (decisions == label).sum() - (decisions == rival).sum()
        radius = min(radius, int((np.cumsum(np.sort(swing @ kept)[::-1]) < lead).sum()))
    return radius
