"""What a new guard does to clean rows that it was not fitted on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textward.data.dataset import Example
from textward.errors import InputError
from textward.guards.alarm import Alarm, fewest_rows
from textward.guards.rows import MOST_CHECKED
from textward.guards.stages import Stages
from textward.guards.view import View
from textward.models.classifier import Classifier
from textward.models.scores import Scores

_MOST_CHECKED_IF_COSTLY = 200
_WORRYING_DROP = 0.03
_FEW_ALARMS = 10


def set_alarm(view: View, stages: Stages, rows: Sequence[Example], false_alarms: float) -> Alarm:
    assert stages.detector
    inputs = stages.cleaned([row.fields for row in rows])
    scores = view.score(inputs)
    found = stages.detector(view, inputs, scores)
    usable = np.isfinite(found)
    usable[list(scores.errors)] = False
    if usable.sum() < fewest_rows(false_alarms):
        cause = next(iter(scores.errors.values()), "the guard could not inspect it")
        raise InputError(f"The model failed on too many calibration texts to set a threshold. First: {cause}")
    return Alarm.set_on(found[usable], view.confidence(scores)[usable], false_alarms)


def checked_on(view: View, stages: Stages, rows: Sequence[Example]) -> dict[str, float] | None:
    rows = rows[: _MOST_CHECKED_IF_COSTLY if stages.glances else MOST_CHECKED]
    if not rows:
        return None
    inputs = [row.fields for row in rows]
    before, after = view.score(inputs), stages.answer(view, inputs)
    if len(before.errors) == len(rows):
        raise InputError(f"The model failed on every text. First: {before.errors[0]}")
    right = right_answers(view, rows, before), right_answers(view, rows, after, votes=bool(stages.smoother))
    shown = after.inspection.shown if after.inspection else inputs
    return {
        "rows": len(rows),
        "bare_accuracy": float(right[0].mean()),
        "guarded_accuracy": float(right[1].mean()),
        "rewritten": float(np.mean([old != new for old, new in zip(inputs, shown, strict=True)])),
    }


def right_answers(view: View, rows: Sequence[Example], scores: Scores, *, votes: bool = False) -> NDArray[np.bool_]:
    answers = scores.values.argmax(axis=1) if votes else view.model.rule.decide(scores)
    right = np.equal(answers, [view.model.classes.index(str(row.label)) for row in rows])
    right[list(scores.errors)] = False
    return right


def doubts(figures: Mapping[str, Any], model: Classifier, alarm: Alarm | None, *, given_calibration: bool) -> list[str]:
    check, false_alarms, found = figures["check"], figures["false_alarms"], []
    if check and check["bare_accuracy"] - check["guarded_accuracy"] > _WORRYING_DROP:
        found.append(
            f"Accuracy on clean text fell from {check['bare_accuracy']:.1%} to {check['guarded_accuracy']:.1%}."
        )
    if alarm and alarm.tied_at_top:
        found.append(
            f"The detector gives {alarm.tied_at_top:.1%} of clean texts its highest score, so it may never flag "
            "anything. Allow more --false-alarms than that, or use finer scores."
        )
    if false_alarms and figures["held_rows"] * false_alarms < _FEW_ALARMS:
        found.append(
            f"The threshold rests on only {figures['held_rows']:,} texts, so the share of false alarms may be far from "
            "what was asked. Give more with --calibration."
        )
    if false_alarms and not (model.seen.trained or given_calibration):
        found.append(
            "It is not known which rows this model was trained on. If they are those of DATA, new texts will raise "
            "more false alarms than asked: give others with --calibration."
        )
    return found
