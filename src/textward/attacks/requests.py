"""What a search may ask for. It yields a request and is sent the answer; it never touches a model."""

from collections.abc import Generator, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from textward.models.scores import Floats
from textward.text.edits import Edit

Edits = tuple[Edit, ...]


class Score(NamedTuple):
    """Score the original under each set of edits. Answered with `Scored`."""

    candidates: Sequence[Edits]


class Scored(NamedTuple):
    values: Floats
    """Higher is nearer to fooling the model. Minus infinity where the budget or an error left no answer."""
    promising: NDArray[np.bool_]
    """Which candidates seem to fool the model, or come too close to tell at screening precision."""


class Propose(NamedTuple):
    """Hand edits to the verifier. If they fool the model the search is closed; if not, it goes on."""

    edits: Edits


class Similarity(NamedTuple):
    """How alike in meaning is each pair of texts? Answered with their cosines."""

    pairs: Sequence[tuple[str, str]]


Result = TypeVar("Result")
Steps = Generator[Score | Propose | Similarity, Any, Result]
Search = Steps[Literal["exhausted", "edit_limit", "no_candidates"]]
"""Returns why it gave up. Only the verifier can end a search in success."""
