"""The linear layer that turns a classifier's features into its logits."""

import copy
from typing import Any

import torch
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


def with_one_label(model: Any, classes: tuple[str, str], index: int) -> Any:
    """A two-class model that shares all other weights. Its softmax is the sigmoid of the output `index`."""
    old, name = last_layer(model), last_layer_name(model)
    single = copy.deepcopy(model, {id(weights): weights for weights in model.parameters()})
    layer = copy.deepcopy(old)
    for key, weights in old.named_parameters():
        half = weights.detach()[index] / 2
        setattr(layer, key, nn.Parameter(torch.stack([-half, half])))
    layer.out_features = single.num_labels = 2
    single.set_submodule(name, layer)
    single.config.id2label, single.config.problem_type = dict(enumerate(classes)), None
    single.config.label2id = {label: position for position, label in enumerate(classes)}
    return single
