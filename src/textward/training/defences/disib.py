"""DisIB (Xu et al. 2025): a noisy robust code r predicts the label, a second code n explains the rest of the
input given the label, and the two are made independent."""

import copy
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from textward.training.batches import Batch
from textward.training.defences.independence import Discriminator
from textward.training.defences.noise import NoisyHead, identity
from textward.training.defences.second_line import Reconstructor, SecondLine, masked_mean
from textward.training.parts import Setup, Step


class DisibHead(NoisyHead):
    """However many passes a batch gets, the second encoder runs once."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        settings, size = self.settings, self.decoder.in_features
        self._two_lines = settings.second_line != "off" and (settings.reconstructor or settings.discriminator)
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
        sigmas = self.sigma, settings.sigma_n / settings.code_gain
        self._line = SecondLine(settings, sigmas, self.reconstructor, self.discriminator)

    def begin(self, batch: Batch) -> None:
        if self._two_lines:
            self._line.begin()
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
        noises = self._line.noises(means, self.strength)
        first = self.decoded(means[0], means[0] + noises[0], batch.labels)
        target = masked_mean(self.setup.backbone.words(batch.inputs["input_ids"]), batch.mask)
        second = self._line.step(means, noises, batch.labels, target, self.strength)
        return Step(first.losses | second.losses, first.readings | second.readings)

    def parameter_groups(self, learning_rate: float) -> list[tuple[Iterable[nn.Parameter], float]]:
        rates = {"reconstructor": self.settings.auxiliary_learning_rate}
        parts = ((name, part) for name, part in self.named_children() if part is not self.discriminator)
        return [(part.parameters(), rates.get(name, learning_rate)) for name, part in parts]
