"""From a classifier and labelled rows to a guarded classifier that knows how it was made."""

import pkgutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from textward.data.dataset import Example
from textward.data.leakage import SeenRows, row_hash
from textward.errors import InputError
from textward.guards.checking import checked_on, doubts, set_alarm
from textward.guards.cleaning.cleaner import Cleaner
from textward.guards.folder import Blueprint, is_weights
from textward.guards.guarded import Guarded
from textward.guards.learning import Learner, Records
from textward.guards.methods import CLEANING_GUARDS, Guard
from textward.guards.own import OwnStages
from textward.guards.probe import Probe
from textward.guards.proofreading import suited_cleaner
from textward.guards.rows import split_rows
from textward.guards.settings import CorrectingSettings, GuardSettings, SmoothSettings, WardSettings
from textward.guards.stages import Stages
from textward.guards.tuning import suited_smoother
from textward.guards.view import View
from textward.models.classifier import Classifier
from textward.models.folder import Origin
from textward.saliency.methods import METHODS
from textward.text.display import quoted

DEFAULT_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Fitting:
    method: Guard
    settings: GuardSettings
    false_alarms: float | None
    """None for the default, or for the share that a kept detector had."""
    seed: int
    attack: Callable[[Classifier, Sequence[Example], str], Records]
    """Runs the named attack on a model, for every one of the rows."""
    say: Callable[[str], None]
    own: Any = None
    own_code: str | None = None
    attacked: Records = ()
    """Attacks on the bare model that were made earlier, to learn from in place of new ones."""
    even_odds: bool = False
    """Whether to flag as the papers do, wherever the detector's log-odds pass 0."""

    def run(self, source: Classifier, data: Sequence[Example], calibration: Sequence[Example] | None) -> Guarded:
        """A guarded `source` keeps the stages that this method has none of: its cleaner, or all but its cleaner."""
        started = time.perf_counter()
        model, stages, blueprint, seen = self._kept(source)
        view, settings = View(model), self.settings
        own = None if self.own is None else OwnStages.tried_on(self.own, self.method.name, view, data[0].fields)
        learner = Learner(view, self._detector_kind(), own, self.attacked)
        false_alarms = self._false_alarms(stages, learner.detects)
        if isinstance(settings, CorrectingSettings):
            learner.check_model(self.method.name, settings, data[0].fields)
        rows = split_rows(data, calibration, seen.trained, false_alarms, self.seed, learns=self.method.learns)

        if settings.clean:
            self.say(f"Learning the vocabulary of {len(rows.fitting):,} texts")
            texts = [text for row in rows.fitting for text in row.fields]
            cleaner = Cleaner.fit(texts, model.special_tokens().every)
            if isinstance(settings, WardSettings):
                cleaner, settings = suited_cleaner(cleaner, view, rows, settings, self.say)
            stages = replace(stages, cleaner=cleaner)
        figures: dict[str, Any] = {}
        if isinstance(settings, SmoothSettings):
            smoother = suited_smoother(view, settings, rows.fitting, self.seed)
            stages = replace(stages, smoother=smoother)
            settings = settings.model_copy(update={"mask_with": smoother.mask_with})
        elif isinstance(settings, CorrectingSettings):
            origin = Origin(method="clean", base_model=model.name)
            victim = Guarded(view.model, Stages(stages.cleaner), Blueprint(method="clean"), origin, SeenRows())
            stages, settings, figures = learner.learn(
                stages, rows.fitting, settings, lambda some, name: self.attack(victim, some, name),
                false_alarms or DEFAULT_FALSE_ALARMS, self.seed, self.say,
            )  # fmt: skip
        if stages.detector and false_alarms:
            self.say(f"Setting the threshold on {len(rows.held):,} other texts")
            alarm = set_alarm(view, stages, rows.held, false_alarms)
            stages = replace(stages, alarm=alarm.model_copy(update={"threshold": 0.0}) if self.even_odds else alarm)
            figures["detection"] = learner.tested(stages)

        held, fitted = (frozenset(row_hash(row.fields) for row in part) for part in (rows.held, rows.fitting))
        learns = stages.cleaner or not (stages.smoother or (own and own.corrector))
        learnt = seen.trained | (fitted if learns else frozenset())
        trained = learnt | (held if stages.alarm else frozenset())
        probe = Probe.of(model, len(data[0].fields)) if stages.alarm and not is_weights(model) else None
        blueprint = blueprint.model_copy(update={"calibration_rows": sorted(trained - learnt), "probe": probe})
        figures |= {"rows": len(rows.fitting), "held_rows": len(rows.held)}
        figures["false_alarms"] = None if self.even_odds else false_alarms
        figures["check"] = checked_on(view, stages, rows.held)
        figures["warnings"] = doubts(figures, model, stages.alarm, given_calibration=calibration is not None)
        if self.false_alarms and not stages.alarm:
            figures["warnings"].append("This guard has no detector and flags nothing, so --false-alarms has no effect.")
        figures["seconds"] = round(time.perf_counter() - started, 1)
        name = self._name(blueprint, stages)
        used = settings.model_dump() | {"seed": self.seed}
        origin = Origin(method=name, base_model=model.name, settings=used, training=figures)
        return Guarded(model, stages, blueprint, origin, SeenRows(trained, (seen.validated | held) - trained))

    def _kept(self, source: Classifier) -> tuple[Classifier, Stages, Blueprint, SeenRows]:
        model = source.model if isinstance(source, Guarded) else source
        if model.guard:
            raise InputError(f"{quoted(model.name, 300)} has a guard of its own making, which can't be added to.")
        code = None if is_weights(model) else model.code
        fresh = Blueprint(method=self.method.name, own=self.own is not None, own_code=self.own_code, model_code=code)
        if not isinstance(source, Guarded):
            return model, Stages(), fresh, model.seen
        only_cleans = self.method.name in CLEANING_GUARDS
        if only_cleans and source.blueprint.method not in CLEANING_GUARDS:
            stages, blueprint = source.stages, source.blueprint
        elif source.stages.cleaner and not self.settings.clean:
            stages, blueprint = Stages(source.stages.cleaner), fresh
        else:
            self.say(f"Replacing the guard {source.guard}")
            return model, Stages(), fresh, model.seen
        self.say(f"Keeping {'all but the cleaner' if only_cleans else 'the cleaner'} of the guard {source.guard}")
        learnt = source.seen.trained - frozenset(source.blueprint.calibration_rows)
        return model, stages, blueprint, SeenRows(learnt, source.seen.validated)

    def _detector_kind(self) -> Any:
        """TextShield without any of its maps has no detector."""
        left_out = set(getattr(self.settings, "without", ()))
        if not self.method.detector or "all" in left_out or left_out == set(METHODS):
            return None
        return pkgutil.resolve_name(self.method.detector)

    def _false_alarms(self, kept: Stages, detects: bool) -> float | None:
        """None if there is no threshold to set."""
        if kept.alarm:
            return self.false_alarms or kept.alarm.false_alarms
        return (self.false_alarms or DEFAULT_FALSE_ALARMS) if detects else None

    def _name(self, blueprint: Blueprint, stages: Stages) -> str:
        if not stages.cleaner or blueprint.method in CLEANING_GUARDS:
            return blueprint.method
        return f"{'ward' if stages.cleaner.proofreads else 'clean'}+{blueprint.method}"
