"""The settings that every training method has, as given with `--set KEY=VALUE`."""

import math
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from textward.options import Settable, whole_number

_SMALL_DATA = 2000
_STEPS_FOR_A_NEW_HEAD = 300
_ENOUGH_ROWS = 200_000  # seen in all, after which another epoch adds little
_MOST_VALIDATION_ROWS = 5000


class LoopSettings(Settable):
    """A setting left at 0 or None is chosen to suit the model and the data."""

    epochs: int = Field(0, ge=1)
    batch_size: int = Field(0, ge=1)
    learning_rate: float = Field(0, gt=0)
    weight_decay: float = Field(0.01, ge=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    clip: float = Field(1, gt=0)
    balance: float = Field(0.5, ge=0, le=1)
    validation_share: float = Field(0, gt=0, lt=1)
    checkpoint_seconds: float = Field(120, ge=0, exclude=True)  # it changes no weight

    def with_epochs(self, epochs: int | None) -> Self:
        return self if epochs is None else self.model_copy(update={"epochs": whole_number("--epochs", epochs, least=1)})

    def _filled(self, **defaults: float | str) -> Self:
        return self.model_copy(update={key: getattr(self, key) or value for key, value in defaults.items()})


class TrainingSettings(LoopSettings):
    """Those of a classifier."""

    embeddings: Literal["trained", "frozen"] | None = None
    calibrate: bool = True
    keep_failed: bool = Field(False, exclude=True)  # it changes no weight
    # What a new CNN or LSTM starts from. The result names it as its base model.
    vectors: Path | None = Field(None, exclude=True)
    encoder: str | Path | None = Field(None, exclude=True)

    def with_validation_share(self, rows: int) -> Self:
        return self._filled(validation_share=min(0.1, _MOST_VALIDATION_ROWS / rows))

    def suited_to(self, *, rows: int, width: int, new_head: bool) -> Self:
        """Narrower models need larger steps; a model that is trained already gets fewer and smaller ones."""
        batch_size = self.batch_size or (16 if rows < _SMALL_DATA else 32)
        rate = min(2e-3, (4e-5 if new_head else 2e-5) * (768 / width) ** 1.5)
        return self._filled(
            epochs=self._epochs(rows, batch_size, new_head),
            learning_rate=float(f"{rate:.2g}"),
            batch_size=batch_size,
            embeddings="trained",
        )

    def suited_to_network(self, *, rows: int, new: bool) -> Self:
        """A CNN or LSTM needs far larger steps. Training its embeddings too took twice as long, for no gain."""
        batch_size = self.batch_size or (16 if rows < _SMALL_DATA else 64)
        return self._filled(
            epochs=self._epochs(rows, batch_size, new),
            learning_rate=2e-3 if new else 5e-4,
            batch_size=batch_size,
            embeddings="frozen",
        )

    def ramp_share(self, new_head: bool) -> float:
        """The share of training over which the method's strength rises from nothing."""
        return 0.0

    def _epochs(self, rows: int, batch_size: int, new: bool) -> int:
        usual = min(10, max(4, math.ceil(_STEPS_FOR_A_NEW_HEAD * batch_size / rows))) if new else 3
        return min(usual, math.ceil(_ENOUGH_ROWS / rows))
