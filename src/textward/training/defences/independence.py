"""Making two codes independent, against a discriminator that tries to tell which pairs belong together."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from textward.training.method_settings import IndependenceSettings

Pair = tuple[Tensor, Tensor]
"""A batch of each code, row by row."""

_WIDTH = 128
_SLOPE = 0.2


class Discriminator(nn.Module):
    """Its logit is high for two codes of one example (a joint pair) and low for codes of different ones."""

    def __init__(self, sizes: tuple[int, int], settings: IndependenceSettings) -> None:
        super().__init__()
        self.readers = nn.ModuleList(spectral_norm(nn.Linear(size, _WIDTH)) for size in sizes)
        self.judge = nn.Sequential(
            nn.LeakyReLU(_SLOPE),
            spectral_norm(nn.Linear(2 * _WIDTH, 2 * _WIDTH)),
            nn.LeakyReLU(_SLOPE),
            spectral_norm(nn.Linear(2 * _WIDTH, 1)),
        )
        self._least_squares = settings.discriminator_loss == "least_squares"
        self._optimiser = torch.optim.Adam(self.parameters(), settings.auxiliary_learning_rate, betas=(0.5, 0.999))

    def get_extra_state(self) -> Any:
        return self._optimiser.state_dict()

    def set_extra_state(self, state: Any) -> None:
        self._optimiser.load_state_dict(state)

    def forward(self, joint: Pair, product: Pair) -> Tensor:
        """The loss that the discriminator minimises. At chance it is 2 ln 2, or 2 in least squares."""
        both = (torch.cat(codes) for codes in zip(joint, product, strict=True))
        logits = self.judge(torch.cat([read(codes) for read, codes in zip(self.readers, both, strict=True)], dim=1))
        on_joint, on_product = logits.chunk(2)
        if self._least_squares:
            return ((on_joint - 1).square() + (on_product + 1).square()).mean()  # type: ignore[no-any-return]
        return (functional.softplus(-on_joint) + functional.softplus(on_product)).mean()

    def learn(self, joint: Pair, product: Pair) -> Tensor:
        """One step of its own, which sends no gradient to the codes."""
        loss: Tensor = self(*(tuple(codes.detach() for codes in pair) for pair in (joint, product)))
        loss.backward()
        self._optimiser.step()
        self._optimiser.zero_grad()
        return loss.detach()

    def dependence(self, joint: Pair, product: Pair) -> Tensor:
        """What the encoders minimise: the same loss negated, with the discriminator's weights held fixed."""
        with _frozen(self):
            loss: Tensor = self(joint, product)
        return -loss


def clustered(codes: Tensor, radius: float) -> tuple[Tensor, Tensor]:
    """Each code as the mean of those within `radius` (averaged over coordinates), and the clusters' mean size."""
    near = (torch.cdist(codes, codes, p=1) / codes.shape[1] <= radius).to(codes.dtype)
    sizes = near.sum(dim=1, keepdim=True)
    return near @ codes / sizes, sizes.mean()


@contextmanager
def _frozen(module: nn.Module) -> Iterator[None]:
    module.requires_grad_(False)
    try:
        yield
    finally:
        module.requires_grad_(True)
