"""Perturbations of a batch's word vectors, (texts, tokens, width), measured by each text's Frobenius norm."""

import torch
from torch import Tensor

from textward.training.parts import Perturbation, Setup

_TINY = 1e-30
_BERT_WORD_LENGTH = 1.4


class Ascent(Perturbation):
    """The papers' lengths suit BERT-base. Another model's word vectors may be a tenth or ten times as long."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        table, settings = setup.backbone.model.get_input_embeddings().weight.detach(), setup.settings
        self._scale = float(table.norm(dim=1).mean()) / _BERT_WORD_LENGTH
        self.radius: float = self._scale * settings.radius

    @property
    def step_size(self) -> float:
        return float(self.strength * self._scale * self.settings.step_size)

    @property
    def magnitude(self) -> float:
        return float(self.strength * self._scale * self.settings.magnitude)


def lengths(shift: Tensor) -> Tensor:
    norms: Tensor = torch.linalg.vector_norm(shift, dim=(1, 2), keepdim=True)
    return norms


def unit(direction: Tensor, dim: int | tuple[int, int] = (1, 2)) -> Tensor:
    """A confident model's gradients are so small that their squares would round to zero."""
    scaled = direction / direction.abs().amax(dim=dim, keepdim=True).clamp(min=_TINY)
    return torch.nn.functional.normalize(scaled, dim=dim)


def starting(draws: Tensor, mask: Tensor, magnitude: float) -> Tensor:
    """From draws between -1 and 1 to a perturbation no longer than `magnitude`."""
    return draws * mask * magnitude / (mask.sum(dim=1, keepdim=True).clamp(min=1) * draws.shape[2]).sqrt()


def shrinkage(shift: Tensor, radius: float) -> Tensor | float:
    """The factor that brings each text's perturbation into its ball. A radius of 0 is none."""
    return (radius / lengths(shift).clamp(min=_TINY)).clamp(max=1) if radius else 1.0
