"""Hardening and guarding as a scikit-learn classifier of texts."""

import os
import re
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from textward.api.guarding import guard
from textward.api.hardening import harden
from textward.api.loading import load
from textward.data.classes import match_classes
from textward.data.dataset import Dataset, Example, label_key, label_spelling
from textward.data.labels import LabelMap, label_renames
from textward.errors import InputError
from textward.guards.methods import DEFAULT_GUARD
from textward.models.classifier import Classifier, Prediction, as_fields
from textward.models.rule import Thresholds
from textward.options import Overrides
from textward.text.display import listed
from textward.text.edits import Fields
from textward.training.methods import DEFAULT_METHOD

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)


class RobustClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`fit` hardens a copy of `model` by the method `harden`, then puts the guard `guard` before it. None skips either.

    X holds texts, or two columns for pairs. The fitted model is `model_`, which can be saved, audited and served.
    """

    def __init__(
        self,
        model: Any,
        *,
        harden: Any = DEFAULT_METHOD,
        guard: Any = DEFAULT_GUARD,
        epochs: int | None = None,
        harden_settings: Overrides | None = None,
        guard_settings: Overrides | None = None,
        false_alarms: float | None = None,
        label_map: LabelMap | None = None,
        threshold: Thresholds | None = None,
        max_length: int | None = None,
        device: str | None = None,
        precision: str = "auto",
        seed: int = 0,
    ) -> None:
        self.model = model
        self.harden = harden
        self.guard = guard
        self.epochs = epochs
        self.harden_settings = harden_settings
        self.guard_settings = guard_settings
        self.false_alarms = false_alarms
        self.label_map = label_map
        self.threshold = threshold
        self.max_length = max_length
        self.device = device
        self.precision = precision
        self.seed = seed

    @classmethod
    def load(cls, model: str | os.PathLike[str] | Classifier, classes: Any = None, **parameters: Any) -> Self:
        """A saved folder, or any other model, ready to predict. Fitting it, or a clone, trains nothing.

        `classes` are your labels. By default they are the model's names, as integers if they all are.
        """
        estimator = cls(model, harden=None, guard=None, **parameters)
        loaded = load(model, **estimator._running())
        if classes is None:
            numbered = all(map(_INTEGER.fullmatch, loaded.classes))
            classes = list(map(int, loaded.classes)) if numbered else loaded.classes
        return estimator._adopt(loaded, np.unique(np.asarray(classes)))

    def fit(self, X: Any, y: Any) -> Self:
        inputs, given = _inputs(X), np.asarray(y)
        if given.shape != (len(inputs),):
            raise InputError(f"y needs one label for each of the {len(inputs)} texts, not the shape {given.shape}.")
        try:
            # As objects, since NumPy would turn a NaN among strings into the class "nan".
            if any(label is None or label != label for label in np.asarray(y, dtype=object)):
                raise InputError("y has missing labels. Drop those rows.")
            classes, positions = np.unique(given, return_inverse=True)
        except TypeError:  # pandas' NA can't be compared either
            raise InputError("y has missing labels, or labels of mixed types. Drop or convert those rows.") from None
        names = self._names(classes)
        data = Dataset([
            Example(row=row, text=fields[0], text_pair=fields[1] if len(fields) > 1 else None, label=names[position])
            for row, (fields, position) in enumerate(zip(inputs, positions, strict=True))
        ])  # fmt: skip
        shared: dict[str, Any] = {"seed": self.seed, "precision": self.precision, "progress": False}
        model: Classifier
        if self.harden is None:
            model = load(self.model, **self._running())
        else:
            shared_and_running = shared | self._running()
            model = harden(
                self.model, data, method=self.harden, epochs=self.epochs, set=self.harden_settings, **shared_and_running
            )
        if self.guard is not None:
            model = guard(
                model, data, method=self.guard, false_alarms=self.false_alarms, set=self.guard_settings, **shared
            )
        return self._adopt(model, classes)

    def predict(self, X: Any) -> NDArray[Any]:
        """The model's decisions, which follow its thresholds."""
        positions = [self._columns.index(each.label) for each in self._predictions(X)]
        return np.asarray(self.classes_[np.array(positions, dtype=np.intp)])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        rows = [[each.scores[name] for name in self._columns] for each in self._predictions(X)]
        return np.array(rows, dtype=np.float64).reshape(-1, len(self.classes_))

    def flagged(self, X: Any) -> NDArray[np.bool_]:
        """Whether the guard's detector takes each text for an attack."""
        return np.array([each.flagged for each in self._predictions(X)], dtype=bool)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def _predictions(self, X: Any) -> list[Prediction]:
        check_is_fitted(self)
        return self.model_.predict(_inputs(X))

    def _running(self) -> dict[str, Any]:
        return {"threshold": self.threshold, "max_length": self.max_length, "device": self.device}

    def _names(self, classes: NDArray[Any]) -> list[str]:
        renames = label_renames(self.label_map or {})
        return [renames.get(label_key(label), label_spelling(label)) for label in classes.tolist()]

    def _adopt(self, model: Classifier, classes: NDArray[Any]) -> Self:
        names = self._names(classes)
        columns = list(map(match_classes(names, model.classes).__getitem__, names))
        if sorted(columns) != sorted(model.classes):
            raise InputError(
                f"The labels {listed(classes)} must stand for the model's classes one for one: {listed(model.classes)}."
            )
        self.model_, self.classes_, self._columns = model, classes, columns
        return self


def _inputs(X: Any) -> list[Fields]:
    if isinstance(X, str) or hasattr(X, "toarray"):
        raise InputError("X is a list or a column of texts, with no vectoriser before it.")
    return [as_fields(row) for row in (np.asarray(X, dtype=object).tolist() if hasattr(X, "shape") else X)]
