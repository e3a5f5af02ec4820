"""Editing a batch's texts as their gradient suggests.

Each edit but an added mark is checked against the standard limits. How many words change is ward's own `share`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from textward.attacks.edit_space import some_typing_errors
from textward.attacks.limits import named_limits
from textward.attacks.subject import Subject
from textward.models.gradients import SwapEstimates
from textward.models.slopes import Slopes, Swaps
from textward.models.transformer import TransformerClassifier
from textward.text.edits import Edit, apply_edits
from textward.text.lexicon import load_lexicon
from textward.training.batches import Batch
from textward.training.defences.rivals import Rivals

_MOST_WORDS = 64  # of a longer text, those with the steepest gradient
_CHECKS_FOR_AN_EDIT = 30

_Offered = Mapping[int, Sequence[str]]


class Swapper:
    def __init__(self, classifier: TransformerClassifier, rivals: Rivals | None, unguarded: float) -> None:
        """A share of the texts is `unguarded`: they get typing errors as typed, as all do without `rivals`."""
        self._encoder, self._rivals, self._unguarded = classifier.encoder, rivals, unguarded
        self._estimates = SwapEstimates(classifier.model, classifier.encoder)
        self._limits = named_limits("standard", load_lexicon())

    def __call__(self, batch: Batch, vectors: Tensor, share: float) -> dict[str, Tensor]:
        """The batch's inputs with a `share` of the words edited. `vectors` are its tokens', and hold their gradient."""
        assert vectors.grad is not None
        self._estimates.read_table()
        random = np.random.default_rng(int(torch.randint(2**31, ())))
        real = batch.inputs["attention_mask"].bool().cpu()
        values, gradient = (each.detach().float().nan_to_num(0, 0, 0).cpu() for each in (vectors, vectors.grad))
        texts = []
        for row, (fields, places) in enumerate(zip(batch.texts, self._encoder.located(batch.texts)[1], strict=True)):
            read = tuple(text[: places[places[:, 0] == field, 2].max(initial=0)] for field, text in enumerate(fields))
            seed, tokens = int(random.integers(2**31)), real[row].nonzero()[:, 0]
            subject = Subject(read, self._limits, visible=tuple(map(len, read)), score=0, budget=0, seed=seed)
            estimate = partial(self._slopes, subject, places, values[row, tokens], gradient[row, tokens])
            rivals = None if random.random() < self._unguarded else self._rivals
            count = math.floor(share * _words_read(subject, places) + random.random())  # so short texts get their share
            texts.append(apply_edits(read, _best_edits(subject, estimate, rivals, count)))
        return self._encoder.padded(self._encoder.encode(texts), vectors.device)

    def _slopes(
        self, subject: Subject, places: NDArray[np.intp], vectors: Tensor, gradient: Tensor, offered: _Offered
    ) -> Slopes:
        spans = [subject.words[position][:3] for position in offered]
        return self._estimates(
            Swaps(subject.fields, 0, False, spans, list(offered.values())), places, vectors, gradient
        )


def _words_read(subject: Subject, places: NDArray[np.intp]) -> int:
    """A tokenizer that truncates on the left leaves out a long text's first words."""
    starts = [places[places[:, 0] == field, 1].min(initial=len(text)) for field, text in enumerate(subject.fields)]
    return sum(word.end > int(starts[word.field]) for word in subject.words)


def _best_edits(
    subject: Subject, estimate: Callable[[_Offered], Slopes], rivals: Rivals | None, count: int
) -> list[Edit]:
    """The limits and the proofreader are asked only about the most promising."""
    positions = subject.editable
    if not (count and positions):
        return []
    if len(positions) > (most := max(_MOST_WORDS, count)):
        steepness = estimate(dict.fromkeys(positions, ())).importance
        positions = sorted(positions[index] for index in np.argsort(-steepness, kind="stable")[:most])
    offered = {
        position: rivals.of(subject.words[position].text) if rivals else some_typing_errors(subject, position)
        for position in positions
    }
    gains = np.concatenate(estimate(offered).gains)
    moves = [(position, new) for position, news in offered.items() for new in news]
    chosen: dict[int, Edit] = {}
    checks = _CHECKS_FOR_AN_EDIT * count
    for index in np.argsort(-gains, kind="stable")[: int((gains > 0).sum())].tolist():
        position, new = moves[index]
        if position not in chosen:
            if rivals.lasts(subject, position, new) if rivals else subject.allowed(position, [new]):
                chosen[position] = subject.edit(position, new)
            if len(chosen) == count or not (checks := checks - 1):
                break
    return list(chosen.values())
