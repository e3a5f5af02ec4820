"""Layers, each with its way back under every method's rule."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.models.kernels import ROW_STEP, Product, floating_product, pad_rows
from textward.saliency.methods import Method
from textward.saliency.network import Back

_aten = torch.ops.aten
_CLOSE = 1e-6  # nearer its reference than this, a secant is rounding error
_FEW_ROWS = ROW_STEP // 4


class Dense:
    """A linear layer, which every rule treats alike. Results are in `dtype`."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype = torch.float32) -> None:
        self.forward = product(weight, bias, dtype)
        self.back = product(weight.T, None, dtype)

    @classmethod
    def of(cls, layer: nn.Linear, dtype: torch.dtype = torch.float32) -> Dense:
        return cls(layer.weight, layer.bias, dtype)


def product(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Product:
    """Takes any number of rows."""
    weight = weight.detach()
    shift = weight.new_zeros(len(weight)) if bias is None else bias.detach()
    quick = floating_product(weight, shift, dtype)

    def multiply(rows: Tensor) -> Tensor:
        count = rows.shape[0]
        if count < _FEW_ROWS and dtype == weight.dtype:  # padding would be most of the work
            return functional.linear(rows, weight, shift)
        return quick(pad_rows(rows))[:count] if count % ROW_STEP else quick(rows)

    return multiply


def activate(
    function: Callable[[Tensor], Tensor], before: Tensor, reference: Tensor | None = None
) -> tuple[Tensor, Back]:
    """GELU, ReLU or tanh. Relevance takes the secant from `reference` (Rescale), or else from zero."""
    after = function(before)
    kept = before if function is functional.gelu else after
    slope: Callable[[Tensor, Tensor], Tensor] = _SLOPES[function]

    def back(gradient: Tensor, method: Method) -> Tensor:
        if method == "guided":
            return slope(gradient.clamp(min=0), kept).clamp_(min=0)
        if method != "relevance":
            return slope(gradient, kept)
        if reference is None:
            return (function(before) / before).nan_to_num_(_SLOPES_AT_ZERO[function]).mul_(gradient)
        run = before - reference
        secant = gradient * (function(before) - function(reference)) / run
        return torch.where(run.abs() < _CLOSE, slope(gradient, kept), secant)

    return after, back


_SLOPES: dict[object, Callable[[Tensor, Tensor], Tensor]] = {
    functional.gelu: _aten.gelu_backward,
    torch.tanh: _aten.tanh_backward,
    torch.relu: lambda gradient, after: _aten.threshold_backward(gradient, after, 0),
}
_SLOPES_AT_ZERO: dict[object, float] = {functional.gelu: 0.5, torch.tanh: 1.0, torch.relu: 0.0}


def normalise(layer: nn.Module, rows: Tensor) -> tuple[Tensor, Back]:
    """LayerNorm. Relevance holds the standard deviation constant."""
    assert isinstance(layer, nn.LayerNorm)
    shape = list(layer.normalized_shape)
    result, mean, inverse = torch.native_layer_norm(rows, shape, layer.weight, layer.bias, layer.eps)

    def back(gradient: Tensor, method: Method) -> Tensor:
        if method == "relevance":
            scaled = gradient * layer.weight
            return scaled.sub_(scaled.mean(dim=1, keepdim=True)).mul_(inverse)
        wanted = [True, False, False]
        inner: Tensor = _aten.native_layer_norm_backward(
            gradient, rows, shape, mean, inverse, layer.weight, None, wanted
        )[0]
        return inner

    return result, back


AttentionBack = Callable[[Tensor, Method], tuple[Tensor, Tensor, Tensor]]


def attend(query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, AttentionBack]:
    """On (batch, tokens, width), with queries already scaled. Relevance is halved at each product (AttnLRP)."""
    weights = torch.bmm(query, key.mT).softmax(dim=2)

    def back(gradient: Tensor, method: Method) -> tuple[Tensor, Tensor, Tensor]:
        if method == "relevance":
            gradient = gradient / 2
        scores = _aten._softmax_backward_data(torch.bmm(gradient, value.mT), weights, 2, weights.dtype)
        if method == "relevance":
            scores /= 2
        return torch.bmm(scores, key), torch.bmm(scores.mT, query), torch.bmm(weights.mT, gradient)

    return torch.bmm(weights, value), back


def chained(backs: list[Back]) -> Back:
    """The way back through steps that were taken in this order."""

    def back(gradient: Tensor, method: Method) -> Tensor:
        for step in reversed(backs):
            gradient = step(gradient, method)
        return gradient

    return back
