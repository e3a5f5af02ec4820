"""A user's function or scikit-learn pipeline as a classifier."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, get_args

import numpy as np

from textward.data.dataset import label_key, label_spelling
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.scores import Floats, Kind, Scores
from textward.text.display import listed, printable, quoted
from textward.text.edits import Fields

_BATCH_SIZE = 256
_LOG_OF_ZERO = -1e6
_ROUNDING = 0.05  # how far rounded probabilities may sum from one


def wrap(
    model: Any,
    labels: Iterable[object] | None = None,
    *,
    output: Kind | None = None,
    name: str | None = None,
    batch_size: int = _BATCH_SIZE,
) -> Classifier:
    """Make a classifier of a fitted scikit-learn pipeline, or of a function that takes a list of texts.

    The function returns, for each text, a row of logits or probabilities in the order of `labels`, a dict of them
    by label, one number (for the second of two classes) or a label. `output` says which, where that is unclear.
    """
    if output not in (None, *get_args(Kind)):
        raise InputError(f"output is one of {listed(get_args(Kind))}, not {quoted(output)}.")
    if batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}.")
    if isinstance(labels, str):
        raise InputError(f'labels is a list of class names, such as ["ham", "spam"], not {quoted(labels)}.')
    name = name or getattr(model, "__name__", type(model).__name__)
    if hasattr(model, "fit") and hasattr(model, "predict"):
        return _wrap_estimator(model, labels, name, batch_size)
    if not callable(model):
        raise InputError(f"A model is a name, a folder, a function or a scikit-learn pipeline, not {quoted(model)}.")
    if labels is None:
        raise InputError(f'Name the classes of {quoted(name)}: textward.wrap(function, labels=["ham", "spam"]).')
    return FunctionClassifier(model, name, labels, output, batch_size)


def _wrap_estimator(model: Any, labels: Iterable[object] | None, name: str, batch_size: int) -> Classifier:
    if not hasattr(model, "classes_"):
        raise InputError(f"{quoted(name)} is not a fitted classifier: it has no classes_.")
    final = model[-1] if hasattr(model, "steps") else model
    if getattr(final, "multilabel_", False) or np.ndim(model.classes_[0]):
        raise InputError(f"{quoted(name)} is multi-label; only classifiers with one label for each text are supported.")
    own = [label_spelling(label) for label in model.classes_]
    names = own if labels is None else [str(label) for label in labels]
    if len(names) != len(own):
        raise InputError(f"{quoted(name)} has the classes {listed(own)}, which {listed(names)} do not match.")
    given = {label_key(label): label for label in names}
    if given.keys() == set(map(label_key, own)):  # the same names in another order must not swap the columns
        names = [given[label_key(label)] for label in own]
    elif not all(key.lstrip("-").isdigit() or key in ("true", "false") for key in map(label_key, own)):
        raise InputError(f"{quoted(name)} has the classes {listed(own)}, not {listed(names)}. Leave labels out.")
    if hasattr(model, "predict_proba"):
        return FunctionClassifier(model.predict_proba, name, names, "probabilities", batch_size)
    if hasattr(model, "decision_function"):
        return FunctionClassifier(model.decision_function, name, names, "logits", batch_size)
    renamed = dict(zip(model.classes_, names, strict=True))
    return FunctionClassifier(lambda texts: map(renamed.get, model.predict(texts)), name, names, "labels", batch_size)


class FunctionClassifier(Classifier):
    def __init__(
        self,
        function: Callable[[list[Any]], Any],
        name: str,
        classes: Iterable[object],
        kind: Kind | None,
        batch_size: int,
    ) -> None:
        super().__init__(name, classes)
        self._function = function
        self._kind = kind
        self._batch_size = batch_size
        self._positions = {label_key(label): index for index, label in enumerate(self.classes)}

    def score(self, inputs: Sequence[Fields]) -> Scores:
        texts = [fields[0] if len(fields) == 1 else fields for fields in inputs]
        values = np.zeros((len(texts), len(self.classes)))
        errors = {}
        pending = [
            (start, min(start + self._batch_size, len(texts))) for start in range(0, len(texts), self._batch_size)
        ]
        for start, end in pending:
            try:
                answer = self._function(texts[start:end])
            except Exception as error:  # halve the batch, so that one bad text costs only its own row
                if end - start == 1:
                    errors[start] = printable(f"{type(error).__name__}: {error}", 300)
                else:
                    pending += [(start, (start + end) // 2), ((start + end) // 2, end)]
            else:
                values[start:end] = self._read(answer, end - start)
        return Scores.checked(values, self._kind or "logits", errors)

    def _read(self, answer: Any, count: int) -> Floats:
        """The function's answer as one row for each text. The first answer settles its kind."""
        try:
            table = answer.to_dict("records") if hasattr(answer, "columns") else answer
            rows = list(table.tolist() if hasattr(table, "tolist") else table)
            if len(rows) != count:
                raise ValueError(f"{len(rows)} answers for {count} texts")
            if self._kind == "labels" or (
                self._kind is None and isinstance(rows[0], str | int | np.integer | np.bool_)
            ):
                self._kind = "labels"
                return np.eye(len(self.classes))[[self._position(label) for label in rows]]
            values = np.array([self._in_class_order(row) for row in rows], dtype=np.float64)
            if values.shape[1:] in ((), (1,)) and len(self.classes) == 2:
                return self._two_columns(values.reshape(-1))
            if values.shape[1:] != (len(self.classes),):
                raise ValueError(f"scores of shape {values.shape} for {len(self.classes)} classes")
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"Cannot read what {quoted(self.name)} returned: {printable(str(error), 200)}.") from None
        values[np.isneginf(values)] = _LOG_OF_ZERO
        self._settle_kind(values[np.isfinite(values).all(axis=1)])
        return values

    def _position(self, label: object) -> int:
        if label_key(label) in self._positions:
            return self._positions[label_key(label)]
        if isinstance(label, int | np.integer | np.bool_) and 0 <= label < len(self.classes):
            return int(label)
        raise ValueError(f"the label {quoted(label)} is none of {listed(self.classes)}")

    def _in_class_order(self, row: Any) -> Any:
        if not isinstance(row, Mapping):
            return row
        by_position = {self._position(label): value for label, value in row.items()}
        if len(by_position) != len(self.classes):
            raise ValueError(f"scores for {listed(row)} only")
        return [by_position[index] for index in range(len(self.classes))]

    def _two_columns(self, second: Floats) -> Floats:
        if self._kind == "logits":
            return np.stack([np.zeros_like(second), second], axis=1)
        if ((second < 0) | (second > 1)).any():
            raise ValueError('one number for each text that is no probability; pass output="logits" to wrap')
        self._kind = "probabilities"
        return np.stack([1 - second, second], axis=1)

    def _settle_kind(self, rows: Floats) -> None:
        if self._kind == "logits" or not len(rows):
            return
        if (rows >= 0).all() and (abs(rows.sum(axis=1) - 1) <= _ROUNDING + 0.005 * len(self.classes)).all():
            self._kind = "probabilities"
        elif self._kind is None and not ((rows > 0) & (rows < 1)).all():
            self._kind = "logits"
        else:
            raise InputError(
                f"The scores of {quoted(self.name)} look like probabilities but do not sum to 1. Multi-label models "
                'are not supported. If they are logits, pass output="logits" to wrap.'
            )
