"""Random numbers that depend on a seed alone, and leave the caller's as they were."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def reseeded(seed: int, device: torch.device) -> Iterator[None]:
    on_processor = device.type == "cpu"
    with torch.random.fork_rng([] if on_processor else [device], device_type=device.type):
        torch.default_generator.manual_seed(seed)
        if not on_processor:
            with torch.accelerator.device_index(device.index):
                torch.get_device_module(device).manual_seed(seed)
        yield
