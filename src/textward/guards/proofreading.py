"""How boldly the guard ward may rewrite: as far as the model's answers on clean rows bear it."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from textward.data.dataset import Example
from textward.guards.checking import right_answers
from textward.guards.cleaning.cleaner import Cleaner
from textward.guards.rows import MOST_CHECKED, Rows
from textward.guards.settings import WardSettings
from textward.guards.stages import Stages
from textward.guards.view import View
from textward.text.proofreading.meanings import BOLD, CAUTIOUS
from textward.text.proofreading.usage import is_english_data

_FEWEST_HELD = 50
_AFFORDABLE_LOSS = 0.01
_STANDARD_ERRORS = 1.3


def suited_cleaner(
    cleaner: Cleaner, view: View, rows: Rows, settings: WardSettings, say: Callable[[str], None]
) -> tuple[Cleaner, WardSettings]:
    """With the settings as they were used."""
    texts = [text for row in rows.fitting for text in row.fields]
    origin, forced = getattr(view.model, "origin", None), settings.proofread
    usual = (BOLD, CAUTIOUS) if origin and origin.method == "ward" else (CAUTIOUS,)
    if forced is None and not is_english_data(texts):
        say("The proofreader knows only English, so this data gets the cleaner alone")
    elif forced is not False:
        checked = [*rows.held, *rows.fitting][: MOST_CHECKED if len(rows.held) < _FEWEST_HELD else len(rows.held)]
        counts, before = cleaner.counted(texts), None if forced else _right_behind(cleaner, view, checked)
        for odds in (settings.odds,) if settings.odds else usual:
            bolder = cleaner.with_proofreader(counts, odds)
            if before is None or not _costs_accuracy(before, _right_behind(bolder, view, checked)):
                return bolder, settings.model_copy(update={"proofread": True, "odds": odds})
        say("Proofreading costs this model accuracy, so it gets the cleaner alone")
    return cleaner, settings.model_copy(update={"proofread": False})


def _right_behind(cleaner: Cleaner, view: View, rows: Sequence[Example]) -> NDArray[np.bool_]:
    return right_answers(view, rows, view.score(Stages(cleaner).cleaned([row.fields for row in rows])))


def _costs_accuracy(before: NDArray[np.bool_], after: NDArray[np.bool_]) -> bool:
    """Whether it loses more than a point, and more than chance would."""
    lost = int(before.sum() - after.sum())
    return lost > max(_AFFORDABLE_LOSS * len(before), _STANDARD_ERRORS * math.sqrt((before != after).sum()))
