"""A BERT-style classifier in float32 that can be differentiated at its tokens, or disturbed between its layers.

As in `packed`, there is no padding and the last layer computes the first token only. But the weights are read where
they lie, so it costs nothing to build, and no hook is set on a model that other threads may be running.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.errors import InputError
from textward.models.devices import has_onednn
from textward.models.kernels import pad_rows
from textward.models.packed import Block, Shapes, anatomy, embed, runs_of
from textward.models.tokens import Tokens

Disturb = Callable[[int, Tensor], Tensor]
"""Takes a layer's number and output, and gives what goes on in its place."""


def split_embeddings(embeddings: nn.Module) -> tuple[nn.Module, nn.Module]:
    """The layer up to its norm, sharing its tables; and the norm."""
    sums = copy.copy(embeddings)
    sums._modules = embeddings._modules | {"LayerNorm": nn.Identity()}
    return sums, embeddings.get_submodule("LayerNorm")


class PlainPass:
    def __init__(self, model: Any) -> None:
        if (parts := anatomy(model)) is None:
            raise InputError(f"Masking needs the layers of a BERT-style model, not a {type(model).__name__}.")
        self.device: torch.device = model.device
        self._parts = parts
        self._sums, self._norm = split_embeddings(parts.embeddings)
        self._onednn = has_onednn(self.device)

    def logits(self, batch: Sequence[Tokens], disturb: Disturb) -> Tensor:
        with torch.no_grad():
            return self._forward(*embed(self._sums, batch, self.device), disturb)

    def margin_gradients(self, batch: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """The logits, and for every token the size of the gradient of the top class's lead at its vector.

        With two classes that ranks tokens as the loss's gradient does. Unlike that, it never vanishes in a sure model,
        and with more classes it ranks them alike at any temperature.
        """
        with torch.inference_mode(False), torch.autocast(self.device.type, enabled=False):
            with torch.no_grad():
                sums, shapes = embed(self._sums, batch, self.device)
            with torch.enable_grad():
                logits = self._forward(sums.requires_grad_(), shapes, lambda _, states: states)
                top, second = logits.topk(2).values.T
                [gradient] = torch.autograd.grad((top - second).sum(), sums)
        return logits.detach(), gradient.norm(dim=1)

    def _forward(self, sums: Tensor, shapes: Shapes, disturb: Disturb) -> Tensor:
        *inner, last = self._parts.blocks
        states = self._norm(pad_rows(sums))
        for number, block in enumerate(inner):
            states = disturb(number, self._finish(block, states, self._attend(block, states, shapes)))
        runs = runs_of(states, shapes)
        first = torch.cat([run[:, 0] for run in runs])
        attended = self._attend_first(last, first, runs)
        states = disturb(len(inner), self._finish(last, pad_rows(first), pad_rows(attended)))
        return self._parts.classify(states[: len(first)])

    def _finish(self, block: Block, states: Tensor, attended: Tensor) -> Tensor:
        states = block.attention_norm(states + self._linear(block.mix, attended))
        middle = functional.gelu(self._linear(block.up, states))
        output: Tensor = block.output_norm(states + self._linear(block.down, middle))
        return output

    def _attend(self, block: Block, states: Tensor, shapes: Shapes) -> Tensor:
        projections = (runs_of(self._linear(layer, states), shapes) for layer in (block.query, block.key, block.value))
        rows = []
        for runs in zip(*projections, strict=True):
            query, key, value = (run.unflatten(2, (self._parts.heads, -1)).transpose(1, 2) for run in runs)
            mixed = functional.scaled_dot_product_attention(query, key, value)
            rows.append(mixed.transpose(1, 2).flatten(2).flatten(0, 1))
        return pad_rows(torch.cat(rows))

    def _attend_first(self, block: Block, first: Tensor, runs: list[Tensor]) -> Tensor:
        """The key weights move onto the one query, and the value weights apply after the weighted sum."""
        by_head = (self._parts.heads, -1)
        keys, values = (layer.weight.detach().unflatten(0, by_head) for layer in (block.key, block.value))
        query = block.query(first).unflatten(1, by_head)
        probes = torch.einsum("thk,hkd->thd", query * query.shape[2] ** -0.5, keys).split([len(run) for run in runs])
        pooled = torch.cat([(probe @ run.mT).softmax(dim=2) @ run for probe, run in zip(probes, runs, strict=True)])
        return torch.einsum("thd,hkd->thk", pooled, values).flatten(1) + block.value.bias

    def _linear(self, layer: nn.Linear, rows: Tensor) -> Tensor:
        product: Callable[..., Tensor] = _OneDnnProduct.apply if self._onednn else functional.linear
        return product(rows, layer.weight.detach(), layer.bias.detach())


class _OneDnnProduct(torch.autograd.Function):
    """On some processors twice as quick as torch's own, both ways. The weights get no gradient."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Any:
        context.weight = weight
        return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        back = torch.ops.mkldnn._linear_pointwise(gradient.contiguous(), context.weight.T, None, "none", [], "")
        return back, None, None
