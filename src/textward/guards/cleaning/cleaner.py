"""The cleaner that the guard runs on each text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from textward.errors import InputError
from textward.guards.cleaning.learning import learn_words
from textward.guards.cleaning.reordering import reorderings
from textward.guards.cleaning.repairs import Repairer
from textward.guards.cleaning.spans import Span, applied, composed
from textward.guards.cleaning.special_tokens import SpecialTokens
from textward.guards.cleaning.unseen import erasures, invisibles
from textward.guards.cleaning.vocabulary import Vocabulary
from textward.text.proofreading.proofreader import Proofreader
from textward.text.proofreading.usage import Counts
from textward.text.word_lists import LONGEST_TARGET

RULES_VERSION = 1
"""Raise this when a change alters what a saved cleaner does. Its words still hold, so it opens under the new rules."""

_MOST_ROUNDS = 6

_Step = Callable[[str], list[Span]]


class NewerRules(InputError):
    """The saved cleaner is not damaged, though it may hold what this release can't read."""


class _State(BaseModel, extra="forbid", strict=True):
    rules: int
    special_tokens: list[str]
    words: dict[Annotated[str, Field(min_length=1, max_length=LONGEST_TARGET)], Annotated[float, Field(ge=0, le=9)]]
    counts: Counts | None = None
    """With these, a proofreader has the last word."""
    odds: Annotated[float, Field(gt=0, le=1)] | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if (self.counts is None) != (self.odds is None):
            raise ValueError("counts and odds go together")
        return self


class Cleaner:
    """Undoes disguises and misspellings, and takes out a model's special tokens. Make one with `fit`."""

    def __init__(self, state: _State) -> None:
        self._state = state
        reader = Proofreader(state.counts, state.odds) if state.counts and state.odds else None
        repairer = Repairer(Vocabulary(state.words), later=reader.meanings if reader else None)
        self._steps = _steps(state.special_tokens, repairer)
        self._last_steps = (reader, self._steps[-1]) if reader else ()

    @classmethod
    def fit(cls, texts: Sequence[str], special_tokens: Sequence[str] = ()) -> Self:
        """Learn the words of `texts`. `special_tokens` are the model's, such as "[MASK]"."""
        english = Vocabulary({})
        steps = _steps(special_tokens, Repairer(english, spelling=False))  # slang would pass for misspelling
        words = learn_words((_cleaned(text, steps) for text in dict.fromkeys(texts)), english)
        return cls(_State(rules=RULES_VERSION, special_tokens=sorted(set(special_tokens)), words=words))

    def counted(self, texts: Iterable[str]) -> Counts:
        """How English `texts` use the dictionary's words and the learnt ones."""
        return Counts.of(texts, self._state.words)

    def with_proofreader(self, counts: Counts, odds: float) -> Self:
        """A cleaner that ends by reading each word in its context."""
        return type(self)(self._state.model_copy(update={"counts": counts, "odds": odds}))

    @property
    def proofreads(self) -> bool:
        return bool(self._last_steps)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        if isinstance(rules := state.get("rules"), int) and rules > RULES_VERSION:
            raise NewerRules(
                f"The cleaner was saved under version {rules} of its rules, and this textward has version "
                f"{RULES_VERSION}. Upgrade to open it."
            )
        try:
            checked = _State.model_validate(dict(state))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "state"
            raise InputError(f"The saved cleaner is damaged ({where}: {first['msg']}).") from error
        return cls(checked)

    def state(self) -> dict[str, Any]:
        """Plain JSON, the same for the same data."""
        return self._state.model_dump(exclude_none=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_state, (self.state(),)

    def __call__(self, text: str) -> str:
        return _cleaned(text, self._steps, self._last_steps)

    def edits(self, text: str) -> list[Span]:
        """Sorted (start, end, new), in code points of `text`, that do not overlap and that give `self(text)`."""
        edits: list[Span] = []
        for spans, result in _changes(text, self._steps, self._last_steps):
            edits = composed(edits, spans, result)
        return [(start, end, new) for start, end, new in edits if text[start:end] != new]


def _steps(special_tokens: Sequence[str], repairer: Repairer) -> tuple[_Step, ...]:
    neutralise = SpecialTokens(special_tokens)  # last too, so that none is left however the rounds end
    return erasures, reorderings, invisibles, neutralise, repairer, neutralise


def _changes(text: str, steps: Sequence[_Step], last: Sequence[_Step]) -> Iterator[tuple[list[Span], str]]:
    """Each step's edits with the text that they leave, until no step finds any: one disguise may hide another."""
    idle = 0
    for step in list(steps) * _MOST_ROUNDS:
        if spans := step(text):
            text, idle = applied(text, spans), 0
            yield spans, text
        elif (idle := idle + 1) == len(steps):
            break
    for step in last:
        if spans := step(text):
            text = applied(text, spans)
            yield spans, text


def _cleaned(text: str, steps: Sequence[_Step], last: Sequence[_Step] = ()) -> str:
    for _, result in _changes(text, steps, last):
        text = result
    return text
