"""The word LSTM, unrolled so that the rules can reach its two tanh functions."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from textward.saliency.methods import Method
from textward.saliency.network import Back, Batch, Network, Trace
from textward.saliency.rules import Dense, activate


class _Cell(NamedTuple):
    gates: Tensor
    """Input, forget and output."""
    gated: tuple[Tensor, Tensor, Tensor]
    """What each gate lets through."""
    untanh_signal: Back
    untanh_memory: Back


class Lstm(Network):
    """The stem is the first layer's product with the token vectors."""

    most_tokens = 8192

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        super().__init__(model)
        self._decide, self._width = model.classifier, model.config.hidden_size
        first, *others = ([_gates_first(part) for part in layer] for layer in model.lstm.all_weights)
        self._stem = Dense(first[0], first[2] + first[3], dtype)
        self._layers = [Dense(first[1], None, dtype)]
        self._layers += [Dense(torch.cat([own, below], 1), one + two, dtype) for below, own, one, two in others]

    def stem(self, batch: Batch, vectors: Tensor) -> Tensor:
        return self._stem.forward(vectors).float()

    def unstem(self, batch: Batch, gradient: Tensor) -> Tensor:
        return self._stem.back(gradient).float()

    def trace(self, batch: Batch, states: Tensor, reference: Tensor | None = None) -> Trace:
        # Time runs first. Texts rise in length, so those still going at any step are the last ones.
        order = batch.positions.argsort(stable=True)
        owners, counts = batch.owners[order], batch.positions.bincount().tolist()
        steps, cells = list(states.index_select(0, order).split(counts)), []
        for depth in range(len(self._layers)):
            steps, layer_cells = self._forward(depth, steps)
            cells.append(layer_cells)
        lengths = batch.lengths[:, None]
        means = states.new_zeros(len(lengths), self._width).index_add_(0, owners, torch.cat(steps)) / lengths

        def back(gradient: Tensor, method: Method) -> Tensor:
            shared = gradient @ self._decide.weight / lengths
            steps = [shared[-count:] for count in counts]
            for depth in reversed(range(len(cells))):
                steps = self._backward(depth, steps, cells[depth], method)
            return torch.cat(steps).index_select(0, order.argsort())

        return Trace(functional.linear(means, self._decide.weight, self._decide.bias), back)

    def _forward(self, depth: int, steps: list[Tensor]) -> tuple[list[Tensor], list[_Cell]]:
        layer, width = self._layers[depth], self._width
        state = memory = steps[0].new_zeros(len(steps[0]), width)
        states, cells = [], []
        for below in steps:
            state, old = state[-len(below) :], memory[-len(below) :]
            sums = layer.forward(torch.cat([state, below], 1)).float() if depth else below.add_(layer.forward(state))
            gates = sums[:, : 3 * width].sigmoid_()
            take, keep, show = gates.chunk(3, dim=1)
            signal, untanh_signal = activate(torch.tanh, sums[:, 3 * width :].contiguous())
            memory = (keep * old).addcmul_(take, signal)
            shown, untanh_memory = activate(torch.tanh, memory)
            state = show * shown
            states.append(state)
            cells.append(_Cell(gates, (signal, old, shown), untanh_signal, untanh_memory))
        return states, cells

    def _backward(self, depth: int, steps: list[Tensor], cells: list[_Cell], method: Method) -> list[Tensor]:
        layer, width, results = self._layers[depth], self._width, []
        later_state = later_memory = steps[-1].new_zeros(len(steps[-1]), width)
        for above, cell in zip(reversed(steps), reversed(cells), strict=True):
            take, keep, show = cell.gates.chunk(3, dim=1)
            state = _add_to_last(above.clone(), later_state)
            memory = _add_to_last(cell.untanh_memory(state * show, method), later_memory)
            sums = state.new_empty(len(state), 4 * width)
            gates = sums[:, : 3 * width]
            if method == "relevance":  # the gates count as constants, so that all of it follows the signal
                gates.zero_()
            else:
                for gate, outer, gated in zip(gates.chunk(3, dim=1), (memory, memory, state), cell.gated, strict=True):
                    torch.mul(outer, gated, out=gate)
                torch.ops.aten.sigmoid_backward.grad_input(gates, cell.gates, grad_input=gates)
            sums[:, 3 * width :] = cell.untanh_signal(memory * take, method)
            inputs = layer.back(sums).float()
            later_state, later_memory = inputs[:, :width], memory.mul_(keep)
            results.append(inputs[:, width:] if depth else sums)
        return results[::-1]


def _gates_first(parameter: Tensor) -> Tensor:
    take, keep, signal, show = parameter.chunk(4)
    return torch.cat([take, keep, show, signal])


def _add_to_last(rows: Tensor, last: Tensor) -> Tensor:
    rows[-len(last) :].add_(last)
    return rows
