"""DisIB's second line: a code n explains the input given the label, and is made independent of the robust code."""

import torch
from torch import Tensor, nn

from textward.training.defences.independence import Discriminator, Pair, clustered
from textward.training.method_settings import SecondLineSettings
from textward.training.parts import Step

_LABEL_SIZE = 16
_HIDDEN = 1024


class Reconstructor(nn.Module):
    """From the second code and the label to the mean of the input's word embeddings."""

    def __init__(self, code_size: int, classes: int, embedding_size: int) -> None:
        super().__init__()
        self.labels = nn.Embedding(classes, _LABEL_SIZE)
        self.layers = nn.Sequential(
            nn.Linear(code_size + _LABEL_SIZE, _HIDDEN),
            nn.LeakyReLU(0.2),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.LeakyReLU(0.2),
            nn.Linear(_HIDDEN, embedding_size),
        )

    def forward(self, code: Tensor, labels: Tensor) -> Tensor:
        estimate: Tensor = self.layers(torch.cat([code, self.labels(labels)], dim=1))
        return estimate


class SecondLine:
    """Its loss terms, whatever the encoders are. The head that holds it owns the two networks."""

    def __init__(
        self,
        settings: SecondLineSettings,
        sigmas: tuple[float, float],
        reconstructor: Reconstructor | None,
        discriminator: Discriminator | None,
    ) -> None:
        self._settings, self._sigmas = settings, sigmas
        self._reconstructor, self._discriminator = reconstructor, discriminator
        self.begin()

    def begin(self) -> None:
        """However many passes a batch gets, the discriminator learns once."""
        self._readings: dict[str, Tensor] = {}

    def noises(self, means: Pair, strength: float = 1) -> list[Tensor]:
        return [strength * sigma * torch.randn_like(mean) for mean, sigma in zip(means, self._sigmas, strict=True)]

    def step(self, means: Pair, noises: list[Tensor], labels: Tensor, target: Tensor, strength: float = 1) -> Step:
        """`target` is the mean of each input's word embeddings."""
        robust, other, losses = means[0] + noises[0], means[1] + noises[1], {}
        if self._reconstructor is not None:  # a target that could be trained would collapse
            error = (self._reconstructor(other, labels) - target.detach()).square().sum(dim=1).mean()
            losses["reconstruction"] = self._settings.reconstruction_weight * error
        if self._discriminator is not None and len(robust) > 1:
            order = torch.randperm(len(robust), device=robust.device)
            if not self._readings:
                joint, product, sizes = self._pairs(means, noises)
                loss = self._discriminator.learn(joint, (product[0], product[1][order]))
                self._readings = sizes | {"discriminator": loss}
            dependence = self._discriminator.dependence((robust, other), (robust, other[order]))
            losses["independence"] = strength * self._settings.independence_weight * dependence
        return Step(losses, self._readings)

    def _pairs(self, means: Pair, noises: list[Tensor]) -> tuple[Pair, Pair, dict[str, Tensor]]:
        """What the discriminator learns from: the joint pairs, and those to be shuffled."""
        joint = means[0] + noises[0], means[1] + noises[1]
        if self._settings.clustering == "off":
            return joint, joint, {}
        (robust, robust_size), (other, other_size) = (
            clustered(mean.detach(), self._settings.cluster_radius * sigma)
            for mean, sigma in zip(means, self._sigmas, strict=True)
        )
        product = robust + noises[0], other + noises[1]
        sizes = {"robust_cluster_size": robust_size, "other_cluster_size": other_size}
        return product if self._settings.clustering == "both" else joint, product, sizes


def masked_mean(vectors: Tensor, mask: Tensor) -> Tensor:
    """Over each text's tokens. The mask is (texts, tokens, 1)."""
    return (vectors * mask).sum(dim=1) / mask.sum(dim=1).clamp(min=1)
