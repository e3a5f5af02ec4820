"""Classes that a model was never trained on, scored by how well a text entails a sentence about each."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.derived import Derived
from textward.models.model_options import with_option
from textward.models.multi_label import OneLabel
from textward.models.rule import Thresholds
from textward.models.scores import Scores
from textward.text.display import listed, quoted
from textward.text.edits import Fields

TEMPLATE = "This example is {}."


class PairRefused(InputError):
    """The fault is the caller's, which a service must tell from the model's own."""


def refuse_pairs(inputs: Sequence[Fields]) -> None:
    if any(len(fields) > 1 for fields in inputs):
        raise PairRefused("A zero-shot model reads single texts, not pairs. Repeat --text-column to join columns.")


class ZeroShot(Derived):
    """The arithmetic is that of transformers' zero-shot pipeline."""

    def __init__(self, nli: Classifier, labels: Iterable[str], template: str | None, multi_label: bool) -> None:
        labels, self._template = list(labels), template or TEMPLATE
        name = with_option(nli.name, "zero_shot", ",".join(labels))
        super().__init__(name, labels, nli, multi_label=multi_label or len(labels) == 1)
        if "{}" not in self._template:
            raise InputError(f"The template needs {{}} where the class goes, as in {quoted(TEMPLATE)}.")
        entails = [index for index, own in enumerate(nli.classes) if own.lower().startswith("entail")]
        if not entails or nli.multi_label:
            raise InputError(
                f"Zero-shot needs a model of natural language inference, with a class named entailment. "
                f"{quoted(nli.name, 300)} has {listed(nli.classes)}."
            )
        self._entails, self._contradicts = entails[0], -1 if entails[0] == 0 else 0
        self._hypotheses = [self._template.replace("{}", label) for label in labels]

    def _asked(self, inputs: Sequence[Fields]) -> Sequence[Fields]:
        refuse_pairs(inputs)
        return [(fields[0], hypothesis) for fields in inputs for hypothesis in self._hypotheses]

    def _read(self, scores: Scores) -> Scores:
        logits, count = scores.logits(), len(self.classes)
        values = logits[:, self._entails] - (logits[:, self._contradicts] if self.multi_label else 0)
        errors = {row // count: why for row, why in scores.errors.items()}
        return Scores(np.reshape(values, (-1, count)), "logits", errors)

    def narrowed(self, name: str, classes: tuple[str, str], index: int) -> Classifier:
        """The other labels' sentences need not be scored."""
        return OneLabel(name, classes, ZeroShot(self.inner, [self.classes[index]], self._template, True), 0)

    def configured(
        self,
        *,
        threshold: Thresholds | None = None,
        max_length: int | None = None,
        device: str | None = None,
        seed: int | None = None,
    ) -> Self:
        other = super().configured(threshold=threshold, max_length=max_length, device=device, seed=seed)
        for hypothesis in self._hypotheses:
            if hypothesis[other.inner.visible(("a " * (other.max_length or 1), hypothesis))[1] :].strip():
                raise InputError(f"{quoted(hypothesis)} takes over half of the window. Raise --max-length.")
        return other
