"""The linear layer that turns a classifier's features into its logits."""

from typing import Any

from torch import nn

from textward.errors import InputError


def last_layer_name(model: Any) -> str:
    name, layer = [(name, module) for name, module in model.named_modules() if isinstance(module, nn.Linear)][-1]
    if layer.out_features != model.config.num_labels:
        raise InputError(f"{type(model).__name__} cannot be trained or studied: it does not end in a linear layer.")
    return str(name)


def last_layer(model: Any) -> nn.Linear:
    layer: nn.Linear = model.get_submodule(last_layer_name(model))
    return layer
