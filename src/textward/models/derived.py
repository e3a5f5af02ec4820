"""A classifier whose scores are worked out from those of another."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

from textward.models.classifier import Classifier, Screen, SpecialTokens
from textward.models.rule import Thresholds
from textward.models.scores import Scores
from textward.text.edits import Fields


class Derived(Classifier):
    def __init__(self, name: str, classes: Iterable[object], inner: Classifier, *, multi_label: bool = False) -> None:
        super().__init__(name, classes, multi_label=multi_label)
        self.inner = inner.noise_free()
        self.max_length, self.rounding, self.steady = inner.max_length, inner.rounding, inner.steady

    def _asked(self, inputs: Sequence[Fields]) -> Sequence[Fields]:
        """What the inner model is sent."""
        return inputs

    @abstractmethod
    def _read(self, scores: Scores) -> Scores: ...

    def score(self, inputs: Sequence[Fields]) -> Scores:
        return self._score(self.inner.score, inputs)

    def _score(self, score: Callable[[Sequence[Fields]], Scores], inputs: Sequence[Fields]) -> Scores:
        return self._read(score(self._asked(inputs)))

    def screen(self, samples: Sequence[Fields], precision: str, engine: str | None = None) -> Screen:
        screen = self.inner.screen(self._asked(samples), precision, engine)
        return replace(screen, score=partial(self._score, screen.score), glance=None)

    def visible(self, fields: Fields) -> tuple[int, ...]:
        each = [self.inner.visible(asked)[: len(fields)] for asked in self._asked([fields])]
        return tuple(map(max, zip(*each, strict=True)))

    def special_tokens(self) -> SpecialTokens:
        return self.inner.special_tokens()

    def fingerprint(self) -> str | None:
        weights = self.inner.fingerprint()
        return weights and hashlib.sha256(f"{weights} {self.classes} {self._asked([('',)])}".encode()).hexdigest()

    def configured(
        self,
        *,
        threshold: Thresholds | None = None,
        max_length: int | None = None,
        device: str | None = None,
        seed: int | None = None,
    ) -> Self:
        other = super().configured(threshold=threshold)
        other.inner = self.inner.configured(max_length=max_length, device=device, seed=seed)
        other.max_length = other.inner.max_length
        return other
