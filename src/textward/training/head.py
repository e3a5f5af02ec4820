"""The part of a training method that sits on the backbone's features. On its own it is plain fine-tuning."""

import copy
from collections.abc import Iterable
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from textward.models.scores import Floats
from textward.training.backbone import Backbone
from textward.training.batches import Batch
from textward.training.settings import TrainingSettings


class Step(NamedTuple):
    losses: dict[str, Tensor]
    """Weighted terms, whose sum is minimised."""
    readings: dict[str, Tensor]
    """Figures that are only logged."""


class Head(nn.Module):
    def __init__(self, backbone: Backbone, decoder: nn.Linear, settings: TrainingSettings) -> None:
        """`decoder` is the layer that the backbone ended in, with all that it knew."""
        super().__init__()
        self.decoder = decoder

    def forward(self, features: Tensor, batch: Batch) -> Step:
        return Step({"classification": functional.cross_entropy(self.decoder(features), batch.labels)}, {})

    def parameter_groups(self, learning_rate: float) -> list[tuple[Iterable[nn.Parameter], float]]:
        """What the loop's optimiser trains besides the backbone, and how fast."""
        return [(self.parameters(), learning_rate)]

    def folded(self) -> nn.Linear:
        """The one layer from features to logits that predicts as this head does, without noise."""
        return copy.deepcopy(self.decoder)

    def noise(self) -> Floats | None:
        """For a model that is to stay random: the matrix that turns standard normal draws into its logits' noise."""
        return None
