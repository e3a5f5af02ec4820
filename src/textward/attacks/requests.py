"""What a search may ask for. It yields a request and is sent the answer; it never touches a model."""

from collections.abc import Generator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textward.models.scores import Floats
from textward.text.edits import Edit

Edits = tuple[Edit, ...]
Aid = Literal["similarity", "masked_words", "paraphrases"]
"""A model other than the victim."""


class Score(NamedTuple):
    """Score the original under each set of edits. Answered with `Scored`."""

    candidates: Sequence[Edits]
    probe: bool = False
    """Whether these only sound the model out, and may lie outside the limits."""
    remember: bool = True
    """Off for a search that never repeats itself and would fill the memory."""
    rough: bool = False
    """Whether the search can stand noise, so that a random model need not be asked many times."""
    best_only: bool = False
    """Whether they differ in one word, and only the best matter. Others may get an estimate, which is below theirs."""


class Scored(NamedTuple):
    values: Floats
    """Higher is nearer to fooling the model. Minus infinity where the budget or an error left no answer."""
    promising: NDArray[np.bool_]
    """Which candidates seem to fool the model, or come too close to tell at screening precision."""
    fooling: NDArray[np.bool_]
    """Which seem to fool it. A label-only search reads nothing else."""


class Propose(NamedTuple):
    """Hand edits to the verifier. If they fool the model the search is closed; if not, it goes on."""

    edits: Edits


class Gradient(NamedTuple):
    """At the text with `edits`: what would each position's replacements gain? One query, answered with `Slopes`."""

    edits: Edits
    replacements: Mapping[int, Sequence[str]]


class Consult(NamedTuple):
    """Answered with the aid's result for each input. "similarity" takes pairs of texts and gives their cosines."""

    aid: Aid
    inputs: Sequence[Any]


type Steps[Result] = Generator[Score | Propose | Gradient | Consult, Any, Result]
Search = Steps[Literal["exhausted", "edit_limit", "no_candidates", "tried_all"]]
"""Returns why it gave up. Only the verifier can end a search in success."""
