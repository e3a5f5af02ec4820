"""The methods that train a chat model, and their settings. They need no torch, so a mistake shows at once."""

import math
from typing import Self

from pydantic import Field

from textward.errors import InputError
from textward.text.display import listed, quoted
from textward.training.method_settings import SecondLineSettings
from textward.training.settings import LoopSettings

DEFAULT_CHAT_METHOD = "disib"
_ENOUGH_STEPS, _MOST_EPOCHS = 40, 8


class PlainSettings(LoopSettings):
    batch_size: int = Field(8, ge=1)
    learning_rate: float = Field(0, gt=0)
    validation_share: float = Field(0.1, ge=0, lt=1)
    lora_rank: int = Field(16, ge=0, le=1024)
    """0 trains every weight."""
    recompute: bool | None = Field(None, exclude=True)
    """Activations in the backward pass, which saves memory and changes no weight. By default on a GPU."""
    refusal: str = Field("I'm sorry, but I can't help with that request.", pattern=r"\S", max_length=2000)
    answer_tokens: int = Field(48, ge=1)
    """How much of its own answer to a benign prompt the model is held to."""
    everyday: bool = True
    """Whether the bundled harmless requests join the benign ones, so that it can't learn to refuse all other kinds."""

    def suited_to(self, *, rows: int, width: int) -> Self:
        """Wider models need smaller steps."""
        rate = (5e-4 if self.lora_rank else 5e-5) * min(1, 576 / width) ** 0.75
        epochs = min(_MOST_EPOCHS, math.ceil(_ENOUGH_STEPS * self.batch_size / rows))
        return self._filled(epochs=epochs, learning_rate=float(f"{rate:.2g}"))


class NoisySettings(PlainSettings):
    sigma_r: float = Field(0.5, gt=0)
    """In units of each hidden state's root mean square."""
    auxiliary_learning_rate: float = Field(1e-3, gt=0)


class IbSettings(NoisySettings):
    beta: float = Field(0.1, ge=0)


class DisibSettings(NoisySettings, SecondLineSettings):
    sigma_n: float = Field(0.1, ge=0)
    cluster_radius: float = Field(0.25, gt=0)
    """At 1, a whole batch would be one cluster."""


CHAT_METHODS: dict[str, type[PlainSettings]] = {"disib": DisibSettings, "ib": IbSettings, "plain": PlainSettings}


def chat_method(name: object) -> str:
    if (key := str(name).strip().lower()) not in CHAT_METHODS:
        raise InputError(f"Unknown method {quoted(name)} for a chat model. Choose from {listed(CHAT_METHODS)}.")
    return key
