"""Interval arithmetic through the word CNN and LSTM: what their features can be, for any input within a box."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textward.models.networks import CnnForSequenceClassification

TokenSets = Sequence[Sequence[int]]
"""For each token of a text, the ids that it may have. The first is its own."""


class Box(NamedTuple):
    low: Tensor
    high: Tensor

    @classmethod
    def around(cls, centre: Tensor, radius: Tensor) -> Self:
        return cls(centre - radius, centre + radius)

    @property
    def centre(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> Tensor:
        return (self.high - self.low) / 2

    def through(self, function: Callable[[Tensor], Tensor]) -> Box:
        """Only for a function that never falls as an input rises."""
        return Box(function(self.low), function(self.high))

    def plus(self, other: Box) -> Box:
        return Box(self.low + other.low, self.high + other.high)

    def gated(self, gate: Box) -> Box:
        """The product with a factor that is never negative."""
        return Box(
            self.low * torch.where(self.low < 0, gate.high, gate.low),
            self.high * torch.where(self.high < 0, gate.low, gate.high),
        )


def word_boxes(embed: Callable[[Tensor], Tensor], texts: Sequence[TokenSets], device: Any) -> tuple[Tensor, Box]:
    """Each token's own vector, and the smallest box that holds all that it may be. Both are zero at padding."""
    width = max(1, *map(len, texts))
    sets = [ids for text in texts for ids in (*text, *[()] * (width - len(text)))]
    sizes = np.array(list(map(len, sets)))
    distinct, rows = np.unique(np.fromiter(chain.from_iterable(sets), np.int64), return_inverse=True)
    starts = sizes.cumsum() - sizes
    own_rows = np.where(sizes > 0, np.append(rows, 0)[starts], len(distinct))
    ids, members, offsets, own = (torch.from_numpy(each).to(device) for each in (distinct, rows, starts, own_rows))
    vectors = functional.pad(embed(ids), (0, 0, 0, 1))
    high, low = (functional.embedding_bag(members, side, offsets, mode="max") for side in (vectors, -vectors))
    shape = len(texts), width, -1
    return functional.embedding(own, vectors).view(shape), Box(-low.view(shape), high.view(shape))


def feature_box(model: Any, words: Box, lengths: Tensor) -> Box:
    """Bounds on `model.features(vectors, lengths)` for all vectors in `words`."""
    real = (torch.arange(words.low.shape[1], device=lengths.device) < lengths[:, None])[..., None]
    if isinstance(model, CnnForSequenceClassification):
        return _windows(model, words).through(lambda side: (side.relu() * real).max(dim=1).values)
    for weights in model.lstm.all_weights:
        words = _states(words, *weights)
    return words.through(lambda side: (side * real).sum(dim=1) / lengths[:, None])


def leads(features: Box, last: Any, over: Tensor) -> Tensor:
    """The most by which each class's logit can exceed that of the class `over`, as (texts, classes).

    Bounding the difference is tighter than bounding each logit, as what two classes share cancels.
    """
    logits: Tensor = last(features.centre)
    spread = (last.weight - last.weight[over, None]).abs() @ features.radius[..., None]
    lead: Tensor = logits - logits.gather(1, over[:, None]) + spread[..., 0]
    return lead


def _windows(model: Any, words: Box) -> Box:
    centre, radius = words.centre.mT, words.radius.mT
    centres, radii = [], []
    for layer, width in zip(model.convolutions, model.config.widths, strict=True):
        centres.append(layer(functional.pad(centre, (0, width - 1))))
        radii.append(functional.conv1d(functional.pad(radius, (0, width - 1)), layer.weight.abs()))
    return Box.around(torch.cat(centres, dim=1).mT, torch.cat(radii, dim=1).mT)


def _states(inputs: Box, entering: Tensor, recurrent: Tensor, bias: Tensor, other_bias: Tensor) -> Box:
    """One LSTM layer's outputs."""
    centres = functional.linear(inputs.centre, entering, bias + other_bias).unbind(1)
    radii = functional.linear(inputs.radius, entering.abs()).unbind(1)
    zeros, sizes = inputs.low.new_zeros(len(inputs.low), recurrent.shape[1]), recurrent.abs()
    output = cell = Box(zeros, zeros)
    outputs = []
    for centre, radius in zip(centres, radii, strict=True):
        gates = Box.around(centre.addmm(output.centre, recurrent.T), radius.addmm(output.radius, sizes.T))
        admit, keep, news, emit = map(Box, gates.low.chunk(4, dim=1), gates.high.chunk(4, dim=1), strict=True)
        added = news.through(torch.tanh).gated(admit.through(torch.sigmoid))
        cell = cell.gated(keep.through(torch.sigmoid)).plus(added)
        output = cell.through(torch.tanh).gated(emit.through(torch.sigmoid))
        outputs.append(output)
    return Box(*(torch.stack(side, dim=1) for side in zip(*outputs, strict=True)))
