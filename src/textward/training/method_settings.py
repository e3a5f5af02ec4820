"""Each method's own settings, with its paper's values. They need no torch, so a mistake shows at once."""

from typing import ClassVar, Literal

from pydantic import Field

from textward.options import Names
from textward.training.settings import LoopSettings, TrainingSettings


class RampedSettings(TrainingSettings):
    RAMP_FOR_A_NEW_HEAD: ClassVar[float] = 0.3
    ramp: float | None = Field(None, ge=0, lt=1)

    def ramp_share(self, new_head: bool) -> float:
        """Under full noise or attack, a new head does best by ignoring the text, and a short run never recovers."""
        return self.RAMP_FOR_A_NEW_HEAD * new_head if self.ramp is None else self.ramp


class WardSettings(RampedSettings):
    RAMP_FOR_A_NEW_HEAD = 0.2
    share: float = Field(0.25, ge=0, le=1)
    """Of a text's words, that are edited."""
    step_size: float = Field(0.25, ge=0)
    """Over a whole text, in lengths of a token vector."""
    attacked_weight: float = Field(0.5, ge=0, lt=1)
    divergence_weight: float = Field(0.5, ge=0)
    tie: float = Field(0.07, ge=0)
    embedding_rate: float = Field(3, gt=0)
    """Times the learning rate."""
    unguarded: float = Field(0.1, ge=0, le=1)
    """The share of texts whose typing errors are not proofread."""

    def _epochs(self, rows: int, batch_size: int, new: bool) -> int:
        """Fewer, as each is three passes."""
        return max(1, round(0.75 * super()._epochs(rows, batch_size, new)))


class RandomSettings(RampedSettings):
    inference: Literal["mean", "sample"] = "mean"


class NoiseSettings(RandomSettings):
    sigma_r: float = Field(30, ge=0)
    code_gain: float = Field(10, gt=0)


class IndependenceSettings(LoopSettings):
    auxiliary_learning_rate: float = Field(1e-3, gt=0)
    independence_weight: float = Field(1, ge=0)
    discriminator_loss: Literal["cross_entropy", "least_squares"] = "cross_entropy"


class SecondLineSettings(IndependenceSettings):
    sigma_n: float = Field(5, ge=0)
    reconstruction_weight: float = Field(1, ge=0)
    reconstructor: bool = True
    discriminator: bool = True
    clustering: Literal["shuffled", "both", "off"] = "shuffled"
    cluster_radius: float = Field(1, gt=0)
    """In units of each code's sigma."""


class DisibSettings(NoiseSettings, SecondLineSettings):
    second_line: Literal["own", "shared", "off"] = "own"


class IbSettings(RandomSettings):
    beta: float = Field(0.1, ge=0)
    code_size: int = Field(500, ge=2, le=16384)


class StepSettings(RampedSettings):
    """Lengths are Frobenius norms over all the word vectors of one text. A radius of 0 is none."""

    step_size: float = Field(0.1, ge=0)
    magnitude: float = Field(0.6, ge=0)
    radius: float = Field(0, ge=0)


class FreelbSettings(StepSettings):
    steps: int = Field(2, ge=1)


class FreelbPlusSettings(FreelbSettings):
    steps: int = Field(10, ge=1)
    step_size: float = Field(0.03, ge=0)
    magnitude: float = Field(0.05, ge=0)


class _WithFreelbSettings(FreelbSettings):
    steps: int = Field(3, ge=1)
    step_size: float = Field(0.04, ge=0)
    magnitude: float = Field(0.08, ge=0)
    radius: float = Field(0.08, ge=0)


class DisibFreelbSettings(_WithFreelbSettings, DisibSettings):
    pass


class IbFreelbSettings(_WithFreelbSettings, IbSettings):
    pass


class TavatSettings(FreelbSettings):
    step_size: float = Field(0.05, ge=0)
    magnitude: float = Field(0.2, ge=0)
    radius: float = Field(0.5, ge=0)


class InfobertSettings(_WithFreelbSettings):
    radius: float = Field(0, ge=0)
    beta: float = Field(5e-3, ge=0)
    anchor_weight: float = Field(5e-3, ge=0)


class FatSettings(StepSettings):
    step_size: float = Field(0.2, ge=0)
    magnitude: float = Field(0.05, ge=0)
    interval: int = Field(1, ge=1)


class AsccSettings(RampedSettings):
    steps: int = Field(10, ge=1)
    inner_learning_rate: float = Field(0, gt=0)
    entropy_weight: float = Field(15, ge=0)
    divergence_weight: float = Field(4, ge=0)
    substitutes: int = Field(8, ge=1, le=100)


class RsmiSettings(RandomSettings):
    sigma: float = Field(0.2, ge=0)
    masks: int = Field(2, ge=0, le=64)
    gradient_weight: float = Field(1, ge=0)


class SemSettings(TrainingSettings):
    neighbours: int = Field(10, ge=1, le=50)
    distance: float = Field(0.5, gt=0, le=1)
    """Squared, between unit vectors."""


class AugmentSettings(TrainingSettings):
    attacks: Names = Field(["a2t"], min_length=1)
    share: float = Field(0.2, gt=0, le=1)
    max_queries: int = Field(200, ge=1)
    refresh: bool = True

    def _epochs(self, rows: int, batch_size: int, new: bool) -> int:
        """A new head's first epoch is on clean texts alone."""
        return max(super()._epochs(rows, batch_size, new), 2 if new else 1)


class DtrlSettings(AugmentSettings, IndependenceSettings):
    attacks: Names = Field(["textfooler", "deepwordbug"], min_length=1)
    refresh: bool = False
    domain_weight: float = Field(1, ge=0)
