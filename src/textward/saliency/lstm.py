"""The word LSTM, unrolled so that the rules can reach its two tanh functions.

tanh is slow, so it is computed as 2 sigmoid(2x) - 1: the signal's weights are doubled, and so is the memory.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from textward.saliency.methods import Method
from textward.saliency.network import Batch, Network, Trace
from textward.saliency.rules import Dense

_aten = torch.ops.aten
_MINUS_ONE = torch.tensor(-1.0)


class _Cell(NamedTuple):
    squashed: Tensor
    """The sigmoids of the input gate, the forget gate, the signal and the output gate."""
    parts: tuple[Tensor, ...]
    """Views of those four."""
    signal: Tensor
    old: Tensor
    memory: Tensor
    shown: Tensor
    sums: Tensor | None
    """Before the sigmoids. Only relevance needs them."""


class Lstm(Network):
    """The stem is the first layer's product with the token vectors."""

    most_tokens = 16384
    by_time = True

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        super().__init__(model)
        self._decide, self._width = model.classifier, model.config.hidden_size
        first, *others = ([_doubled_signal(part) for part in layer] for layer in model.lstm.all_weights)
        self.at_rest = first[2] + first[3]
        self._stem = Dense(first[0], self.at_rest, dtype)
        self._layers = [Dense(first[1], None, dtype)]
        self._layers += [Dense(torch.cat([own, below], 1), one + two, dtype) for below, own, one, two in others]

    def stem(self, batch: Batch, vectors: Tensor) -> Tensor:
        return self._stem.forward(vectors).float()

    def unstem(self, batch: Batch, gradient: Tensor) -> Tensor:
        return self._stem.back(gradient).float()

    def shares(self, batch: Batch, gradient: Tensor, vectors: Tensor, states: Tensor) -> Tensor:
        return (gradient * states).sum(dim=1)  # the same, as this stem doesn't mix tokens

    def trace(self, batch: Batch, states: Tensor, reference: Tensor | None = None) -> Trace:
        # Texts rise in length, so those still going at any step are the last ones.
        order, counts = batch.positions.argsort(stable=True), batch.positions.bincount().tolist()
        steps, cells = list((states if batch.by_time else states.index_select(0, order)).split(counts)), []
        for depth in range(len(self._layers)):
            steps, layer_cells = self._forward(depth, steps, reference is not None)
            cells.append(layer_cells)
        lengths, totals = batch.lengths[:, None], torch.zeros_like(steps[0])
        for step in steps:
            _last(totals, step.shape[0]).add_(step)

        def back(gradient: Tensor, method: Method) -> Tensor:
            shared = gradient @ self._decide.weight / lengths
            steps, result = [_last(shared, count) for count in counts], torch.empty_like(states)
            for depth in reversed(range(len(cells))):
                steps = self._backward(depth, steps, cells[depth], method, result.split(counts))
            return result if batch.by_time else result.index_select(0, order.argsort())

        return Trace(functional.linear(totals / lengths, self._decide.weight, self._decide.bias), back)

    def _forward(self, depth: int, steps: list[Tensor], keep_sums: bool) -> tuple[list[Tensor], list[_Cell]]:
        layer = self._layers[depth].forward
        state = memory = steps[0].new_zeros(len(steps[0]), self._width)
        states, cells = [], []
        for below in steps:
            state, old = _last(state, below.shape[0]), _last(memory, below.shape[0])
            sums = layer(torch.cat([state, below], 1)).float() if depth else layer(state).float().add_(below)
            squashed = sums.sigmoid() if keep_sums else sums.sigmoid_()
            take, keep, half, show = parts = squashed.chunk(4, dim=1)
            signal = torch.add(_MINUS_ONE, half, alpha=2)
            memory = (keep * old).addcmul_(take, signal, value=2)
            shown = torch.add(_MINUS_ONE, memory.sigmoid(), alpha=2)
            state = show * shown
            states.append(state)
            cells.append(_Cell(squashed, parts, signal, old, memory, shown, sums if keep_sums else None))
        return states, cells

    def _backward(
        self, depth: int, steps: list[Tensor], cells: list[_Cell], method: Method, outputs: tuple[Tensor, ...]
    ) -> list[Tensor]:
        """Gradients at the layer below. The first layer writes those at its sums into `outputs` instead."""
        layer, width, results = self._layers[depth].back, self._width, []
        later_state = later_memory = steps[-1].new_zeros(len(steps[-1]), width)
        scratch = torch.empty_like(outputs[0])  # stays in the cache
        for above, cell, output in zip(reversed(steps), reversed(cells), reversed(outputs), strict=True):
            sums = _last(scratch, above.shape[0]) if depth else output
            later_memory = _cell_back(cell, _plus_last(above, later_state), later_memory, method, sums)
            later_state = layer(sums).float()
            if depth:
                later_state, below = later_state.chunk(2, dim=1)
                results.append(below)
        return results[::-1]


def _cell_back(cell: _Cell, state: Tensor, later: Tensor, method: Method, sums: Tensor) -> Tensor:
    """Writes the gradient at the cell's sums into `sums`, and returns that at its old (undoubled) memory."""
    take, keep, _, show = cell.parts
    at_take, at_keep, at_signal, at_show = sums.chunk(4, dim=1)
    shown = state * show
    if method == "relevance":  # the gates count as constants, so that all of it follows the signal
        assert cell.sums is not None
        memory = _plus_last(shown.mul_(_secant(cell.memory / 2)), later)
        sums.zero_()
        torch.mul(memory * take, _secant(cell.sums.chunk(4, dim=1)[2] / 2) / 2, out=at_signal)
        return memory.mul_(keep)
    if method == "guided":
        shown.clamp_(min=0)
    memory = _plus_last(_aten.tanh_backward.default(shown, cell.shown), later)
    torch.mul(memory, cell.signal, out=at_take)
    torch.mul(memory, cell.old, out=at_keep).mul_(0.5)
    torch.mul(memory, take, out=at_signal).mul_(2)
    torch.mul(state, cell.shown, out=at_show)
    if method == "guided":
        at_signal.clamp_(min=0)
    _aten.sigmoid_backward.grad_input(sums, cell.squashed, grad_input=sums)
    return memory.mul_(keep)


def _secant(before: Tensor) -> Tensor:
    return (before.tanh() / before).nan_to_num_(1.0)


def _doubled_signal(parameter: Tensor) -> Tensor:
    take, keep, signal, show = parameter.chunk(4)
    return torch.cat([take, keep, 2 * signal, show])


def _last(rows: Tensor, count: int) -> Tensor:
    return rows if rows.shape[0] == count else rows[-count:]


def _plus_last(rows: Tensor, last: Tensor) -> Tensor:
    missing = rows.shape[0] - last.shape[0]
    return rows + (functional.pad(last, (0, 0, missing, 0)) if missing else last)
