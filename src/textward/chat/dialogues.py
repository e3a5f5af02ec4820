"""Prompts with the replies that they are to get, as tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from textward.chat.model import Ids
from textward.training.batches import Batchable


class Dialogue(NamedTuple):
    prompt: Ids
    reply: Ids
    is_attack: bool


class Exchange(NamedTuple):
    """A padded batch. The masks are (dialogues, tokens)."""

    ids: Tensor
    in_prompt: Tensor
    foretells: Tensor
    """The positions whose next token is the reply's."""
    targets: Tensor
    """Those next tokens, one dialogue after another."""
    labels: Tensor


class Dialogues(Batchable):
    batches_sorted_together = 1  # attacks are longer than questions, so sorting would leave batches of one kind

    def __init__(self, dialogues: Sequence[Dialogue], device: torch.device) -> None:
        self._dialogues, self._device, self.given = dialogues, device, len(dialogues)
        self.labels = np.array([each.is_attack for each in dialogues], dtype=int)
        self.lengths = np.array([len(each.prompt) + len(each.reply) for each in dialogues], dtype=int)

    def batch(self, positions: Sequence[int]) -> Exchange:
        """The padding is on the right, where a causal model never reads it."""
        chosen = [self._dialogues[position] for position in positions]
        ids = pad_sequence([torch.tensor(each.prompt + each.reply[:-1]) for each in chosen], batch_first=True)
        places = torch.arange(ids.shape[1])
        starts, sizes = torch.tensor([(len(each.prompt), len(each.reply)) for each in chosen]).T[..., None]
        parts = (
            ids,
            places < starts,
            (places >= starts - 1) & (places < starts + sizes - 1),
            torch.tensor([token for each in chosen for token in each.reply]),
            torch.tensor(self.labels[list(positions)]),
        )
        return Exchange(*(part.to(self._device) for part in parts))
