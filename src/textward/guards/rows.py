"""Which rows a guard learns from, and which set its threshold or check it."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from textward.data.dataset import Example
from textward.data.leakage import row_hash
from textward.errors import InputError
from textward.guards.alarm import fewest_rows

_CALIBRATION_SHARE, _CHECK_SHARE = 0.25, 0.1
_USUAL_CALIBRATION_ROWS = 1000  # 5% of false alarms is then good to about 1.4 points
_ALARMS_TO_SET_BY = 20
MOST_CHECKED = 500


class Rows(NamedTuple):
    fitting: list[Example]
    """In a seeded order, those that the model was not trained on first."""
    held: list[Example]


def split_rows(
    data: Sequence[Example],
    calibration: Sequence[Example] | None,
    learnt: Container[int],
    false_alarms: float | None,
    seed: int,
    *,
    learns: bool = True,
) -> Rows:
    """Held rows are distinct, are not fitted on, and are not among those that the model has `learnt`.

    They are a plain draw, so that they mix the classes as the data does. Without `false_alarms` they only check.
    """
    rows = _distinct(data, seed)
    unseen = [key for key in rows if key not in learnt]
    most = MOST_CHECKED if false_alarms is None else max(_USUAL_CALIBRATION_ROWS, int(_ALARMS_TO_SET_BY / false_alarms))
    fewest = 0 if false_alarms is None else fewest_rows(false_alarms)
    if calibration is None:
        share = _CHECK_SHARE if false_alarms is None else _CALIBRATION_SHARE if learns else 0.5
        held = {key: rows[key] for key in unseen[: min(most, max(fewest, int(share * len(rows))), len(rows) - 1)]}
        chosen = list(held.values())
    else:
        held = {key: row for key, row in _distinct(calibration, seed).items() if key not in learnt}
        chosen = list(held.values())[: MOST_CHECKED if false_alarms is None else None]
    if len(chosen) < fewest:
        where = "DATA can spare" if calibration is None else "--calibration has"
        raise InputError(
            f"Setting a threshold for {false_alarms:g} false alarms takes at least {fewest:,} distinct clean texts "
            f"that the model was not trained on, and {where} {len(chosen):,}. Give more with --calibration FILE."
        )
    fitting = [rows[key] for key in dict.fromkeys([*unseen, *rows]) if key not in held]
    if not fitting:
        raise InputError("The calibration rows are the rows of DATA. Give other rows, or leave --calibration out.")
    return Rows(fitting, chosen)


def _distinct(rows: Sequence[Example], seed: int) -> dict[int, Example]:
    order = np.random.default_rng(seed).permutation(len(rows)).tolist()
    return {row_hash(rows[index].fields): rows[index] for index in order}
