"""Matrix products in float32, 16 bits and 8 bits, with weights laid out once for the device."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from textward.models.devices import has_int8, has_onednn

Product = Callable[[Tensor], Tensor]

ROW_STEP = 32
"""oneDNN compiles and keeps a kernel for each shape, so row counts are rounded up to a multiple of this."""

_TYPICAL_ROWS = 1024
_HEADROOM = 1.2  # texts under attack reach a little beyond the calibration texts
_GELU_FLOOR = -0.17
_OUTLIER_SHARE = 96  # one neuron in this many stays in floating point
_LARGEST_PAIR = 160


def floating_product(weight: Tensor, bias: Tensor, dtype: torch.dtype, gelu: bool = False) -> Product:
    weight, bias = weight.to(dtype), bias.to(dtype)
    if not has_onednn(weight.device):
        activation = functional.gelu if gelu else torch.nn.Identity()
        return lambda rows: activation(functional.linear(rows.to(dtype), weight, bias))
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _TYPICAL_ROWS)
    after: tuple[Any, ...] = ("gelu", [], "none") if gelu else ("none", [], "")
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows.to(dtype), packed, bias, *after)


def floating_feed_forward(up: torch.nn.Linear, down: torch.nn.Linear, dtype: torch.dtype) -> Product:
    widen = floating_product(up.weight, up.bias, dtype, gelu=True)
    narrow = floating_product(down.weight, down.bias, dtype)
    return lambda rows: narrow(widen(rows))


class Int8Product:
    """A linear layer on bytes. Its scales are fixed by `seen` inputs, so a row's result never depends on its batch."""

    def __init__(self, weight: Tensor, bias: Tensor, seen: Tensor) -> None:
        low, high = seen.aminmax(dim=0)
        reach = ((high - low) * _HEADROOM).clamp(min=1e-6)
        # A few channels are far larger than the rest. Inputs and weights share that burden (SmoothQuant).
        balance = reach**0.75 / weight.norm(dim=0).clamp(min=1e-6) ** 0.25
        step = balance * (reach / balance).max() / 255
        self._scale = 1 / step
        self._shift = 128 - (low + high) / 2 / step  # casting rounds down, and the bias makes up for that
        self._product = _ByteProduct(weight * step, bias + weight @ seen.mean(dim=0), self.to_bytes(seen))

    def to_bytes(self, rows: Tensor) -> Tensor:
        return torch.addcmul(self._shift, rows, self._scale).clamp_(0, 255).to(torch.int16).to(torch.uint8)

    def __call__(self, rows: Tensor, gelu_step: float | None = None) -> Tensor:
        return self._product(self.to_bytes(rows), gelu_step)


class _ByteProduct:
    def __init__(self, weight: Tensor, mean_output: Tensor, seen: Tensor) -> None:
        self._steps = weight.abs().amax(dim=1).clamp(min=1e-12) / 127
        if not has_int8(weight.device):
            # There, neighbours' products are added in 16 bits, which hold this pair of weights times inputs up to 203.
            # Larger inputs are rare, and what they lose is less than coarser weights would.
            pairs = weight[:, : weight.shape[1] // 2 * 2]
            self._steps = self._steps.maximum((pairs[:, ::2] + pairs[:, 1::2]).abs().amax(dim=1) / _LARGEST_PAIR)
        rounded = (weight / self._steps[:, None]).round_()
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), [_TYPICAL_ROWS, weight.shape[1]])
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        # This bias makes the mean output exact, whatever the rounding did.
        self._bias = mean_output - self._steps * (rounded @ seen.mean(dim=0, dtype=torch.float32))

    def __call__(self, rows: Tensor, gelu_step: float | None = None) -> Tensor:
        """Float32 results or, given a step, their GELU as bytes."""
        if gelu_step is None:
            after: tuple[Any, ...] = (1.0, 0, torch.float32, "none", [], "")
        else:
            after = (gelu_step, _gelu_zero(gelu_step), None, "gelu", [], "none")
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, 0, self._packed, self._steps, self._zeros, self._bias, *after
        )
        return result


def int8_feed_forward(up: torch.nn.Linear, down: torch.nn.Linear, seen: Tensor) -> Product:
    """The wide middle stays in bytes on one scale, so its few huge neurons are computed apart, in float32."""
    middle = floating_product(up.weight, up.bias, torch.float32, gelu=True)(seen)
    peaks, order = middle.amax(dim=0).sort(descending=True, stable=True)
    count = max(1, len(order) // _OUTLIER_SHARE)
    huge, usual = order[:count], order[count:]
    step = (max(float(peaks[count]), 0.0) * _HEADROOM - _GELU_FLOOR) / 255
    widen = Int8Product(up.weight[usual], up.bias[usual], seen)
    mean_output = down.bias + down.weight[:, usual] @ middle.mean(dim=0)[usual]
    narrow = _ByteProduct(down.weight[:, usual] * step, mean_output, widen(seen, step))
    widen_huge = floating_product(up.weight[huge], up.bias[huge], torch.float32, gelu=True)
    narrow_huge = floating_product(down.weight[:, huge], torch.zeros_like(down.bias), torch.float32)
    return lambda rows: narrow(widen(rows, step)).add_(narrow_huge(widen_huge(rows)))


def _gelu_zero(step: float) -> int:
    return round(-_GELU_FLOOR / step)


def full_precision_kernels(device: torch.device) -> AbstractContextManager[object]:
    return _OneDnnLinear() if has_onednn(device) else nullcontext()


class _OneDnnLinear(TorchFunctionMode):
    """Runs a model's float32 linear layers through oneDNN, which on some processors is over twice as quick.

    GELU goes there by itself, and would fill the memory with a kernel for each shape of batch.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is functional.gelu and len(args) == 1:
            return _on_padded_rows(args[0], lambda rows: func(rows, **(kwargs or {})))
        if func is not functional.linear or kwargs or len(args) != 3 or args[0].dtype != torch.float32:
            return func(*args, **(kwargs or {}))
        inputs, weight, bias = args
        return _on_padded_rows(
            inputs, lambda rows: torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
        )


def _on_padded_rows(inputs: Tensor, product: Product) -> Tensor:
    rows = inputs.reshape(-1, inputs.shape[-1])
    return product(pad_rows(rows))[: len(rows)].view(*inputs.shape[:-1], -1)


def pad_rows(rows: Tensor) -> Tensor:
    missing = -len(rows) % ROW_STEP
    return functional.pad(rows, (0, 0, 0, missing)) if missing else rows
