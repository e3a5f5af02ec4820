"""`guard`: put a model behind stages that clean, inspect and correct its input."""

import logging
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from textward.api.attack_choice import AttackChoice
from textward.api.fitting import hand_over, model_destination, read_both, stock_attack
from textward.api.loading import PYTHON_OBJECT, imported, load
from textward.data.classes import in_model_classes
from textward.data.columns import Column
from textward.data.labels import LabelMap
from textward.data.reading import Source
from textward.guards.methods import DEFAULT_GUARD, OWN, find_guard
from textward.models.rule import Thresholds
from textward.options import Overrides, check_precision, share, whole_number

if TYPE_CHECKING:
    from textward.guards.guarded import Guarded

_log = logging.getLogger("textward")


def guard(
    model: Any,
    data: Source,
    *,
    method: Any = DEFAULT_GUARD,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    false_alarms: float | None = None,
    calibration: Source | None = None,
    set: Overrides | None = None,
    seed: int = 0,
    text_column: Column | Sequence[Column] | None = None,
    pair_column: Column | None = None,
    label_column: Column | None = None,
    label_map: LabelMap | None = None,
    labels: str | Sequence[str] | None = None,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
    progress: bool | None = None,
) -> "Guarded":  # noqa: UP037 (imported late, and inspect.signature must work)
    """Fit a guard for a model, which stays as it is, and save both in `out` if that is given.

    `method` is a guard's name, or your own detector or corrector. A detector's threshold is set for a share of
    `false_alarms`, 5% by default. The options are those of `textward guard`.
    """
    from textward.guards.fitting import Fitting  # so that other commands start sooner

    check_precision(precision)
    seed = whole_number("--seed", seed, least=0)
    false_alarms = None if false_alarms is None else share("--false-alarms", false_alarms)
    code = method if isinstance(method, str) and PYTHON_OBJECT.fullmatch(method) else None
    own = imported(code) if code else None if isinstance(method, str) else method
    name = f"own:{getattr(own, '__name__', type(own).__name__)}"
    chosen = find_guard(str(method)) if own is None else OWN._replace(name=name)
    settings = chosen.settings.parse(set or {})
    AttackChoice(getattr(settings, "attacks", None))
    model_destination(out, overwrite)
    dataset, given = read_both(data, calibration, text_column, pair_column, label_column, label_map)
    source = load(model, labels=labels, threshold=threshold, max_length=max_length, device=device)

    attack = stock_attack(dataset.name, seed, precision, progress)
    say = _log.info if progress is not False else lambda message: None
    guarded = Fitting(chosen, settings, false_alarms, seed, attack, say, own, code).run(
        source,
        in_model_classes(dataset, source.classes),
        None if given is None else in_model_classes(given, source.classes),
    )
    hand_over(guarded, out, overwrite)
    return guarded
