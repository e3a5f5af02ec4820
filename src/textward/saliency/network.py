"""What the saliency methods need of a model: one forward pass that can be run backwards under several rules."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from textward.models.packed import Shapes
from textward.models.tokens import Tokens
from textward.saliency.methods import Method

Back = Callable[[Tensor, Method], Tensor]
"""From the gradient at a step's output to that at its input, by a method's rule. Leaves its argument as it is."""


class Batch:
    """Texts by rising length. Tensors hold a row for each of their tokens, with no padding.

    Rows run text by text or, `by_time`, position by position.
    """

    def __init__(self, texts: Sequence[Tokens], device: torch.device, by_time: bool = False) -> None:
        self.texts = texts
        self.device = device
        self.sizes = [len(text.ids) for text in texts]
        self.shapes: Shapes = [(len(list(run)), size) for size, run in groupby(self.sizes)]
        self.lengths = torch.tensor(self.sizes, device=device)
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.owners = torch.repeat_interleave(self.lengths)
        self.positions = torch.arange(len(self.owners), device=device) - self.starts[self.owners]
        self.by_time = by_time
        if by_time:
            self.positions, order = self.positions.sort(stable=True)
            self.owners = self.owners[order]

    @cached_property
    def ids(self) -> Tensor:
        ids = np.fromiter(chain.from_iterable(text.ids for text in self.texts), np.int64)
        return torch.from_numpy(ids).to(self.device)


class Trace(NamedTuple):
    logits: Tensor
    back: Back


class Network(ABC):
    """A model cut in two. The stem is affine in the token vectors, so a path of inputs needs only its two ends."""

    most_tokens = 512
    """In one batch on a processor."""
    by_time = False
    """Whether `trace` also takes rows in that order, and is quicker for it."""
    at_rest: Tensor | None = None
    """The stem's output for zero vectors, if that is the same at every position."""

    def __init__(self, model: Any) -> None:
        self.table: Tensor = model.get_input_embeddings().weight.detach()

    def stem(self, batch: Batch, vectors: Tensor) -> Tensor:
        return vectors

    def unstem(self, batch: Batch, gradient: Tensor) -> Tensor:
        """From the gradient at the stem's output to that at the token vectors."""
        return gradient

    def shares(self, batch: Batch, gradient: Tensor, vectors: Tensor, states: Tensor) -> Tensor:
        """Gradient x input for each token, from the gradient at the stem's output. `vectors` add `states` to that."""
        return (self.unstem(batch, gradient) * vectors).sum(dim=1)

    @abstractmethod
    def trace(self, batch: Batch, states: Tensor, reference: Tensor | None = None) -> Trace:
        """The rest of the model. `reference` is the stem's output without the text, which relevance may need."""
