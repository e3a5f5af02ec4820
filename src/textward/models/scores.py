"""A classifier's answers for a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Kind = Literal["logits", "probabilities", "labels"]

_SMALLEST = np.finfo(np.float64).tiny
_DECIMALS = 4
_FLOAT32_STEP = 6e-8


class Inspection(NamedTuple):
    """What a guard made of each input."""

    shown: NDArray[np.object_]
    """The fields that the model was shown in the end."""
    suspicion: Floats | None = None
    """The detector's score, if there is one. It flags above 0, and clean texts spread over about 1."""
    uncorrected: Floats | None = None
    """The values of a first look, before any correction or full vote."""
    scale: Floats | None = None
    """The model's typical margin, which weighs margins against suspicion."""

    def rows(self, chosen: slice) -> Inspection:
        return Inspection._make(None if column is None else column[chosen] for column in self)


@dataclass(frozen=True)
class Scores:
    values: Floats
    """One row for each input and one column for each class. Labels are one-hot."""
    kind: Kind
    errors: dict[int, str] = field(default_factory=dict)
    """Why a row failed. Its values mean nothing."""
    decisions: NDArray[np.intp] | None = None
    """The model's own choice of class, if that may not be the top score."""
    inspection: Inspection | None = None
    """Only from a guarded model."""

    @classmethod
    def checked(
        cls, values: Floats, kind: Kind, errors: dict[int, str] | None = None, decisions: NDArray[np.intp] | None = None
    ) -> Scores:
        """Rows that are not finite become errors."""
        finite = np.asarray(np.isfinite(values).all(axis=1))
        broken = dict.fromkeys(np.flatnonzero(~finite).tolist(), "its scores are not finite numbers")
        return cls(np.where(finite[:, None], values, 0), kind, broken | (errors or {}), decisions)

    @classmethod
    def joined(cls, parts: Sequence[Scores]) -> Scores:
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(len(part.values) for part in parts[:-1])]).tolist()
        errors = {
            start + row: why for start, part in zip(starts, parts, strict=True) for row, why in part.errors.items()
        }
        decisions = [part.decisions for part in parts if part.decisions is not None]
        values = np.concatenate([part.values for part in parts])
        columns = zip(*(part.inspection for part in parts if part.inspection), strict=True)
        inspected = [None if column[0] is None else np.concatenate(column) for column in columns]
        inspection = Inspection._make(inspected) if inspected else None
        return cls(values, parts[0].kind, errors, np.concatenate(decisions) if decisions else None, inspection)

    @property
    def suspicion(self) -> Floats | None:
        return self.inspection.suspicion if self.inspection else None

    @property
    def flagged(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.values), dtype=bool) if self.suspicion is None else self.suspicion > 0

    @property
    def coarse(self) -> bool:
        """Whether these are labels, or probabilities so sure or so rounded that small changes don't show."""
        if self.kind != "probabilities":
            return self.kind == "labels"
        runner_up = np.sort(self.values, axis=1)[:, -2]  # the top one reads 1 long before this reads 0
        rounded = runner_up.round(_DECIMALS)
        return bool((abs(runner_up - rounded) <= _FLOAT32_STEP * (rounded > 0)).all())

    def __getitem__(self, rows: slice) -> Scores:
        errors = {row - rows.start: error for row, error in self.errors.items() if rows.start <= row < rows.stop}
        decisions = None if self.decisions is None else self.decisions[rows]
        return Scores(self.values[rows], self.kind, errors, decisions, self.inspection and self.inspection.rows(rows))

    def with_rows(self, rows: list[int], others: Scores) -> Scores:
        """These scores with `others` in the given rows, and no inspection."""
        values, decisions = self.values.copy(), None if self.decisions is None else self.decisions.copy()
        values[rows] = others.values
        if decisions is not None and others.decisions is not None:
            decisions[rows] = others.decisions
        return Scores(
            values, self.kind, self.errors | {rows[row]: why for row, why in others.errors.items()}, decisions
        )

    def logits(self) -> Floats:
        if self.kind != "probabilities":
            return self.values
        return np.log(np.maximum(self.values, _SMALLEST))

    def probabilities(self) -> Floats:
        if self.kind != "logits":
            return self.values
        powers = np.exp(self.values - self.values.max(axis=1, keepdims=True))
        return np.asarray(powers / powers.sum(axis=1, keepdims=True))
