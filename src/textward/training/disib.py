"""DisIB (Xu et al. 2025): a noisy robust code r predicts the label, a second code n explains the rest of the
input given the label, and the two are made independent."""

import copy
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.models.scores import Floats
from textward.training.backbone import Backbone
from textward.training.batches import Batch
from textward.training.head import Head, Step
from textward.training.independence import Discriminator, clustered
from textward.training.settings import DisibSettings

_LABEL_SIZE = 16
_HIDDEN = 1024


class DisibHead(Head):
    """Codes are held in units of `code_gain`: dividing the sigmas by it, and not multiplying the codes, keeps every
    layer at its usual scale. The projections start as the identity, so a trained model starts with its own answers."""

    def __init__(self, backbone: Backbone, decoder: nn.Linear, settings: DisibSettings) -> None:
        super().__init__(backbone, decoder, settings)
        size = decoder.in_features
        words = backbone.model.get_input_embeddings()
        self._settings = settings
        self._sigmas = settings.sigma_r / settings.code_gain, settings.sigma_n / settings.code_gain
        self._embed = words.forward  # not the module, which is the backbone's to train
        self.robust_projection = _identity(size)
        self.other_encoder = nn.Sequential(copy.deepcopy(backbone), _identity(size))
        self.reconstructor = Reconstructor(size, decoder.out_features, words.embedding_dim)
        least_squares = settings.discriminator_loss == "least_squares"
        self.discriminator = Discriminator((size, size), settings.auxiliary_learning_rate, least_squares)

    def forward(self, features: Tensor, batch: Batch) -> Step:
        other_mean = self.other_encoder(batch.inputs)
        with torch.autocast(features.device.type, enabled=False):  # little work is left, and it is delicate
            means = self.robust_projection(features), other_mean.float()
            noises = [sigma * torch.randn_like(mean) for mean, sigma in zip(means, self._sigmas, strict=True)]
            robust, other = means[0] + noises[0], means[1] + noises[1]
            logits = self.decoder(robust)
            error = (self.reconstructor(other, batch.labels) - self._mean_embedding(batch)).square().sum(dim=1).mean()
            losses = {
                "classification": functional.cross_entropy(logits, batch.labels),
                "reconstruction": self._settings.reconstruction_weight * error,
            }
            readings = {"noisy_accuracy": (logits.argmax(dim=1) == batch.labels).float().mean()}
            if len(batch.labels) > 1:
                order = torch.randperm(len(robust), device=robust.device)
                readings |= self._train_discriminator(means, noises, order)
                dependence = self.discriminator.dependence((robust, other), (robust, other[order]))
                losses["independence"] = self._settings.independence_weight * dependence
            if (separation := _class_separation(means[0].detach(), batch.labels)) is not None and self._sigmas[0]:
                readings["separation_in_sigmas"] = separation / self._sigmas[0]
        return Step(losses, readings)

    def parameter_groups(self, learning_rate: float) -> list[tuple[Iterable[nn.Parameter], float]]:
        with_backbone = nn.ModuleList([self.robust_projection, self.decoder, self.other_encoder])
        return [
            (with_backbone.parameters(), learning_rate),
            (self.reconstructor.parameters(), self._settings.auxiliary_learning_rate),
        ]

    def folded(self) -> nn.Linear:
        layer = super().folded()
        layer.weight.data = (self.decoder.weight @ self.robust_projection.weight).detach()
        return layer

    def noise(self) -> Floats | None:
        """The decoder is linear, so noise on the code is exactly Gaussian noise on the logits."""
        if self._settings.inference == "mean":
            return None
        directions, spreads, _ = np.linalg.svd(self.decoder.weight.detach().cpu().double().numpy())
        return np.asarray(self._sigmas[0] * directions * np.pad(spreads, (0, len(directions) - len(spreads))))

    def _train_discriminator(
        self, means: tuple[Tensor, Tensor], noises: list[Tensor], order: Tensor
    ) -> dict[str, Tensor]:
        joint = product = (means[0] + noises[0], means[1] + noises[1])
        readings = {}
        if self._settings.clustering != "off":
            radii = [self._settings.cluster_radius * sigma for sigma in self._sigmas]
            robust, readings["robust_cluster_size"] = clustered(means[0].detach(), radii[0])
            other, readings["other_cluster_size"] = clustered(means[1].detach(), radii[1])
            product = (robust + noises[0], other + noises[1])
            joint = product if self._settings.clustering == "both" else joint
        return readings | {"discriminator": self.discriminator.learn(joint, (product[0], product[1][order]))}

    @torch.no_grad()  # a target that could be trained would collapse
    def _mean_embedding(self, batch: Batch) -> Tensor:
        mask = batch.inputs["attention_mask"][..., None]
        total: Tensor = (self._embed(batch.inputs["input_ids"]) * mask).sum(dim=1)
        return total / mask.sum(dim=1).clamp(min=1)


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


def _identity(size: int) -> nn.Linear:
    layer = nn.Linear(size, size, bias=False)
    nn.init.eye_(layer.weight)
    return layer


def _class_separation(codes: Tensor, labels: Tensor) -> Tensor | None:
    """The mean distance between the centres of the batch's classes."""
    centres = torch.stack([codes[labels == label].mean(dim=0) for label in labels.unique()])
    return functional.pdist(centres).mean() if len(centres) > 1 else None
