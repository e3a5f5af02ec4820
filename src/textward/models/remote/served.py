"""An endpoint that `textward serve` runs."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from textward.data.dataset import label_key
from textward.errors import InputError
from textward.models.model_options import ModelOptions
from textward.models.remote.classifier import PROBE, Answer, RemoteClassifier
from textward.models.remote.endpoint import Endpoint
from textward.models.rule import Rule
from textward.models.scores import Inspection, Scores
from textward.text.display import listed
from textward.text.edits import Fields

_BATCH_SIZE = 64


class _ServersRule(Rule):
    """The server's label decides. Its thresholds only show a search where the boundary is."""

    def decide(self, scores: Scores) -> NDArray[np.intp]:
        return super().decide(scores) if scores.decisions is None else scores.decisions


class ServedClassifier(RemoteClassifier):
    def __init__(self, endpoint: Endpoint, options: ModelOptions, health: Mapping[str, Any]) -> None:
        path = f"{service_root(endpoint)}/predict"
        first = {} if health.get("classes") else endpoint.post(path, self._body([PROBE]))[0]
        classes = health.get("classes") or list(first["scores"])
        super().__init__(endpoint, path, classes)
        if options.labels and set(map(label_key, options.labels)) != self._positions.keys():
            raise InputError(f"{self.name} names its own classes: {listed(classes)}. Use --label-map, not --labels.")
        self.rule = _ServersRule(self.classes, health.get("thresholds") or {})
        self.guard = str(health["guard"]) if health.get("guard") else None
        self.has_detector = bool(health.get("detector", self.guard or "flagged" in first))
        self.batch_size = max(1, min(options.batch_size or _BATCH_SIZE, int(health.get("max_texts") or _BATCH_SIZE)))

    @property
    def model(self) -> Self:
        """What stands behind the server's guard can be reached only through it."""
        whole = copy.copy(self)
        whole.guard = None
        return whole

    def _body(self, inputs: Sequence[Fields]) -> Any:
        return {"texts": [fields[0] if len(fields) == 1 else fields for fields in inputs]}

    def _read(self, reply: Any) -> list[Answer]:
        return [
            Answer(
                [float(each["scores"][name]) for name in self.classes],
                self._positions[label_key(each["label"])],
                bool(each.get("flagged")),
                each["text"] if isinstance(each.get("text"), str) else None,
            )
            for each in reply
        ]

    def _scores(self, inputs: Sequence[Fields], answers: list[Answer], errors: dict[int, str]) -> Scores:
        shown = (
            fields if each.shown is None else (each.shown, *fields[1:])
            for fields, each in zip(inputs, answers, strict=True)
        )
        # The detector's own score stays on the server, so there are only two levels.
        suspicion = np.array([1.0 if each.flagged else -1.0 for each in answers]) if self.has_detector else None
        inspection = Inspection(np.fromiter(shown, dtype=object, count=len(inputs)), suspicion)
        return replace(super()._scores(inputs, answers, errors), inspection=inspection)


def service_root(endpoint: Endpoint) -> str:
    return endpoint.address.url.path.rstrip("/").removesuffix("/predict")
