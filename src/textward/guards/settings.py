"""Guards' settings, as given with `--set KEY=VALUE`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from textward.options import Names, Settable, split_names
from textward.saliency.methods import Method

PAPER_PER_CLASS = 2000
_PAPER = {
    "attacks": "pwws,ga,iga,textfooler",
    "per_class": PAPER_PER_CLASS,
    "columns": "all",
    "order": "text",
    "most_words": 128,
}


Beta = Annotated[float, Field(ge=0, le=1)] | Literal["tuned"]
Suspects = Literal["gradient", "occlusion", "rare", "verbs", "nouns", "nouns+verbs"]
Synonyms = Literal["wordnet", "both"]


class GuardSettings(Settable):
    """A setting left at 0 or None is chosen to suit the model, the data and the machine."""

    clean: bool = False
    """Whether the cleaner runs first."""


class CleanSettings(GuardSettings):
    clean: Literal[True] = True


class WardSettings(CleanSettings):
    proofread: bool | None = None
    odds: float | None = Field(None, gt=0, le=1)
    """That one dictionary word was written for another."""


class SmoothSettings(GuardSettings):
    mask_rate: float = Field(0.3, gt=0, lt=1)
    votes: int = Field(100, ge=1, le=10_000)
    mask_with: Literal["unknown", "nothing", "tuned"] = "tuned"


class CorrectingSettings(GuardSettings):
    beta: Beta = 0.4
    suspects: Suspects | None = None
    synonyms: Synonyms = "wordnet"
    attacks: Names | None = Field(None, min_length=1)
    per_class: int = Field(0, ge=1)
    """Adversarial texts to make for each class."""


class WdrSettings(CorrectingSettings):
    beta: Beta = "tuned"


class FgwsSettings(WdrSettings):
    percentile: Annotated[int, Field(ge=0, le=100)] | Literal["tuned"] = "tuned"


class TextShieldSettings(CorrectingSettings):
    preset: Literal["machine", "paper"] = "machine"
    without: Annotated[list[Literal[Method, "all"]], BeforeValidator(split_names)] = Field(default_factory=list)
    steps: int = Field(8, ge=1, le=256)
    columns: Literal["predicted", "all"] = "predicted"
    score: Literal["probability", "margin"] = "probability"
    order: Literal["salience", "text"] = "salience"
    most_words: int = Field(16, ge=1)
    epochs: int = Field(30, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return _PAPER | given if given.get("preset") == "paper" else given
