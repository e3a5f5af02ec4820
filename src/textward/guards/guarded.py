"""A model behind a guard. It is a classifier like any other, so an audit attacks the whole of it."""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Self

from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.guards.folder import Blueprint, stages_digest, write_guard
from textward.guards.smoothing import Certificate
from textward.guards.stages import Stages
from textward.guards.through_cleaner import gradient_through, visible_through
from textward.guards.view import View
from textward.models.classifier import Classifier, Screen, SpecialTokens, as_fields
from textward.models.folder import Origin
from textward.models.rule import Rule, Thresholds
from textward.models.scores import Scores
from textward.models.slopes import Differentiate
from textward.options import share, whole_number
from textward.storage import folder_path
from textward.text.display import quoted
from textward.text.edits import Fields


class Guarded(Classifier):
    guard: str

    def __init__(self, model: Classifier, stages: Stages, blueprint: Blueprint, origin: Origin, seen: SeenRows) -> None:
        super().__init__(f"{model.name} + {origin.method}", model.classes)
        self.stages = stages
        self.blueprint = blueprint
        self.origin = origin
        self.guard = str(origin.method)
        self.cleaner = stages.cleaner
        self.has_detector = stages.alarm is not None
        self.seen = seen
        self._stand_before(model)

    def _stand_before(self, model: Classifier) -> None:
        self.model = model
        """The bare model."""
        self.rule = Rule(model.classes) if self.stages.smoother else model.rule  # its thresholds decide each vote
        self.max_length, self.rounding = model.max_length, model.rounding
        self.steady = model.steady and not self.blueprint.own
        self._view = View(model)

    def score(self, inputs: Sequence[Fields]) -> Scores:
        return self._score(self._view, inputs)

    def _score(self, view: View, inputs: Sequence[Fields]) -> Scores:
        scores = self.stages.answer(view, inputs)
        if view.model is self.model or self.stages.smoother or not scores.inspection:
            return scores
        # The stages look at a random model without its noise. Only the answer has it.
        answer = self.model.score(scores.inspection.shown.tolist())
        return replace(answer, errors=scores.errors | answer.errors, inspection=scores.inspection)

    def screen(self, samples: Sequence[Fields], precision: str, engine: str | None = None) -> Screen:
        bare = self._view.model.screen(self.stages.cleaned(samples), precision, engine)
        view = View(self.model, bare.score, precision if bare.tolerance else "float32")
        view.model = self._view.model
        glance = partial(self.stages.glance, view) if self.stages.glances else None
        return replace(bare, score=partial(self._score, view), glance=glance)

    def gradient(self, precision: str) -> Differentiate | None:
        """The bare model's, at the cleaned text. The other stages count as changing nothing."""
        gradient, cleaner = self.model.gradient(precision), self.stages.cleaner
        return gradient_through(cleaner, gradient) if gradient and cleaner else gradient

    def visible(self, fields: Fields) -> tuple[int, ...]:
        if self.stages.smoother or self.blueprint.own:  # masks, or a user's corrector, may bring the tail into view
            return tuple(map(len, fields))
        cleaner = self.stages.cleaner
        return visible_through(cleaner, self.model, fields) if cleaner else self.model.visible(fields)

    def as_read(self, text: str) -> str:
        return self.model.as_read(text)

    def special_tokens(self) -> SpecialTokens:
        return self.model.special_tokens()

    def noise_free(self) -> Classifier:
        if self._view.model is self.model or self.stages.smoother:
            return self
        steady = copy.copy(self)
        steady._stand_before(self._view.model)
        return steady

    def fingerprint(self) -> str | None:
        if self.blueprint.own or (weights := self.model.fingerprint()) is None:
            return None
        return hashlib.sha256(
            f"{weights} {self.model.rule.thresholds} {stages_digest(self.stages)}".encode()
        ).hexdigest()

    def configured(
        self,
        *,
        threshold: Thresholds | None = None,
        max_length: int | None = None,
        device: str | None = None,
        seed: int | None = None,
    ) -> Self:
        other = copy.copy(self)
        other._stand_before(self.model.configured(threshold=threshold, max_length=max_length, device=device, seed=seed))
        moved = (other.model.rule.thresholds, other.max_length) != (self.model.rule.thresholds, self.max_length)
        if moved and self.stages.alarm:
            raise InputError(
                f"The guard of {quoted(self.name, 300)} was set for its model's own --threshold and --max-length, and "
                "would raise a different share of false alarms under others. Guard the bare model with them."
            )
        return other

    def certify(
        self, texts: str | Iterable[str | Fields], samples: int = 5000, alpha: float = 0.05
    ) -> list[Certificate]:
        """For a `smooth` guard: how many words may change without changing each answer."""
        smoother = self.stages.smoother
        if smoother is None or self.stages.cleaner:
            raise InputError("Only the guard smooth gives certificates, and only with no cleaner before it.")
        count, alpha = whole_number("samples", samples, least=1), share("alpha", alpha)
        inputs = map(as_fields, [texts] if isinstance(texts, str) else texts)
        return [smoother.certify(self._view, fields, count, alpha) for fields in inputs]

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        write_guard(folder_path(folder), self.model, self.stages, self.blueprint, self.origin, self.seen, overwrite)
