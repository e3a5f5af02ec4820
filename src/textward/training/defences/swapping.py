"""Editing a batch's texts as their gradient suggests, within the standard limits."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from textward.attacks.edit_space import some_typing_errors
from textward.attacks.limits import named_limits
from textward.attacks.subject import Subject
from textward.models.gradients import SwapEstimates
from textward.models.slopes import Slopes, Swaps
from textward.models.transformer import TransformerClassifier
from textward.text.edits import Edit, Fields, apply_edits, moved_spans
from textward.text.lexicon import load_lexicon
from textward.training.defences.rivals import Rivals

_MOST_WORDS = 64  # of a longer text, those with the steepest gradient
_CHECKS_FOR_AN_EDIT = 30

_Estimate = Callable[[Mapping[int, Sequence[str]]], Slopes]


@dataclass
class Draft:
    """One text, with the edits that it has been given so far."""

    subject: Subject
    """As far as the model reads it."""
    rivals: Rivals | None
    """Without them, it gets typing errors as they are typed."""
    owed: float
    """The part of an edit that is carried over, so that short texts get their share too."""
    edits: dict[int, Edit] = field(default_factory=dict)

    @property
    def fields(self) -> Fields:
        return apply_edits(self.subject.fields, self.edits.values())


class Swapper:
    def __init__(self, classifier: TransformerClassifier, rivals: Rivals | None, unguarded: float) -> None:
        self._encoder, self._rivals, self._unguarded = classifier.encoder, rivals, unguarded
        self._estimates = SwapEstimates(classifier.model, classifier.encoder)
        self._limits = named_limits("standard", load_lexicon())

    def drafts(self, texts: Sequence[Fields], random: np.random.Generator) -> list[Draft]:
        """At the start of a step."""
        self._estimates.read_table()
        drafts = []
        for fields, places in zip(texts, self._encoder.located(texts)[1], strict=True):
            read = tuple(text[: places[places[:, 0] == field, 2].max(initial=0)] for field, text in enumerate(fields))
            seed, visible = int(random.integers(2**31)), tuple(map(len, read))
            subject = Subject(read, self._limits, visible=visible, score=0, budget=0, seed=seed)
            drafts.append(Draft(subject, None if random.random() < self._unguarded else self._rivals, random.random()))
        return drafts

    def edited(
        self, drafts: Sequence[Draft], inputs: dict[str, Tensor], vectors: Tensor, share: float
    ) -> dict[str, Tensor]:
        """Edits a further `share` of each draft's words. `vectors` are those of `inputs`, and hold their gradient."""
        assert vectors.grad is not None
        real = inputs["attention_mask"].bool().cpu()
        values, gradient = (each.detach().float().nan_to_num(0, 0, 0).cpu() for each in (vectors, vectors.grad))
        _, places = self._encoder.located([draft.fields for draft in drafts])
        for row, (draft, own) in enumerate(zip(drafts, places, strict=True)):
            tokens = real[row].nonzero()[: len(own), 0]
            estimate = partial(self._slopes, draft, own[: len(tokens)], values[row, tokens], gradient[row, tokens])
            _add_edits(draft, estimate, share)
        return self._encoder.padded(self._encoder.encode([draft.fields for draft in drafts]), vectors.device)

    def _slopes(
        self,
        draft: Draft,
        places: NDArray[np.intp],
        vectors: Tensor,
        gradient: Tensor,
        offered: Mapping[int, Sequence[str]],
    ) -> Slopes:
        spans = moved_spans([draft.subject.words[position][:3] for position in offered], sorted(draft.edits.values()))
        return self._estimates(Swaps(draft.fields, 0, False, spans, list(offered.values())), places, vectors, gradient)


def _add_edits(draft: Draft, estimate: _Estimate, share: float) -> None:
    """The limits and the proofreader are asked only about the most promising."""
    subject, rivals = draft.subject, draft.rivals
    draft.owed += share * len(subject.words)
    count, positions = (
        math.floor(draft.owed),
        [position for position in subject.editable if position not in draft.edits],
    )
    draft.owed -= count
    if not (count and positions):
        return
    if len(positions) > (most := max(_MOST_WORDS, count)):
        steepness = estimate(dict.fromkeys(positions, ())).importance
        positions = sorted(positions[index] for index in np.argsort(-steepness, kind="stable")[:most])
    offered = {
        position: rivals.of(subject.words[position].text) if rivals else some_typing_errors(subject, position)
        for position in positions
    }
    gains = np.concatenate(estimate(offered).gains)
    moves = [(position, new) for position, news in offered.items() for new in news]
    wanted, checks = len(draft.edits) + count, _CHECKS_FOR_AN_EDIT * count
    for index in np.argsort(-gains, kind="stable")[: int((gains > 0).sum())].tolist():
        position, new = moves[index]
        if position not in draft.edits:
            if rivals.lasts(subject, position, new) if rivals else subject.allowed(position, [new]):
                draft.edits[position] = subject.edit(position, new)
            if len(draft.edits) == wanted or not (checks := checks - 1):
                return
