"""The CNN and LSTM for texts that are nearly alike: what they share is computed once."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from textward.models.kernels import ROW_STEP, Product, floating_product
from textward.models.networks import CnnForSequenceClassification
from textward.models.tokens import Tokens

_CACHED_TOKENS = 2048  # the sums of this many windows stay in the cache


def quick_network(model: Any) -> Callable[[Sequence[Tokens]], Tensor]:
    return QuickCnn(model) if isinstance(model, CnnForSequenceClassification) else QuickLstm(model)


class QuickCnn:
    """Each distinct token is multiplied by each column of the filters once. A window is a sum of those products."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._columns = [_product(layer.weight.permute(2, 0, 1).flatten(0, 1)) for layer in model.convolutions]
        self._bias = torch.cat([layer.bias for layer in model.convolutions])

    def __call__(self, batch: Sequence[Tokens]) -> Tensor:
        widths = self._model.config.widths
        vectors, grid, lengths = _distinct_tokens(self._model, batch, max(widths) - 1)
        rows = torch.from_numpy(grid)
        peaks = torch.cat(
            [self._peaks(product(vectors), rows, n) for product, n in zip(self._columns, widths, strict=True)], dim=1
        )
        peaks[torch.from_numpy(lengths == 0)] = 0  # an empty text has one window, of zeros
        logits: Tensor = self._model.classifier((peaks + self._bias).relu())
        return logits

    @staticmethod
    def _peaks(products: Tensor, rows: Tensor, width: int) -> Tensor:
        table = products.view(len(products) * width, -1)
        table[0] = -torch.inf  # no window starts in the padding
        peaks = []
        for part in rows.split(max(1, _CACHED_TOKENS // rows.shape[1])):
            windows = (part * width).unfold(1, width, 1) + torch.arange(width)
            sums = functional.embedding_bag(windows.flatten(0, 1), table, mode="sum")
            peaks.append(sums.view(len(part), -1, table.shape[1]).amax(dim=1))
        return torch.cat(peaks)


class QuickLstm:
    """Texts share their states for as long as they begin alike, and each distinct token enters the gates once."""

    def __init__(self, model: Any) -> None:
        self._model = model
        (entering, recurrent, *biases), *upper = model.lstm.all_weights
        self._entering = _product(entering, torch.add(*biases))
        self._recurrent = _product(recurrent)
        self._upper = [_product(torch.cat(layer[:2], dim=1), torch.add(*layer[2:])) for layer in upper]

    def __call__(self, batch: Sequence[Tokens]) -> Tensor:
        vectors, grid, lengths = _distinct_tokens(self._model, batch, 0)
        entering, size = self._entering(vectors), self._model.config.hidden_size
        order = np.lexsort(grid.T[::-1])  # texts that begin alike become neighbours
        grid, lengths = grid[order], lengths[order]
        parted = np.ones(grid.shape, dtype=bool)
        parted[1:] = np.logical_or.accumulate(grid[1:] != grid[:-1], axis=1)
        parted[:, 1:] &= grid[:, 1:] > 0  # an empty text reads one vector of zeros
        beginnings, ends = np.cumsum(parted, axis=0) - 1, np.maximum(lengths, 1) - 1
        totals, total = torch.empty(len(batch), size), torch.zeros(1, size)
        states = [(total, total)] * (1 + len(self._upper))
        for step in range(grid.shape[1]):
            firsts = np.flatnonzero(parted[:, step])
            firsts = np.pad(firsts, (0, -len(firsts) % ROW_STEP), mode="edge")
            parents = torch.from_numpy(beginnings[firsts, step - 1] if step else np.zeros_like(firsts))
            states = self._advanced(states, parents, entering.index_select(0, torch.from_numpy(grid[firsts, step])))
            total = total.index_select(0, parents).add_(states[-1][0])
            if len(done := np.flatnonzero(ends == step)):
                totals[order[done]] = total[beginnings[done, step]] / (step + 1)
        logits: Tensor = self._model.classifier(totals)
        return logits

    def _advanced(
        self, states: list[tuple[Tensor, Tensor]], parents: Tensor, entering: Tensor
    ) -> list[tuple[Tensor, Tensor]]:
        (output, cell), *upper = [[part.index_select(0, parents) for part in state] for state in states]
        new = [_gated(entering.add_(self._recurrent(output)), cell)]
        for product, (output, cell) in zip(self._upper, upper, strict=True):
            new.append(_gated(product(torch.cat([new[-1][0], output], dim=1)), cell))
        return new


def _gated(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """A layer's output and cell. tanh(x) is 2 sigmoid(2x) - 1, which is quicker."""
    admit, keep, news, emit = gates.chunk(4, dim=1)
    news.mul_(2)
    gates.sigmoid_()
    cell.mul_(keep).addcmul_(admit, news, value=2).sub_(admit)
    return (2 * cell).sigmoid_().mul_(2).sub_(1).mul_(emit), cell


def _product(weight: Tensor, bias: Tensor | None = None) -> Product:
    return floating_product(weight, weight.new_zeros(len(weight)) if bias is None else bias, torch.float32)


def _distinct_tokens(
    model: Any, batch: Sequence[Tokens], margin: int
) -> tuple[Tensor, NDArray[np.intp], NDArray[np.intp]]:
    """Their vectors after a row of zeros, each text as rows of those, padded by `margin` or more, and the lengths."""
    lengths = np.array([len(text.ids) for text in batch])
    ids = np.fromiter(chain.from_iterable(text.ids for text in batch), np.intp, lengths.sum())
    present = np.zeros(model.config.vocab_size, dtype=bool)
    present[ids] = True
    grid = np.zeros((len(batch), max(1, int(lengths.max())) + margin), dtype=np.intp)
    grid[np.arange(grid.shape[1]) < lengths[:, None]] = np.cumsum(present)[ids]
    vectors = model.embeddings.weight.index_select(0, torch.from_numpy(np.flatnonzero(present)))
    return functional.pad(vectors, (0, 0, 1, -(len(vectors) + 1) % ROW_STEP)), grid, lengths
