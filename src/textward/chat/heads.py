"""What each method puts between a chat model's body and its head. None of it is in the saved model."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn import functional

from textward.chat.dialogues import Exchange
from textward.training.defences.independence import Discriminator
from textward.training.defences.second_line import Reconstructor, SecondLine, masked_mean
from textward.training.parts import Step

_SECOND_WIDTH, _SECOND_LAYERS, _SECOND_HEADS = 128, 2, 4
_TINY = 1e-6


class Plain(nn.Module):
    """States come in units of their own root mean square, so that one sigma suits every model and position."""

    def __init__(self, settings: Any, width: int, embedding_width: int) -> None:
        super().__init__()
        self.settings = settings

    def code(self, states: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """What the model's head reads in place of each state, and any loss terms for each."""
        return states, {}

    def on_prompts(self, pooled: Tensor, words: Tensor, batch: Exchange) -> Step:
        """From each prompt's mean state and the vectors of its tokens."""
        return Step({}, {})

    def trained(self) -> list[nn.Parameter]:
        return list(self.parameters())


class Bottleneck(Plain):
    """IB. The code's mean is the state itself, so the model predicts as before without this."""

    def __init__(self, settings: Any, width: int, embedding_width: int) -> None:
        super().__init__(settings, width, embedding_width)
        self.to_spread = nn.Linear(width, width)
        nn.init.zeros_(self.to_spread.weight)
        nn.init.constant_(self.to_spread.bias, settings.sigma_r + math.log(-math.expm1(-settings.sigma_r)))
        self.prior_mean, self.prior_log_spread = (nn.Parameter(torch.zeros(width)) for _ in range(2))

    def code(self, states: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        scaled = states / math.sqrt(states.shape[1])  # or one step would move the spreads of a wide model far
        code = Normal(states, functional.softplus(self.to_spread(scaled)) + _TINY, False)
        divergence = kl_divergence(code, Normal(self.prior_mean, self.prior_log_spread.exp(), False)).mean(dim=1)
        return code.rsample(), {"compression": self.settings.beta * divergence}


class Disentangled(Plain):
    """DisIB. The label that the second line is given is whether the prompt is an attack."""

    def __init__(self, settings: Any, width: int, embedding_width: int) -> None:
        super().__init__(settings, width, embedding_width)
        self.other_encoder = _SmallEncoder(embedding_width)
        self.reconstructor = Reconstructor(_SECOND_WIDTH, 2, embedding_width) if settings.reconstructor else None
        self.discriminator = Discriminator((width, _SECOND_WIDTH), settings) if settings.discriminator else None
        sigmas = settings.sigma_r, settings.sigma_n
        self._line = SecondLine(settings, sigmas, self.reconstructor, self.discriminator)

    def code(self, states: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        return states + self.settings.sigma_r * torch.randn_like(states), {}

    def on_prompts(self, pooled: Tensor, words: Tensor, batch: Exchange) -> Step:
        means = pooled, self.other_encoder(words, batch.in_prompt)
        self._line.begin()
        target = masked_mean(words, batch.in_prompt[..., None])
        return self._line.step(means, self._line.noises(means), batch.labels, target)

    def trained(self) -> list[nn.Parameter]:
        return [each for part in self.children() if part is not self.discriminator for each in part.parameters()]


class _SmallEncoder(nn.Module):
    """It needs no positions, since the mean of the embeddings that it must explain has none."""

    def __init__(self, embedding_width: int) -> None:
        super().__init__()
        self.narrowing = nn.Sequential(nn.Linear(embedding_width, _SECOND_WIDTH), nn.LayerNorm(_SECOND_WIDTH))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(_SECOND_WIDTH, _SECOND_HEADS, 2 * _SECOND_WIDTH, 0.0, batch_first=True)
            for _ in range(_SECOND_LAYERS)
        )
        self.projection = nn.Linear(_SECOND_WIDTH, _SECOND_WIDTH)

    def forward(self, words: Tensor, real: Tensor) -> Tensor:
        states = self.narrowing(words)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=~real)
        code: Tensor = self.projection(masked_mean(states, real[..., None]))
        return code


HEADS: dict[str, type[Plain]] = {"disib": Disentangled, "ib": Bottleneck, "plain": Plain}
