"""Loading a language model that aids an attack."""

from typing import Any

import torch

from textward.errors import InputError
from textward.models.devices import find_device
from textward.models.hub import load_tokenizer, loading
from textward.text.display import listed, quoted


def load_aid(auto_class: Any, kind: str, name: str, device: str | None) -> tuple[Any, Any]:
    """The model in float32, and its tokenizer. One made for another task would answer with random weights."""
    with loading(name):
        model, report = auto_class.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    if absent := sorted(key for key in report["missing_keys"] if "pooler." not in key):
        raise InputError(f"{quoted(name, 300)} is no {kind}: it lacks the weights {listed(absent)}.")
    return model.eval().to(find_device(device)), load_tokenizer(name)
