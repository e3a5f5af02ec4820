"""What `study` finds."""

from dataclasses import dataclass
from typing import Literal

from textward.saliency.explanation import Explanation


@dataclass(frozen=True)
class StudiedExample:
    row: int
    text: str
    text_pair: str | None
    label: str
    """By the first model's name for the class."""


@dataclass(frozen=True)
class StudiedModel:
    model: str
    method: str | None
    space: Literal["code", "features"]
    """A model that was trained with no code is studied by the features that its last layer reads."""
    dimensions: int
    silhouette: float
    accuracy: float
    interval: tuple[float, float]
    """95% interval of the accuracy."""
    points: list[tuple[float, float]]
    """Each example's place in the t-SNE picture, from 0 to 1."""
    correct: list[bool]


@dataclass(frozen=True)
class StudiedText:
    label: str | None
    """None for a text that is not from the data."""
    explanations: list[Explanation]
    """Each model's word significance, for its own answer."""
    total_changes: list[float]
    """For each model, in logits: the sum of absolute changes that its significances are shares of."""


@dataclass(frozen=True, repr=False)
class Study:
    data: str
    seed: int
    left_out: int
    """Rows of the data that some model was trained on."""
    validated: int
    """Examples that chose some model's epoch."""
    unrecorded: list[str]
    """Models that keep no record of the rows that they were trained on."""
    examples: list[StudiedExample]
    models: list[StudiedModel]
    texts: list[StudiedText]

    def __repr__(self) -> str:
        return f"Study(silhouettes={[round(model.silhouette, 3) for model in self.models]})"
