"""Whether an export answers as its original does."""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.folder import Agreement
from textward.models.scores import Scores
from textward.text.edits import Fields

_ALONE = 48
_SHARES_OF_WINDOW = (0.1, 0.3, 0.6, 1.1)  # in words, so the last overflows it


class Bound(NamedTuple):
    changed: float
    """The share of texts whose answer may change, rounded up to a whole text."""
    largest: float
    mean: float


BOUNDS = {"float32": Bound(0.001, 0.001, 0.001), "int8": Bound(0.02, 0.5, 0.02)}


def with_extremes(inputs: Sequence[Fields], window: int) -> list[Fields]:
    """Adds a word, no word, long texts and pairs, since a traced graph may hold only for shapes like its example's."""
    words = [word for fields in inputs for word in fields[0].split(maxsplit=window)[:window]] or ["text"]
    long = [" ".join(islice(cycle(words), math.ceil(share * window))) for share in _SHARES_OF_WINDOW]
    singles = [(text,) for text in (words[0], "", *long)]
    return [*inputs, *singles, (inputs[0][0], inputs[-1][-1]), (long[-1], long[0])]


def agreement(original: Classifier, export: Classifier, inputs: Sequence[Fields]) -> Agreement:
    expected, found = _scores(original, inputs, "original"), _scores(export, inputs, "export")
    same = (original.rule.decide(expected) == export.rule.decide(found)) & (expected.flagged == found.flagged)
    differences = abs(expected.probabilities() - found.probabilities()).max(axis=1)
    by_length = np.argsort([sum(map(len, fields)) for fields in inputs], kind="stable")
    some = np.unique(by_length[np.linspace(0, len(inputs) - 1, _ALONE).astype(int)])
    alone = np.concatenate([_scores(export, [inputs[row]], "export").values for row in some])
    return Agreement(
        texts=len(inputs),
        same_answers=int(same.sum()),
        largest_difference=float(differences.max()),
        mean_difference=float(differences.mean()),
        batch_difference=float(abs(alone - found.values[some]).max()),
    )


def refuse_disagreement(found: Agreement, precision: str, rounding: float) -> None:
    bound = BOUNDS[precision]
    figures = (
        ("the number of changed answers", found.texts - found.same_answers, math.ceil(bound.changed * found.texts)),
        ("the largest difference of a probability", found.largest_difference, bound.largest),
        ("the mean difference of a probability", found.mean_difference, bound.mean),
        ("the effect of a text's batch on its logits", found.batch_difference, rounding),
    )
    if faults := [f"{name} is {value:.3g} (at most {most:g})" for name, value, most in figures if not value <= most]:
        advice = "Export it without --int8." if precision == "int8" else "Serve the original instead."
        raise InputError(
            f"The export disagrees with the original, so it was not written. On {found.texts:,} texts, "
            f"{', and '.join(faults)}. {advice}"
        )


def _scores(model: Classifier, inputs: Sequence[Fields], role: str) -> Scores:
    scores = model.score(inputs)
    for error in scores.errors.values():
        raise InputError(f"The {role} failed on a text of the check, so nothing was written: {error}")
    return scores
