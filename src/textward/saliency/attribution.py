"""The four methods on one batch, as a signed score for each token."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textward.models.tokens import length_batches
from textward.saliency.alignment import Aligned
from textward.saliency.methods import Method, Score
from textward.saliency.network import Batch, Network, Trace

_ACCELERATOR_TOKENS = 16384
_SMALLEST_SCALE = 1e-25  # however sure the model is, its maps stay within float32's range
_LIFT = 2.0**40  # keeps such small gradients clear of subnormal numbers, which are slow


def most_tokens(network: Network) -> int:
    return network.most_tokens if network.table.device.type == "cpu" else _ACCELERATOR_TOKENS


def slope(logits: Tensor, classes: Tensor, score: Score) -> tuple[Tensor, Tensor]:
    """A score's gradient at the logits, as a direction and a scale.

    A probability's is p(1 - p) times that of the log-odds, which doesn't vanish however sure the model is.
    """
    own = functional.one_hot(classes, logits.shape[1])
    others = logits.masked_fill(own.bool(), -torch.inf)
    if score == "margin":
        return (own - functional.one_hot(others.argmax(dim=1), logits.shape[1])).float(), torch.ones_like(logits[:, 0])
    odds = logits.gather(1, classes[:, None])[:, 0] - others.logsumexp(dim=1)
    return own - others.softmax(dim=1), (odds.sigmoid() * (-odds).sigmoid()).clamp(min=_SMALLEST_SCALE)


class Attribution:
    """Texts must come by rising length. `classes` has a row for each text, and results a row for each token."""

    def __init__(self, network: Network, texts: Sequence[Aligned], score: Score) -> None:
        self._network, self._score = network, score
        self.batch = batch = Batch([text.tokens for text in texts], network.table.device)
        own = torch.from_numpy(np.concatenate([text.own for text in texts])).to(batch.device)
        self.vectors = network.table.index_select(0, batch.ids)
        self.vectors[batch.starts[[text.blank for text in texts]]] = 0
        self._moving = self.vectors * own[:, None]
        self._states = network.stem(batch, self.vectors)
        if network.at_rest is not None and own.all():
            self._reference = network.at_rest.expand_as(self._states)
        else:
            self._reference = network.stem(batch, self.vectors - self._moving)
        self._path = self._states - self._reference

    def trace(self) -> Trace:
        return self._network.trace(self.batch, self._states, self._reference)

    def propagated(self, trace: Trace, classes: Tensor, method: Method, literal_mean: bool = False) -> Tensor:
        columns = []
        for column in classes.T:
            direction, scale = slope(trace.logits, column, self._score)
            gradient = trace.back(direction, method)
            if method == "relevance":
                scores = self._shares(gradient)
            else:
                gradient = self._network.unstem(self.batch, gradient)
                scores = gradient.mean(dim=1) if literal_mean else gradient.norm(dim=1)
            columns.append(scores * scale[self.batch.owners])
        return torch.stack(columns, dim=1)

    def integrated(self, classes: Tensor, steps: int) -> Tensor:
        """By the midpoint rule. A text's steps are neighbours, as they are of one length."""
        totals = self._states.new_zeros(classes.shape[1], *self._states.shape)
        sizes = [size for size in self.batch.sizes for _ in range(steps)]
        for points in length_batches(sizes, most_tokens(self._network), 1.0):
            self._integrate(points, classes, steps, totals)
        return torch.stack(list(map(self._shares, totals)), dim=1) / (steps * _LIFT)

    def _shares(self, gradient: Tensor) -> Tensor:
        return self._network.shares(self.batch, gradient, self._moving, self._path)

    def _integrate(self, points: list[int], classes: Tensor, steps: int, totals: Tensor) -> None:
        batch = Batch([self.batch.texts[point // steps] for point in points], self.batch.device, self._network.by_time)
        numbers = torch.tensor(points, device=batch.device)
        texts, progress = numbers // steps, (numbers % steps + 0.5) / steps
        rows = self.batch.starts[texts][batch.owners] + batch.positions
        states = self._reference.index_select(0, rows)
        states.addcmul_(self._path.index_select(0, rows), progress[batch.owners, None])
        trace = self._network.trace(batch, states)
        for total, column in zip(totals, classes[texts].T, strict=True):
            direction, scale = slope(trace.logits, column, self._score)
            total.index_add_(0, rows, trace.back(direction * (scale[:, None] * _LIFT), "integrated"))
