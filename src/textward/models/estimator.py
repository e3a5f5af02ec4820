"""A fitted scikit-learn classifier, or a pipeline that ends in one."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from textward.data.dataset import label_key, label_spelling
from textward.errors import InputError
from textward.models.classifier import Classifier, Screen
from textward.models.isolation import answer_in_batches
from textward.models.scores import Floats, Kind, Scores
from textward.text.display import listed, quoted
from textward.text.edits import Fields

_SPARSE_BATCHES = 16  # in one, or scikit-learn's checks of each batch take as long as the answers


class EstimatorClassifier(Classifier):
    """Its decisions are those of `predict`, which need not follow the top score: it may have a tuned threshold."""

    def __init__(self, model: Any, name: str, labels: Iterable[object] | None, batch_size: int) -> None:
        if not hasattr(model, "classes_"):
            raise InputError(f"{quoted(name)} is not a fitted classifier: it has no classes_.")
        steps = [step for _, step in getattr(model, "steps", [(None, model)]) if step not in (None, "passthrough")]
        # Samplers, as in imbalanced-learn's pipelines, act only in fitting.
        self._transforms = [step for step in steps[:-1] if hasattr(step, "transform")]
        self._final = steps[-1]
        if getattr(self._final, "multilabel_", False) or np.ndim(model.classes_[0]):
            raise InputError(
                f"{quoted(name)} is multi-label. Give its scores and the label at issue: "
                "wrap(model.predict_proba, labels, label=NAME)."
            )
        super().__init__(name, _class_names(name, model.classes_, labels))
        self._positions = {label: index for index, label in enumerate(model.classes_)}
        self._batch_size = batch_size
        self._kind: Kind = "labels"
        if hasattr(model, "predict_proba"):
            self._kind = "probabilities"
        elif hasattr(model, "decision_function") and getattr(self._final, "decision_function_shape", None) != "ovo":
            self._kind = "logits"

    def score(self, inputs: Sequence[Fields]) -> Scores:
        rows, errors = answer_in_batches(self._answer, np.asarray, inputs, len(self.classes) + 1, self._batch_size)
        return Scores.checked(rows[:, 1:], self._kind, errors, decisions=rows[:, 0].astype(np.intp))

    def screen(self, samples: Sequence[Fields], precision: str, engine: str | None = None) -> Screen:
        """The same scores, with the features counted in a quicker way."""
        from textward.models.quick_counts import QuickVectorizer, counts_by_word  # scikit-learn is slow to import

        if precision != "auto" or not (self._transforms and counts_by_word(self._transforms[0])):
            return super().screen(samples, precision, engine)
        quick = copy.copy(self)
        quick._transforms = [QuickVectorizer(self._transforms[0]), *self._transforms[1:]]
        if len(self._transforms) == 1 and type(self._final).__module__.startswith("sklearn.linear_model."):
            quick._batch_size *= _SPARSE_BATCHES
        return Screen("direct", quick.score)

    def _answer(self, features: Any) -> Floats:
        """For each text, the position of the predicted class and then the scores."""
        for step in self._transforms:
            features = step.transform(features)
        decisions = [self._positions[label] for label in self._final.predict(features)]
        if self._kind == "labels":
            values = np.eye(len(self.classes))[decisions]
        elif self._kind == "probabilities":
            values = self._final.predict_proba(features)
        else:
            values = self._final.decision_function(features)
            values = np.column_stack([np.zeros_like(values), values]) if values.ndim == 1 else values
        return np.column_stack([decisions, values])


def _class_names(name: str, classes: Iterable[object], labels: Iterable[object] | None) -> list[str]:
    """`labels` may name numbered classes, in order, or respell named ones."""
    own = [label_spelling(label) for label in classes]
    names = own if labels is None else [str(label) for label in labels]
    given = {label_key(label): label for label in names}
    if given.keys() == set(map(label_key, own)):  # the same names in another order must not swap the columns
        return [given[label_key(label)] for label in own]
    numbered = all(key.lstrip("-").isdigit() or key in ("true", "false") for key in map(label_key, own))
    if not numbered or len(names) != len(own):
        raise InputError(f"{quoted(name)} has the classes {listed(own)}, not {listed(names)}. Leave labels out.")
    return names
