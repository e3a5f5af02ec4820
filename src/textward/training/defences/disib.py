"""DisIB (Xu et al. 2025): a noisy robust code r predicts the label, a second code n explains the rest of the
input given the label, and the two are made independent."""

import copy
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from textward.training.batches import Batch
from textward.training.defences.independence import Discriminator, Pair, clustered
from textward.training.defences.noise import NoisyHead, identity
from textward.training.parts import Setup, Step

_LABEL_SIZE = 16
_HIDDEN = 1024


class DisibHead(NoisyHead):
    """However many passes a batch gets, the second encoder runs once and the discriminator learns once."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        settings, size = self.settings, self.decoder.in_features
        self._two_lines = settings.second_line != "off" and (settings.reconstructor or settings.discriminator)
        self._sigmas = self.sigma, settings.sigma_n / settings.code_gain
        self.other_encoder = self.reconstructor = self.discriminator = None
        if not self._two_lines:
            return
        self.other_projection = identity(size)
        if settings.second_line == "own":
            self.other_encoder = copy.deepcopy(setup.backbone)
        if settings.reconstructor:
            width = setup.backbone.model.get_input_embeddings().embedding_dim
            self.reconstructor = Reconstructor(size, self.decoder.out_features, width)
        if settings.discriminator:
            self.discriminator = Discriminator((size, size), settings)

    def begin(self, batch: Batch) -> None:
        self._discriminator_readings: dict[str, Tensor] | None = None
        if self.other_encoder is not None:
            self._encoded = torch.empty(0)  # frees a pass that ran out of memory
            self._encoded = self.other_encoder(batch.inputs)
            self._other_features = self._encoded.detach().requires_grad_()

    def end(self) -> None:
        if self.other_encoder is not None and self._other_features.grad is not None:
            self._encoded.backward(self._other_features.grad)

    def forward(self, features: Tensor, batch: Batch) -> Step:
        if not self._two_lines:
            return super().forward(features, batch)
        other_features = features if self.other_encoder is None else self._other_features
        means = self.robust_projection(features), self.other_projection(other_features)
        noises = [
            self.strength * sigma * torch.randn_like(mean) for mean, sigma in zip(means, self._sigmas, strict=True)
        ]
        robust, other = means[0] + noises[0], means[1] + noises[1]
        losses, readings = self.decoded(means[0], robust, batch.labels)
        if self.reconstructor is not None:
            error = (self.reconstructor(other, batch.labels) - self._mean_embedding(batch)).square().sum(dim=1).mean()
            losses["reconstruction"] = self.settings.reconstruction_weight * error
        if self.discriminator is not None and len(robust) > 1:
            order = torch.randperm(len(robust), device=robust.device)
            if self._discriminator_readings is None:
                joint, product, sizes = self._pairs(means, noises)
                loss = self.discriminator.learn(joint, (product[0], product[1][order]))
                self._discriminator_readings = sizes | {"discriminator": loss}
            readings |= self._discriminator_readings
            dependence = self.discriminator.dependence((robust, other), (robust, other[order]))
            losses["independence"] = self.strength * self.settings.independence_weight * dependence
        return Step(losses, readings)

    def parameter_groups(self, learning_rate: float) -> list[tuple[Iterable[nn.Parameter], float]]:
        rates = {"reconstructor": self.settings.auxiliary_learning_rate}
        parts = ((name, part) for name, part in self.named_children() if part is not self.discriminator)
        return [(part.parameters(), rates.get(name, learning_rate)) for name, part in parts]

    def _pairs(self, means: Pair, noises: list[Tensor]) -> tuple[Pair, Pair, dict[str, Tensor]]:
        """What the discriminator learns from: the joint pairs, and those to be shuffled."""
        joint = means[0] + noises[0], means[1] + noises[1]
        if self.settings.clustering == "off":
            return joint, joint, {}
        (robust, robust_size), (other, other_size) = (
            clustered(mean.detach(), self.settings.cluster_radius * sigma)
            for mean, sigma in zip(means, self._sigmas, strict=True)
        )
        product = robust + noises[0], other + noises[1]
        sizes = {"robust_cluster_size": robust_size, "other_cluster_size": other_size}
        return product if self.settings.clustering == "both" else joint, product, sizes

    @torch.no_grad()  # a target that could be trained would collapse
    def _mean_embedding(self, batch: Batch) -> Tensor:
        total = (self.setup.backbone.words(batch.inputs["input_ids"]) * batch.mask).sum(dim=1)
        return total / batch.mask.sum(dim=1).clamp(min=1)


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
