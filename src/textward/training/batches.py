"""Training batches: texts of about one length, in a new order every epoch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from textward.models.tokens import Encoder, length_batches
from textward.text.edits import Fields

_BATCHES_SORTED_TOGETHER = 32  # more would leave less padding, but the same texts would keep meeting
_MOST_TOKENS = 4096  # bounds the memory of a step on long texts


class Batch(NamedTuple):
    inputs: dict[str, Tensor]
    labels: Tensor


class Rows:
    """Tokenised texts with their classes."""

    def __init__(self, inputs: Sequence[Fields], labels: Sequence[int], encoder: Encoder, device: torch.device) -> None:
        self.labels = np.array(labels)
        self._tokens = encoder.encode(inputs)
        self._lengths = np.array([len(tokens.ids) for tokens in self._tokens])
        self._encoder = encoder
        self._device = device

    def batch(self, positions: Sequence[int]) -> Batch:
        inputs = self._encoder.padded([self._tokens[position] for position in positions], self._device)
        return Batch(inputs, torch.tensor(self.labels[list(positions)], device=self._device))

    def by_length(self) -> list[list[int]]:
        return list(length_batches(self._lengths.tolist(), _MOST_TOKENS, padding=0.2))

    def shuffled(self, size: int, random: np.random.Generator) -> list[list[int]]:
        order, together = random.permutation(len(self.labels)), size * _BATCHES_SORTED_TOGETHER
        batches = []
        for pool in np.split(order, range(together, len(order), together)):
            for group in length_batches(self._lengths[pool].tolist(), _MOST_TOKENS, padding=1, most_texts=size):
                batches.append(pool[group].tolist())
        return [batches[index] for index in random.permutation(len(batches))]
