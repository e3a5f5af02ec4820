"""A reconstruction of DTRL (Zhao et al. 2024), whose own code is not public: one code tells the class, another
tells whether the text was attacked, and the two are made independent."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.training.batches import Batch
from textward.training.defences.independence import Discriminator
from textward.training.defences.noise import identity
from textward.training.parts import Head, Setup, Step


class DtrlHead(Head):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        size = self.decoder.in_features
        self.robust_projection = identity(size)
        self.other_projection = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size))
        self.domain_decoder = nn.Linear(size, 2)
        self.discriminator = Discriminator((size, size), self.settings)

    def forward(self, features: Tensor, batch: Batch) -> Step:
        robust, other = self.robust_projection(features), self.other_projection(features)
        domains = self.domain_decoder(other)
        losses = {
            "classification": functional.cross_entropy(self.decoder(robust), batch.labels),
            "domain": self.settings.domain_weight * functional.cross_entropy(domains, batch.added.long()),
        }
        readings = {"domain_accuracy": (domains.argmax(dim=1) == batch.added).float().mean()}
        if len(robust) > 1:
            pairs = (robust, other), (robust, other[torch.randperm(len(other), device=other.device)])
            readings["discriminator"] = self.discriminator.learn(*pairs)
            losses["independence"] = self.settings.independence_weight * self.discriminator.dependence(*pairs)
        return Step(losses, readings)

    def parameter_groups(self, learning_rate: float) -> list[tuple[Iterable[nn.Parameter], float]]:
        return [(part.parameters(), learning_rate) for part in self.children() if part is not self.discriminator]

    def projection(self) -> Tensor:
        return self.robust_projection.weight
