"""Fitting a detector and the corrector that goes with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from textward.auditing.records import Record
from textward.data.dataset import Example
from textward.data.leakage import row_hash
from textward.errors import InputError
from textward.guards.corrector import Corrector, CorrectorState
from textward.guards.detectors.detector import Detector, Lesson
from textward.guards.evidence import Attack, Evidence, balanced, gather, truth_of
from textward.guards.frequencies import count_words
from textward.guards.own import OwnStages
from textward.guards.settings import CorrectingSettings
from textward.guards.sizing import suited
from textward.guards.stages import Stages
from textward.guards.tuning import best_beta
from textward.guards.view import View
from textward.text.display import quoted
from textward.text.edits import Fields

Records = Sequence[Record]

_TUNING_SHARES = (0.0, 0.8)


class Learner:
    def __init__(self, view: View, kind: type[Detector] | None, own: OwnStages | None, attacked: Records = ()) -> None:
        self._view = view
        self._attacked = attacked
        self._kind = kind
        self._own = own
        self._evidence = Evidence([], [], [])
        self._has_gradient = False
        self.detects = bool(kind or (own and own.detector))

    def check_model(self, name: str, settings: CorrectingSettings, sample: Fields) -> None:
        """Refuses, before any work, a model that lacks what the guard needs."""
        model, needs = self._view.model, self._kind.needs if self._kind else ()
        self._has_gradient = model.savable and model.gradient("float32") is not None
        if ("gradient" in needs or settings.suspects == "gradient") and not self._has_gradient:
            needy = f"The guard {quoted(name)}" if "gradient" in needs else "The setting suspects=gradient"
            raise InputError(
                f"{needy} needs gradients, and {quoted(model.name, 300)} gives none. Give a Transformer, CNN or LSTM "
                "by its name or folder, or choose clean, fgws, wdr, margin or smooth."
            )
        scores = model.score([sample])
        if ("scores" in needs or settings.beta == "tuned") and scores.kind == "labels":
            raise InputError(
                f"The guard {quoted(name)} needs scores, but {quoted(model.name, 300)} gives only labels. Have it "
                "return probabilities, or choose clean or smooth."
            )

    def learn(
        self,
        stages: Stages,
        rows: Sequence[Example],
        settings: CorrectingSettings,
        attack: Attack,
        false_alarms: float,
        seed: int,
        say: Callable[[str], None],
    ) -> tuple[Stages, CorrectingSettings, dict[str, Any]]:
        """The stages with a detector and a corrector, the settings as they were used, and the sizes of the evidence."""
        view, kind, own = self._view, self._kind, self._own
        shares = (kind and kind.shares) or (_TUNING_SHARES if settings.beta == "tuned" else None)
        settings = suited(settings, view.model, rows, has_gradient=self._has_gradient, shares=shares)
        if shares:
            say(f"Making up to {settings.per_class:,} adversarial texts for each class")
            pool = rows if shares[0] else rows[: len(rows) // 2]  # the rest are for counting words
            records = self._attacked or gather(pool, attack, settings.attacks or (), settings.per_class)
            made = balanced(records, pool, shares, seed)
            self._evidence = Evidence._make(
                [text._replace(fields=stages.cleaned([text.fields])[0]) for text in part] for part in made
            )
        evidence = self._evidence
        apart = {text.source for text in evidence.development + evidence.test}
        counts = count_words(stages.cleaned([row.fields for row in rows if row_hash(row.fields) not in apart]))
        if kind and kind.shares:
            say("Fitting the detector")
        lesson = Lesson(view, evidence, counts, settings, false_alarms, seed)
        detector = kind.fit(lesson) if kind else own.detector if own else None
        corrector: Any = own and own.corrector
        if not corrector:
            state = CorrectorState(**settings.model_dump() | {"beta": 0}, counts=counts.kept)
            beta = settings.beta
            if beta == "tuned":
                beta = best_beta(view, detector, Corrector(state), evidence.development, false_alarms)
            corrector = Corrector(state.model_copy(update={"beta": beta}))
            settings = settings.model_copy(update={"beta": beta})
        tuned = {name: value for name, value in (detector.state if detector else {}).items() if name == "percentile"}
        sizes = {"adversarial_texts": sum(int(truth_of(part).sum()) for part in evidence)} if shares else {}
        return replace(stages, detector=detector, corrector=corrector), settings.model_copy(update=tuned), sizes

    def tested(self, stages: Stages) -> dict[str, int] | None:
        """On adversarial texts that nothing was fitted on. Their attacks are those of the training."""
        inputs = [text.fields for text in self._evidence.test if text.adversarial]
        if not (stages.detector and stages.alarm and inputs):
            return None
        found = stages.alarm.suspicion(stages.detector(self._view, inputs, self._view.score(inputs)))
        return {"adversarial": len(inputs), "adversarial_flagged": int((found > 0).sum())}
