"""The plot of a training's curves, which is saved in the model folder."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from textward.models.card import CURVES
from textward.report.axes import Axis, axis_over, round_step
from textward.report.pages import render

Points = list[tuple[float, float]]

_OF_EVERY_METHOD = {"classification", "loss", "accuracy", "balanced_accuracy", "macro_f1"}
_MOST_TERMS = 12
_LEAST_SPAN_OF_SHARES = 0.1
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd")


class Panel(NamedTuple):
    title: str
    points: Points
    """Epochs done, and the value then."""
    axis: Axis
    in_percent: bool
    by_epoch: bool


def curve_files(training: dict[str, Any]) -> dict[str, str]:
    """File names with their text."""
    epochs = training.get("epochs")
    if not epochs:
        return {}
    logged = list(enumerate(epochs, 1))
    validated = [(0, training.get("validation_before") or {}), *logged]
    curve = training.get("curve")
    main = [
        _panel("Training loss", curve or _series(logged, "classification"), by_epoch=not curve),
        _panel("Validation loss", _series(validated, "loss")),
        _panel("Validation accuracy", _series(validated, "accuracy"), in_percent=True),
    ]
    if f1 := _series(validated, "macro_f1"):  # a chat model has none
        main.append(_panel("Validation macro-F1", f1, in_percent=True))
    terms = [name for name in dict.fromkeys(name for each in epochs for name in each) if name not in _OF_EVERY_METHOD]
    drawing = render(
        "curves.svg",
        script=None,
        main=main,
        terms=[_panel(str(name), _series(logged, name)) for name in terms[:_MOST_TERMS]],
        terms_left_out=len(terms[_MOST_TERMS:]),
        epochs=len(epochs),
        epoch_ticks=range(0, len(epochs) + 1, max(1, round(round_step(len(epochs))))),
        kept=training.get("best_epoch"),
        failed=training.get("failed", False),
    )
    return {CURVES: drawing.translate(_NOT_IN_XML)}


def _series(epochs: Iterable[tuple[int, dict[str, float]]], name: str) -> Points:
    return [(epoch, figures[name]) for epoch, figures in epochs if name in figures]


def _panel(title: str, points: Iterable[Sequence[float]], *, in_percent: bool = False, by_epoch: bool = True) -> Panel:
    finite = [(done, value) for done, value in points if value is not None and math.isfinite(value)]
    axis = axis_over([value for _, value in finite], _LEAST_SPAN_OF_SHARES * in_percent)
    return Panel(title, finite, axis, in_percent, by_epoch)
