"""A code with Gaussian noise of a fixed size in front of a linear decoder: DisIB without its second line."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.models.scores import Floats
from textward.training.batches import Batch
from textward.training.parts import Head, Setup, Step


class NoisyHead(Head):
    """Codes are held in units of `code_gain`: dividing the sigmas by it, and not multiplying the codes, keeps every
    layer at its usual scale. The projection starts as the identity, so a trained model starts with its own answers."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.sigma = self.settings.sigma_r / self.settings.code_gain
        self.robust_projection = identity(self.decoder.in_features)

    def forward(self, features: Tensor, batch: Batch) -> Step:
        mean = self.robust_projection(features)
        return self.decoded(mean, mean + self.strength * self.sigma * torch.randn_like(mean), batch.labels)

    def decoded(self, mean: Tensor, code: Tensor, labels: Tensor) -> Step:
        logits = self.decoder(code)
        readings = {"noisy_accuracy": (logits.argmax(dim=1) == labels).float().mean()}
        if (separation := _class_separation(mean.detach(), labels)) is not None and self.sigma:
            readings["separation_in_sigmas"] = separation / self.sigma
        return Step({"classification": functional.cross_entropy(logits, labels)}, readings)

    def projection(self) -> Tensor:
        return self.robust_projection.weight

    def noise(self) -> Floats | None:
        return logit_noise(self.sigma * self.decoder.weight) if self.settings.inference == "sample" else None


def logit_noise(weights: Tensor) -> Floats:
    """A square matrix whose product with standard normal draws is distributed as that of `weights` is."""
    directions, spreads, _ = np.linalg.svd(weights.detach().cpu().double().numpy())
    return np.asarray(directions * np.pad(spreads, (0, len(directions) - len(spreads))))


def identity(size: int) -> nn.Linear:
    layer = nn.Linear(size, size, bias=False)
    nn.init.eye_(layer.weight)
    return layer


def _class_separation(codes: Tensor, labels: Tensor) -> Tensor | None:
    """The mean distance between the centres of the batch's classes."""
    centres = torch.stack([codes[labels == label].mean(dim=0) for label in labels.unique()])
    return functional.pdist(centres).mean() if len(centres) > 1 else None
