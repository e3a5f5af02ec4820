"""The one thing that audits attack, and that hardening takes and returns."""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple, Self

from textward.data.dataset import label_key
from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.models.rule import Rule, Thresholds
from textward.models.scores import Scores
from textward.models.slopes import Differentiate
from textward.text.display import listed, quoted
from textward.text.edits import Fields

_PREDICT_ROWS = 4096


@dataclass(frozen=True)
class Prediction:
    label: str
    scores: dict[str, float]
    """The probability of each class."""
    flagged: bool
    text: str
    """What the model was shown."""


@dataclass(frozen=True)
class Screen:
    """A quick way to score an attack's candidates. Its margins may be off by about `tolerance`."""

    name: str
    score: Callable[[Sequence[Fields]], Scores]
    tolerance: float = 0.0
    device: str | None = None
    glance: Callable[[Sequence[Fields]], Scores] | None = None
    """Where `score` runs a detector: the far quicker answer of the model before it."""


class SpecialTokens(NamedTuple):
    """How a model's own symbols are spelt in a text. The default is an unknown word to any other model."""

    unknown: str = "[UNK]"
    every: tuple[str, ...] = ()


class Classifier(ABC):
    """Scores a batch of inputs. A subclass needs only `score`."""

    max_length: int | None = None
    """Tokens that the model reads, if it has a window."""
    rounding = 0.0
    """How far a margin may move with the batch it is in. A smaller one is a tie, not a success."""
    steady = False
    """Whether it is known to answer one text the same way every time. If not, audits check."""
    guard: str | None = None
    """The name of the guard that it stands behind, if any."""
    cleaner: Callable[[str], str] | None = None
    """What that guard does first to every text, if it is something that an attacker could run too."""
    savable = False
    """Whether it is weights that `save` writes, and not a user's code."""
    code: str | None = None
    """The `module:object`, URL or other MODEL that loads it again, if it has no weights to save."""
    multi_label = False
    """Whether each label is scored on its own. Then only one label at a time can be audited, guarded or served."""

    def __init__(self, name: str, classes: Iterable[object], *, multi_label: bool = False) -> None:
        self.name = name
        self.multi_label = multi_label or self.multi_label
        self.classes = tuple(str(label) for label in classes)
        if len(self.classes) < (1 if self.multi_label else 2):
            raise InputError(f"A classifier needs at least two classes, but {quoted(name)} has {len(self.classes)}.")
        commonest, times = Counter(map(label_key, self.classes)).most_common(1)[0]
        if times > 1:
            raise InputError(f"{quoted(name)} has several classes named {quoted(commonest)}.")
        self.rule = Rule(self.classes)
        self.seen = SeenRows()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, classes={self.classes!r})"

    @abstractmethod
    def score(self, inputs: Sequence[Fields]) -> Scores:
        """The ordinary, full-precision path."""

    def screen(self, samples: Sequence[Fields], precision: str, engine: str | None = None) -> Screen:
        """The quickest faithful way to score texts like `samples`, or the named `engine` of an earlier run."""
        return Screen("direct", self.score)

    def gradient(self, precision: str) -> Differentiate | None:
        """What estimates the effect of swapping words, if the model has gradients."""
        return None

    def visible(self, fields: Fields) -> tuple[int, ...]:
        """How many leading characters of each field the model reads."""
        return tuple(map(len, fields))

    def as_read(self, text: str) -> str:
        """The text as the model rewrites it for itself."""
        return text

    def special_tokens(self) -> SpecialTokens:
        return SpecialTokens()

    def noise_free(self) -> Classifier:
        """The deterministic form of a model that is random on purpose; any other model is its own."""
        return self

    def narrowed(self, name: str, classes: tuple[str, str], index: int) -> Classifier | None:
        """A multi-label model's label against its absence, if there is a better way than to pick from its scores."""
        return None

    def require_one_label(self) -> None:
        if self.multi_label:
            raise InputError(
                f"{quoted(self.name, 300)} is a multi-label model. Name the label at issue, as MODEL#label=NAME or "
                f"tw.load(MODEL, label=NAME). Its labels are {listed(self.classes)}. `textward predict` and tw.predict "
                "give them all."
            )

    def fingerprint(self) -> str | None:
        """A hash of everything that decides the scores, if that can be read."""
        return None

    def configured(
        self,
        *,
        threshold: Thresholds | None = None,
        max_length: int | None = None,
        device: str | None = None,
        seed: int | None = None,
    ) -> Self:
        """A copy with the given options; `seed` fixes a random model's draws. This one stays as it is."""
        if max_length is not None:
            raise InputError(f"--max-length counts a Transformer's tokens; {quoted(self.name)} reads texts itself.")
        other = copy.copy(self)
        if threshold:
            other.rule = Rule(self.classes, threshold, multi_label=self.multi_label)
        return other

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        raise InputError(f"{quoted(self.name)} is code, not weights, so it cannot be saved as a model folder.")

    def predict(self, texts: str | Iterable[str | Fields]) -> list[Prediction]:
        """One prediction for each text, or for each (text, pair)."""
        self.require_one_label()
        predictions = []
        for batch, scores in self.scored(texts):
            shown = scores.inspection.shown if scores.inspection else batch
            rows, flags = scores.probabilities().tolist(), scores.flagged.tolist()
            read = [self.as_read(fields[0]) for fields in shown]
            predictions += [
                Prediction(self.classes[decision], dict(zip(self.classes, row, strict=True)), flagged, text)
                for text, decision, row, flagged in zip(read, self.rule.decide(scores), rows, flags, strict=True)
            ]
        return predictions

    def scored(self, texts: str | Iterable[str | Fields]) -> Iterator[tuple[list[Fields], Scores]]:
        """Batches of the texts with their scores. A text that fails is an error."""
        inputs = [
            as_fields(text)
            for text in (texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts])
        ]
        for start in range(0, len(inputs), _PREDICT_ROWS):
            batch = inputs[start : start + _PREDICT_ROWS]
            scores = self.score(batch)
            for row, error in sorted(scores.errors.items()):
                raise InputError(f"The model failed on text {start + row + 1}: {error}")
            yield batch, scores


def as_fields(text: object) -> Fields:
    fields = tuple(text) if isinstance(text, tuple | list) else (text,)
    if len(fields) not in (1, 2) or not all(isinstance(field, str) for field in fields):
        raise InputError(f"Expected a text or a (text, pair) of strings, not {quoted(text)}.")
    return fields
