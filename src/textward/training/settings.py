"""Training settings, as given with `--set KEY=VALUE`."""

import math
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from textward.options import Settable

_SMALL_DATA = 2000
_STEPS_FOR_A_NEW_HEAD = 300


class TrainingSettings(Settable):
    """A setting left at 0 or None is chosen to suit the model and the data."""

    epochs: int = Field(0, ge=1)
    batch_size: int = Field(0, ge=1)
    learning_rate: float = Field(0, gt=0)
    weight_decay: float = Field(0.01, ge=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    validation_share: float = Field(0.1, gt=0, lt=1)
    embeddings: Literal["trained", "frozen"] | None = None
    # What a new CNN or LSTM starts from. The result names it as its base model.
    vectors: Path | None = Field(None, exclude=True)
    encoder: str | Path | None = Field(None, exclude=True)

    def suited_to(self, *, rows: int, width: int, new_head: bool) -> Self:
        """Narrower models need larger steps; a model that is trained already gets fewer and smaller ones."""
        batch_size = self.batch_size or (16 if rows < _SMALL_DATA else 32)
        epochs = _epochs_from_new(rows, batch_size) if new_head else 3
        rate = min(2e-3, (4e-5 if new_head else 2e-5) * (768 / width) ** 1.5)
        return self._filled(
            epochs=epochs, learning_rate=float(f"{rate:.2g}"), batch_size=batch_size, embeddings="trained"
        )

    def suited_to_network(self, *, rows: int, new: bool) -> Self:
        """A CNN or LSTM needs far larger steps. Training its embeddings too took twice as long, for no gain."""
        batch_size = self.batch_size or (16 if rows < _SMALL_DATA else 64)
        epochs = _epochs_from_new(rows, batch_size) if new else 3
        return self._filled(
            epochs=epochs, learning_rate=2e-3 if new else 5e-4, batch_size=batch_size, embeddings="frozen"
        )

    def _filled(self, **defaults: float | str) -> Self:
        return self.model_copy(update={key: getattr(self, key) or value for key, value in defaults.items()})


def _epochs_from_new(rows: int, batch_size: int) -> int:
    return min(10, max(4, math.ceil(_STEPS_FOR_A_NEW_HEAD * batch_size / rows)))


class DisibSettings(TrainingSettings):
    sigma_r: float = Field(30, ge=0)
    sigma_n: float = Field(5, ge=0)
    code_gain: float = Field(3, gt=0)
    auxiliary_learning_rate: float = Field(1e-3, gt=0)
    reconstruction_weight: float = Field(1, ge=0)
    independence_weight: float = Field(1, ge=0)
    discriminator_loss: Literal["cross_entropy", "least_squares"] = "cross_entropy"
    clustering: Literal["shuffled", "both", "off"] = "shuffled"
    cluster_radius: float = Field(1, gt=0)
    """In units of each code's sigma."""
    inference: Literal["mean", "sample"] = "mean"
