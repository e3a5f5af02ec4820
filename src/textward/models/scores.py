"""A classifier's answers for a batch."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Kind = Literal["logits", "probabilities", "labels"]

_SMALLEST = np.finfo(np.float64).tiny


@dataclass(frozen=True)
class Scores:
    values: Floats
    """One row for each input and one column for each class. Labels are one-hot."""
    kind: Kind
    errors: dict[int, str] = field(default_factory=dict)
    """Why a row failed. Its values mean nothing."""
    decisions: NDArray[np.intp] | None = None
    """The model's own choice of class, if that may not be the top score."""

    @classmethod
    def checked(
        cls, values: Floats, kind: Kind, errors: dict[int, str] | None = None, decisions: NDArray[np.intp] | None = None
    ) -> "Scores":
        """Rows that are not finite become errors."""
        finite = np.asarray(np.isfinite(values).all(axis=1))
        broken = dict.fromkeys(np.flatnonzero(~finite).tolist(), "its scores are not finite numbers")
        return cls(np.where(finite[:, None], values, 0), kind, broken | (errors or {}), decisions)

    def __getitem__(self, rows: slice) -> "Scores":
        errors = {row - rows.start: error for row, error in self.errors.items() if rows.start <= row < rows.stop}
        return Scores(self.values[rows], self.kind, errors, None if self.decisions is None else self.decisions[rows])

    def logits(self) -> Floats:
        if self.kind != "probabilities":
            return self.values
        return np.log(np.maximum(self.values, _SMALLEST))

    def probabilities(self) -> Floats:
        if self.kind != "logits":
            return self.values
        powers = np.exp(self.values - self.values.max(axis=1, keepdims=True))
        return np.asarray(powers / powers.sum(axis=1, keepdims=True))
