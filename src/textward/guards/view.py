"""What a guard's stages may ask of the model behind them."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from textward.models.classifier import Classifier
from textward.models.scores import Floats, Scores
from textward.saliency.occlusion import Span, occluded
from textward.text.edits import Fields

if TYPE_CHECKING:
    from textward.saliency.maps import Saliency

MOST_OCCLUDED_WORDS = 512
_MOST_OCCLUDED_CHARACTERS = 50_000_000  # for one text, all its copies together


class View:
    """The model without its noise, by its ordinary path or by a quicker `score`."""

    def __init__(
        self, model: Classifier, score: Callable[[Sequence[Fields]], Scores] | None = None, precision: str = "float32"
    ) -> None:
        self.model = model.noise_free()
        self.score = score or self.model.score
        self._precision = precision
        self._saliencies: dict[str, Saliency] = {}

    def saliency(self, **options: Any) -> Saliency:
        from textward.saliency.maps import Saliency  # torch takes seconds to import

        if (key := repr(sorted(options.items()))) not in self._saliencies:
            self._saliencies[key] = Saliency(self.model, precision=self._precision, **options)
        return self._saliencies[key]

    def occluded(self, inputs: Sequence[Fields], spans: Sequence[Sequence[Span]]) -> Iterator[Scores]:
        """For each input, its own scores and then those without each of its first spans that the model reads."""
        read = []
        for fields, own in zip(inputs, spans, strict=True):
            visible = self.model.visible(fields)
            most = min(MOST_OCCLUDED_WORDS, _MOST_OCCLUDED_CHARACTERS // max(1, sum(map(len, fields))))
            seen = [count for count, (field, start, _) in enumerate(own[:most], 1) if start < visible[field]]
            read.append(own[: max(seen, default=0)])
        return occluded(self.score, self.model.special_tokens().unknown, inputs, read)

    def confidence(self, scores: Scores) -> Floats:
        """How far each row is from another decision, in logits."""
        rule, lead = self.model.rule, np.empty(len(scores.values))
        decisions = rule.decide(scores)
        for label in np.unique(decisions).tolist():
            lead[decisions == label] = -rule.margin(scores, label)[decisions == label]
        return lead
