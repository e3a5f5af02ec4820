"""Training batches: texts of about one length, in a new order every epoch."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from textward.models.tokens import Encoder, Tokens, length_batches
from textward.text.edits import Fields

_ENCODED_AT_ONCE = 4096

Labelled = tuple[Fields, int]


class Batch(NamedTuple):
    inputs: dict[str, Tensor]
    """A model's keyword arguments."""
    labels: Tensor
    texts: list[Fields]
    rows: list[int]
    """Where each text stands among the training rows."""
    added: Tensor
    """Whether a method added the text to them."""

    @property
    def mask(self) -> Tensor:
        """(texts, tokens, 1), which is 0 at padding."""
        return self.inputs["attention_mask"][..., None]


def class_repeats(counts: NDArray[np.intp], balance: float) -> NDArray[np.intp]:
    """How often an epoch has each class's rows. Once is too few for a short run ever to name a rare class."""
    return np.where(counts, np.floor((counts.max() / counts.clip(min=1)) ** balance + 1e-9), 1).astype(np.intp)


class Batchable:
    """Rows of which the loop knows only the classes and the lengths in tokens."""

    labels: NDArray[np.intp]
    lengths: NDArray[np.intp]
    given: int
    """How many are the user's. They come first."""
    batches_sorted_together = 32  # more would leave less padding, but the same texts would keep meeting

    def __len__(self) -> int:
        return len(self.labels)

    def plus(self, added: Sequence[Labelled]) -> Self:
        assert not added
        return self

    def pieces(self, positions: Sequence[int], most_tokens: int, padding: float = 1) -> list[list[int]]:
        """The rows in groups that each fit in memory."""
        groups = length_batches(self.lengths[list(positions)].tolist(), most_tokens, padding)
        return [[positions[index] for index in group] for group in groups]

    def shuffled(self, size: int, balance: float, random: np.random.Generator) -> list[list[int]]:
        repeats = class_repeats(np.bincount(self.labels[: self.given], minlength=self.labels.max() + 1), balance)
        order = random.permutation(np.repeat(np.arange(len(self)), repeats[self.labels]))
        together = size * self.batches_sorted_together
        batches = []
        for pool in np.split(order, range(together, len(order), together)):
            by_length = pool[np.argsort(self.lengths[pool], kind="stable")]
            batches += [group.tolist() for group in np.split(by_length, range(size, len(pool), size))]
        return [batches[index] for index in random.permutation(len(batches))]


class Rows(Batchable):
    """Tokenised texts with their classes."""

    def __init__(self, rows: Sequence[Labelled], encoder: Encoder, device: torch.device) -> None:
        self._encoder = encoder
        self._device = device
        self.given = len(rows)
        self.texts = [fields for fields, _ in rows]
        self._tokens = self._encoded(self.texts)
        self.labels = np.array([label for _, label in rows], dtype=int)
        self.lengths = np.array([tokens.shape[1] for tokens in self._tokens], dtype=int)

    def plus(self, added: Sequence[Labelled]) -> Self:
        more, both = Rows(added, self._encoder, self._device), copy.copy(self)
        both.texts, both._tokens = self.texts + more.texts, self._tokens + more._tokens
        both.labels, both.lengths = np.append(self.labels, more.labels), np.append(self.lengths, more.lengths)
        return both

    def batch(self, positions: Sequence[int]) -> Batch:
        rows = list(positions)
        lists = [self._tokens[row].tolist() for row in rows]
        inputs = self._encoder.padded([Tokens(ids, types[0] if types else None) for ids, *types in lists], self._device)
        labels, places = (torch.tensor(values, device=self._device) for values in (self.labels[rows], rows))
        return Batch(inputs, labels, [self.texts[row] for row in rows], rows, places >= self.given)

    def _encoded(self, texts: Sequence[Fields]) -> list[NDArray[np.int32]]:
        """Arrays take a ninth of the memory of Python's numbers."""
        return [
            np.array([ids] if types is None else [ids, types], dtype=np.int32)
            for start in range(0, len(texts), _ENCODED_AT_ONCE)
            for ids, types in self._encoder.encode(texts[start : start + _ENCODED_AT_ONCE])
        ]
