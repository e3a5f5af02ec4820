"""The shape of a detector."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from numpy.typing import NDArray

from textward.guards.evidence import Evidence
from textward.guards.frequencies import Frequencies
from textward.guards.view import View
from textward.models.scores import Floats, Scores
from textward.text.edits import Fields

Arrays = Mapping[str, NDArray[Any]]


class Lesson(NamedTuple):
    """All that a detector may be fitted on."""

    view: View
    evidence: Evidence
    counts: Frequencies
    """In the user's texts, apart from those of the development and test parts."""
    settings: Any
    false_alarms: float
    seed: int


class Detector(ABC):
    shares: ClassVar[tuple[float, float] | None] = None
    """Of the evidence, for training and for development. None if it needs no evidence."""
    needs: ClassVar[tuple[str, ...]] = ("scores",)

    def __init__(self, state: Mapping[str, Any], arrays: Arrays) -> None:
        """Plain JSON and arrays, which are all that is saved."""
        self.state = dict(state)
        self.arrays = dict(arrays)

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        return cls({}, {})

    @abstractmethod
    def __call__(self, view: View, inputs: Sequence[Fields], scores: Scores) -> Floats:
        """`scores` are the model's for `inputs`. Not a number where the model failed on a text made from one."""
