"""The word CNN forwards and backwards. Its convolutions are the stem, so steps along a path cost only the pooling."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from textward.models.packed import runs_of
from textward.saliency.methods import Method
from textward.saliency.network import Batch, Network, Trace
from textward.saliency.rules import activate, product


class Cnn(Network):
    most_tokens = 1024

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        super().__init__(model)
        self._decide, self._widths = model.classifier, list(model.config.widths)
        layers = model.convolutions
        self._forward = [product(layer.weight.mT.flatten(1), layer.bias, dtype) for layer in layers]
        self.at_rest = torch.cat([layer.bias for layer in layers])
        self._back = [product(layer.weight.permute(1, 2, 0).flatten(1), None, dtype) for layer in layers]

    def stem(self, batch: Batch, vectors: Tensor) -> Tensor:
        layers = zip(self._forward, self._widths, strict=True)
        return torch.cat([layer(_windows(batch, vectors, width, 1)) for layer, width in layers], dim=1).float()

    def unstem(self, batch: Batch, gradient: Tensor) -> Tensor:
        layers = zip(self._back, self._widths, gradient.chunk(len(self._widths), dim=1), strict=True)
        first, *others = (layer(_windows(batch, part, width, -1)).float() for layer, width, part in layers)
        return sum(others, first)

    def trace(self, batch: Batch, states: Tensor, reference: Tensor | None = None) -> Trace:
        # Pooling with channels last is several times quicker than `max`.
        runs = [run[:, None].permute(0, 3, 1, 2) for run in runs_of(states, batch.shapes)]
        places = [functional.max_pool2d(run, (1, run.shape[3]), return_indices=True)[1].flatten(1) for run in runs]
        winners = torch.cat(places) + batch.starts[:, None]
        at_rest = None if reference is None else reference.gather(0, winners)
        features, unrelu = activate(torch.relu, states.gather(0, winners), at_rest)

        def back(gradient: Tensor, method: Method) -> Tensor:
            return torch.zeros_like(states).scatter_(0, winners, unrelu(gradient @ self._decide.weight, method))

        return Trace(functional.linear(features, self._decide.weight, self._decide.bias), back)


def _windows(batch: Batch, rows: Tensor, width: int, direction: int) -> Tensor:
    """Each row joined to those after it, or before it, with zeros beyond its own text."""
    offsets = direction * torch.arange(width, device=batch.device)
    positions = batch.positions[:, None] + offsets
    inside = (positions >= 0) & (positions < batch.lengths[batch.owners, None])
    index = torch.where(inside, positions + batch.starts[batch.owners, None], len(rows))
    return functional.pad(rows, (0, 0, 0, 1)).index_select(0, index.flatten()).view(len(rows), -1)
