"""The settings of interval bound propagation, whose schedule is unlike any other method's."""

import math
from typing import Literal, Self

from pydantic import Field

from textward.training.method_settings import RampedSettings

_RAMP = 2 / 3
_STEPS = 3000
_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 60


class IbpSettings(RampedSettings):
    kappa: float = Field(0.8, ge=0, le=1)
    """The worst case's share of the loss, at full strength."""
    vector_size: int = Field(50, ge=1, le=4096)
    """Of a new network's word vectors, after the learnt layer."""
    clip: float = Field(0.25, gt=0)
    embeddings: Literal["frozen"] | None = None

    def suited_to_network(self, *, rows: int, new: bool) -> Self:
        batch_size = self.batch_size or 32
        return self._filled(
            epochs=self._epochs(rows, batch_size, new), learning_rate=3e-3, batch_size=batch_size, embeddings="frozen"
        )

    def ramp_share(self, new_head: bool) -> float:
        """Rounded down to whole epochs, so that the last one at least is at full strength."""
        ramped = math.floor(round((_RAMP if self.ramp is None else self.ramp) * self.epochs, 9))
        return min(ramped, self.epochs - 1) / self.epochs

    def _epochs(self, rows: int, batch_size: int, new: bool) -> int:
        """The paper's 60 on small data, and fewer where they would take too many steps."""
        return min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, math.ceil(_STEPS * batch_size / rows)))
