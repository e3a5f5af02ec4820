"""What follows the last epoch: the model is calibrated and judged, by the path that it will predict on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from textward.data.dataset import Example
from textward.data.leakage import row_hash
from textward.models.classifier import Classifier
from textward.models.last_layer import last_layer
from textward.models.rule import Rule
from textward.models.scores import Floats, Scores
from textward.models.transformer import TransformerClassifier
from textward.text.display import listed
from textward.training import verdict
from textward.training.batches import class_repeats
from textward.training.calibration import fitted_calibration, refitted_threshold
from textward.training.figures import Figures, Labels, decision_figures, validation_figures
from textward.training.settings import TrainingSettings

_FEW_FOR_A_RATE = 100
_NOTABLE_CHANGE = 0.03


def labels_of(examples: Sequence[Example], classifier: Classifier) -> Labels:
    positions = {name: index for index, name in enumerate(classifier.classes)}
    return np.array([positions[str(example.label)] for example in examples], dtype=np.intp)


class Conclusion:
    """Calibrates `result` in place, and refits its thresholds if asked."""

    def __init__(
        self,
        source: TransformerClassifier,
        result: TransformerClassifier,
        training: Sequence[Example],
        held: Sequence[Example],
        settings: TrainingSettings,
        *,
        refit: bool,
    ) -> None:
        self._source, self._result, self._training = source, result, training
        self._inputs, self.labels = [row.fields for row in held], labels_of(held, source)
        self._unseen = np.array([row_hash(fields) not in source.seen.trained for fields in self._inputs])
        old = None if source.untrained else source.noise_free().score(self._inputs)
        logits, self.temperature = result.noise_free().score(self._inputs).logits(), 1.0
        if settings.calibrate:
            logits = self._calibrated(logits, settings.balance)
        new = Scores.checked(logits, "logits")
        self.before = None if old is None else validation_figures(old.logits(), self.labels)
        self.figures = validation_figures(logits, self.labels)
        self.thresholds = self._refitted(old, new) if refit and old is not None else {}
        is_random = result.noise_free() is not result
        drawn = result.configured(seed=0).score(self._inputs) if is_random else new
        self._drawn = self._judged(drawn.values.argmax(axis=1))
        self.as_saved = self._judged(result.rule.decide(drawn))
        """With its noise and its thresholds."""

    def failure(self) -> str | None:
        """A threshold is its user's choice: it can redeem a model, and is no ground for failing one."""
        if not verdict.shortfall(self.as_saved, self.labels):
            return None
        return verdict.shortfall(self.figures, self.labels) or verdict.shortfall(self._drawn, self.labels)

    def warnings(self) -> list[str]:
        source, result = self._source, self._result
        best = max(self.figures, self.as_saved, key=lambda figures: figures["balanced_accuracy"])
        found = verdict.doubts(best, self.labels) + verdict.decline(self.before, self.figures)
        if self.figures["accuracy"] - self.as_saved["accuracy"] > _NOTABLE_CHANGE or (
            verdict.shortfall(self.as_saved, self.labels) and not verdict.shortfall(self.figures, self.labels)
        ):
            found.append(
                f"With its noise or thresholds, the model's validation accuracy is {self.as_saved['accuracy']:.1%}, "
                f"and its mean recall {self.as_saved['balanced_accuracy']:.1%}."
            )
        if absent := sorted(set(source.classes) - {str(row.label) for row in self._training}):
            found.append(f"The data has no rows of {listed(absent)}, so the model may have forgotten them.")
        if seen := int((~self._unseen).sum()):
            found.append(
                f"The model had been trained on {seen:,} of the {len(self.labels):,} validation rows, so the figures, "
                "the calibration and any refitted threshold are too hopeful. Give new rows with --validation."
            )
        if source.synonym_code and result.synonym_code is source.synonym_code:
            found.append("The model was trained by sem before, and still reads its synonyms as one word.")
        if source.masking and not result.masking:
            found.append("The model was trained by rsmi before, and no longer masks words.")
        if source.noise is not None and result.noise is None:
            found.append("The model's answers were noisy before, and no longer are.")
        return found + [
            f"The threshold of {name} was refitted on only {each['rows']} rows of other classes. Check it on new data."
            for name, each in self.thresholds.items()
            if each["rows"] < _FEW_FOR_A_RATE
        ]

    def _calibrated(self, logits: Floats, balance: float) -> Floats:
        result, layer = self._result, last_layer(self._result.model)
        counts = np.bincount(labels_of(self._training, result), minlength=len(result.classes))
        lean = np.log(class_repeats(counts, balance)) * (layer.bias is not None)
        self.temperature, shift = fitted_calibration(logits, self.labels, lean)
        with torch.no_grad():
            layer.weight.div_(self.temperature)
            if layer.bias is not None:
                layer.bias.div_(self.temperature).add_(torch.from_numpy(shift).to(layer.bias))
        result.noise = None if result.noise is None else result.noise / self.temperature
        return logits / self.temperature + shift

    def _refitted(self, old: Scores, new: Scores) -> dict[str, dict[str, Any]]:
        """Rows that the old model was trained on would understate its false positives."""
        rows = self._unseen if self._unseen.any() else ~self._unseen
        before, after, refitted = old.probabilities()[rows], new.probabilities()[rows], {}
        for name, bar in self._source.rule.thresholds.items():
            index = self._source.classes.index(name)
            is_member = self.labels[rows] == index
            others = before[~is_member, index]
            refitted[name] = {
                "before": bar,
                "after": refitted_threshold(bar, before[:, index], after[:, index], is_member),
                "false_positive_rate": float((others >= bar).mean()) if len(others) else None,
                "rows": len(others),
            }
        self._result.rule = Rule(self._result.classes, [f"{name}={each['after']}" for name, each in refitted.items()])
        return refitted

    def _judged(self, decisions: Labels) -> Figures:
        return decision_figures(decisions, self.labels, len(self._result.classes))
