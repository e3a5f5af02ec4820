"""An endpoint in the shape of Hugging Face's text classification. Its specification takes one text a request."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textward.data.dataset import label_key
from textward.errors import InputError
from textward.models.model_options import ModelOptions
from textward.models.remote.classifier import PROBE, Answer, RemoteClassifier
from textward.models.remote.endpoint import Endpoint, Failure
from textward.text.display import listed
from textward.text.edits import Fields

_ALL_LABELS = 1000  # top_k must be a number, and without it a pipeline gives the top label alone
_ROUNDING = 0.02


class HuggingFaceClassifier(RemoteClassifier):
    def __init__(self, endpoint: Endpoint, options: ModelOptions) -> None:
        path, where = endpoint.address.url.path, endpoint.address.shown
        first = _by_label(endpoint.post(path, self._body([PROBE])))
        if len(first) == 1 and not (options.labels or options.independent):
            raise InputError(f"{where} gives only its top label. Name all its classes with --labels.")
        classes = options.labels or sorted(first, key=_in_number_order)
        self._is_complete = len(first) >= len(classes)
        independent = self._is_complete and not _sums_to_one(first)
        declared = options.multi_label is not None or options.label is not None
        super().__init__(endpoint, path, classes, multi_label=options.independent if declared else independent)
        if not self._is_complete and len(classes) > 2:
            self.kind = "labels"
        self._answer(first)

    def _body(self, inputs: Sequence[Fields]) -> Any:
        [fields] = inputs
        text = fields[0] if len(fields) == 1 else {"text": fields[0], "text_pair": fields[1]}
        return {"inputs": text, "parameters": {"top_k": _ALL_LABELS}}

    def _read(self, reply: Any) -> list[Answer]:
        return [self._answer(_by_label(reply))]

    def _answer(self, scores: dict[str, float]) -> Answer:
        if unknown := [name for name in scores if label_key(name) not in self._positions]:
            raise InputError(
                f"{self.name} answered with {self._endpoint.address.redacted(listed(unknown))}, which is none of "
                f"{listed(self.classes)}. Name all its classes with --labels, and rename the data's with --label-map."
            )
        if not all(0 <= score <= 1 for score in scores.values()):
            raise Failure("its scores are not probabilities")
        known = {self._positions[label_key(name)]: score for name, score in scores.items()}
        top = max(known, key=known.__getitem__)
        if self.multi_label and not self._is_complete:
            raise InputError(f"{self.name} does not score every label, so no label's threshold can be applied.")
        if self.kind == "labels":
            return Answer(np.eye(len(self.classes))[top].tolist(), top)
        if not self._is_complete:
            known.setdefault(1 - top, 1 - known[top])
        if len(known) < len(self.classes):
            raise Failure("some classes have no score")
        if not self.multi_label and (not _sums_to_one(known) or known[top] < max(known.values())):
            raise InputError(
                f"The scores of {self.name} do not sum to 1. If it is multi-label, name the label at issue with "
                f"URL#label=NAME. It has {listed(self.classes)}."
            )
        return Answer([known[index] for index in range(len(self.classes))], top)


def _by_label(reply: Any) -> dict[str, float]:
    """Some servers put the list of labels in another list."""
    entries = reply[0] if isinstance(reply[0], list) else reply
    scores = {str(entry["label"]): float(entry["score"]) for entry in entries}
    if not scores:
        raise ValueError
    return scores


def _sums_to_one(scores: dict[Any, float]) -> bool:
    return abs(sum(scores.values()) - 1) <= _ROUNDING


def _in_number_order(label: str) -> tuple[str, int, str]:
    """Answers are sorted by score, which says nothing of the model's order. LABEL_2 goes before LABEL_10."""
    return label.rstrip("0123456789").casefold(), len(label), label
