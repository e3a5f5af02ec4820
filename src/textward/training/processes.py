"""Training in several processes, as started by `accelerate launch` or `torchrun`. Each takes a share of every batch."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from textward.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor


class Processes:
    """One process, on its own."""

    count, rank = 1, 0

    def share[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.rank :: self.count]

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Replaces each tensor by its sum over the processes."""

    def gathered[Item](self, items: list[Item]) -> list[Item]:
        return items


class _Accelerated(Processes):
    def __init__(self, device: str | None) -> None:
        import torch
        from accelerate import PartialState

        if device and ":" in str(device):
            raise InputError("Each of several processes takes its own GPU. Give --device without a number.")
        on_processor = device == "cpu" or not torch.accelerator.is_available()
        state = PartialState(cpu=on_processor)  # which also makes this process's GPU the current one
        self.count, self.rank = state.num_processes, state.process_index

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        import torch
        from accelerate.utils import reduce

        total = reduce(torch.cat([tensor.flatten() for tensor in tensors]), "sum")
        for tensor, summed in zip(tensors, total.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(summed.view_as(tensor))

    def gathered[Item](self, items: list[Item]) -> list[Item]:
        from accelerate.utils import gather_object

        return list(gather_object(items))


def launched_processes(device: str | None) -> Processes:
    return _Accelerated(device) if is_launched() else Processes()


def is_first_process() -> bool:
    """The one that saves and prints."""
    return not is_launched() or os.environ["RANK"] == "0"


def is_launched() -> bool:
    return os.environ.get("WORLD_SIZE", "1") != "1" and {"RANK", "LOCAL_RANK"} <= os.environ.keys()
