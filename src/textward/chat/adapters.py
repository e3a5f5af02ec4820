"""Which of a chat model's weights are trained, and putting what was learnt back into an ordinary model."""

import warnings
from typing import Any

import peft
import torch
from torch import Tensor

from textward.errors import InputError
from textward.text.display import printable

_SHORT = 384  # tokens
_LOW_BITS = 1 << 16  # those of a float32 that a bfloat16 lacks


class Adapted:
    """With a rank, LoRA on every linear layer of the body; with none, every weight, in float32."""

    def __init__(self, model: Any, rank: int, recompute: bool | None = None) -> None:
        self._model, self._dtype, self._wrapper = model, model.dtype, None
        if rank:
            config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
            with warnings.catch_warnings(action="ignore"):  # that it has adapted itself to the model
                try:
                    self._wrapper = peft.get_peft_model(model, config)
                except ValueError as error:
                    cause = printable(str(error), 200)
                    raise InputError(f"LoRA cannot train this model. Try --set lora_rank=0. ({cause})") from None
        else:
            model.float().requires_grad_()
        wanted = model.device.type != "cpu" if recompute is None else recompute
        self._recomputes = wanted and model.supports_gradient_checkpointing
        if self._recomputes:
            model.activation_checkpointing_enable({"use_reentrant": False})
        self.weights = [each for each in model.parameters() if each.requires_grad]
        self._attention = model.config._attn_implementation

    def suit(self, longest: int) -> None:
        """On a processor the fused attention's backward pass is a fifth of a step, and short texts don't need it."""
        if self._model.device.type == "cpu" and longest <= _SHORT:
            self._model.set_attn_implementation("eager")

    @torch.no_grad()
    def finish(self) -> None:
        """A layer at a time, so that it takes little more memory."""
        self._model.set_attn_implementation(self._attention)
        if self._recomputes:
            self._model.activation_checkpointing_disable()
        if self._wrapper is None:
            self._narrow(self._model)
        else:
            layers: list[Any] = [each for each in self._model.modules() if isinstance(each, peft.tuners.lora.LoraLayer)]
            for layer in layers:
                layer.float().merge()
                self._narrow(layer.get_base_layer())
            self._wrapper.unload()
        self._model.requires_grad_(False).eval()

    def _narrow(self, module: Any) -> None:
        if self._dtype == torch.bfloat16:
            for weights in module.parameters():
                weights.data = rounded_at_random(weights.data)


def rounded_at_random(values: Tensor) -> Tensor:
    """To bfloat16, right on average. Most learnt changes are under half its step, so the nearest would undo them."""
    bits = values.float().view(torch.int32)
    return ((bits + torch.randint_like(bits, _LOW_BITS)) & -_LOW_BITS).view(torch.float32).bfloat16()
