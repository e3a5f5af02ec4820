"""A user's function as a classifier."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from textward.data.dataset import label_key
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.isolation import answer_in_batches
from textward.models.scores import Floats, Kind, Scores
from textward.text.display import listed, printable, quoted
from textward.text.edits import Fields

_LOG_OF_ZERO = -1e6
_ROUNDING = 0.05  # how far rounded probabilities may sum from one


class FunctionClassifier(Classifier):
    def __init__(
        self,
        function: Callable[[list[Any]], Any],
        name: str,
        classes: Iterable[object],
        kind: Kind | None,
        batch_size: int,
        *,
        multi_label: bool = False,
    ) -> None:
        super().__init__(name, classes, multi_label=multi_label)
        self._function = function
        self._kind = kind or ("probabilities" if multi_label else None)
        self._batch_size = batch_size
        self._positions = {label_key(label): index for index, label in enumerate(self.classes)}

    def score(self, inputs: Sequence[Fields]) -> Scores:
        values, errors = answer_in_batches(self._function, self._read, inputs, len(self.classes), self._batch_size)
        return Scores.checked(values, self._kind or "logits", errors)

    def _read(self, answer: Any) -> Floats:
        """The function's answer as one row for each text. The first answer settles its kind."""
        try:
            table = answer.to_dict("records") if hasattr(answer, "columns") else answer
            rows = list(table.tolist() if hasattr(table, "tolist") else table)
            if self.multi_label:
                return self._independent(rows)
            whole = all(isinstance(row, str | int | np.integer | np.bool_) for row in rows)
            if self._kind == "labels" or (self._kind is None and whole):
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

    def _independent(self, rows: list[Any]) -> Floats:
        if self._kind == "labels":
            present = [set(map(self._position, [row] if isinstance(row, str) else row)) for row in rows]
            return np.array([[index in own for index in range(len(self.classes))] for own in present], dtype=np.float64)
        values = np.array([self._in_class_order(row) for row in rows], dtype=np.float64)
        if values.shape[1:] != (len(self.classes),) and (values.ndim, len(self.classes)) != (1, 1):
            raise ValueError(f"scores of shape {values.shape} for {len(self.classes)} labels")
        if self._kind == "probabilities" and ((values < 0) | (values > 1)).any():
            raise ValueError("scores that are no probabilities; if each is a label's logit, add output=logits")
        return values.reshape(-1, len(self.classes))

    def _position(self, label: object) -> int:
        if label_key(label) in self._positions:
            return self._positions[label_key(label)]
        if isinstance(label, int | np.integer | np.bool_) and 0 <= label < len(self.classes):
            return int(label)
        raise ValueError(
            f"the label {quoted(label)} is none of {listed(self.classes)}; if it is a score, pass output= to wrap"
        )

    def _in_class_order(self, row: Any) -> Any:
        if isinstance(row, list) and row and isinstance(row[0], Mapping):  # as from a transformers pipeline
            row = {entry.get("label"): entry.get("score") for entry in row}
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
        elif self._kind is None and not _could_be_independent_probabilities(rows):
            self._kind = "logits"
        else:
            raise InputError(
                f"The scores of {quoted(self.name)} look like probabilities but do not sum to 1. Multi-label models "
                f"need the label at issue, as MODEL#label=NAME or wrap(..., label=NAME), among {listed(self.classes)}. "
                'To predict them all, use the option multi-label. If they are logits, pass output="logits" to wrap.'
            )


def _could_be_independent_probabilities(rows: Floats) -> bool:
    """Counts, and the form (0, logit), are not."""
    one_logit = rows.shape[1] == 2 and not rows.any(axis=0).all()
    return bool(((rows >= 0) & (rows <= 1)).all() and (rows % 1).any() and not one_logit)
