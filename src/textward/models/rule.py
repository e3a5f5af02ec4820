"""How scores become a decision, and how far a row is from another decision."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from textward.data.dataset import label_key
from textward.errors import InputError
from textward.models.scores import Floats, Scores
from textward.options import several
from textward.text.display import listed, quoted

Thresholds = Mapping[str, float] | Iterable[str] | str
"""`{"spam": 0.3}`, or one or several `"spam=0.3"`."""


class Rule:
    """The top score wins, except that a class with a threshold wins exactly when it reaches it.

    If several reach theirs, the most probable of them wins.
    """

    def __init__(self, classes: Sequence[str], thresholds: Thresholds = (), *, multi_label: bool = False) -> None:
        self.thresholds = parse_thresholds(thresholds, classes)
        if len(self.thresholds) == len(classes) and not multi_label:
            raise InputError("Leave one class without a threshold: it is the answer when no other reaches its own.")
        self._bars = {classes.index(name): bar for name, bar in self.thresholds.items()}
        self._free = np.array([name not in self.thresholds for name in classes])

    def decide(self, scores: Scores) -> NDArray[np.intp]:
        if not self._bars:
            return np.asarray(scores.values.argmax(axis=1)) if scores.decisions is None else scores.decisions
        if scores.kind == "labels":
            raise InputError("A threshold needs scores, but this model gives only labels.")
        probabilities = scores.probabilities()
        reached = np.zeros(probabilities.shape, dtype=bool)
        for index, bar in self._bars.items():
            reached[:, index] = probabilities[:, index] >= bar
        eligible = np.where(reached.any(axis=1, keepdims=True), reached, self._free)
        return np.asarray(np.where(eligible, scores.values, -np.inf).argmax(axis=1))

    def margin(self, scores: Scores, label: int) -> Floats:
        """In logits: negative while `label` is the decision, positive once another class is."""
        logits = scores.logits()
        lead = logits - logits[:, [label]]
        lead[:, label] = -np.inf
        over_bar = {index: _log_odds(logits, index) - np.log(bar / (1 - bar)) for index, bar in self._bars.items()}
        if label in over_bar:
            ways = [-over_bar.pop(label), *(np.minimum(over, lead[:, index]) for index, over in over_bar.items())]
        else:
            ways = [lead[:, self._free].max(axis=1), *over_bar.values()]
        return np.asarray(np.max(ways, axis=0))


def _log_odds(logits: Floats, index: int) -> Floats:
    return np.asarray(logits[:, index] - np.logaddexp.reduce(np.delete(logits, index, axis=1), axis=1))


def parse_thresholds(thresholds: Thresholds, classes: Sequence[str]) -> dict[str, float]:
    if isinstance(thresholds, Mapping):
        thresholds = [f"{name}={bar}" for name, bar in thresholds.items()]
    by_key = {label_key(name): name for name in classes}
    parsed = {}
    for given in several(thresholds):
        name, equals, number = str(given).rpartition("=")
        try:
            bar = float(number)
        except ValueError:
            bar = np.nan
        if not equals or not 0 < bar < 1:
            raise InputError(f"--threshold takes CLASS=P with P between 0 and 1, not {quoted(given)}.")
        if label_key(name) not in by_key:
            raise InputError(f"--threshold names the unknown class {quoted(name)}. The model has {listed(classes)}.")
        parsed[by_key[label_key(name)]] = bar
    return parsed
