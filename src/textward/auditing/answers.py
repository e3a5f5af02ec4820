"""A model's answer for one text, as the fields of a record."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textward.auditing.records import word_edits
from textward.models.classifier import Classifier
from textward.models.scores import Scores
from textward.text.edits import Edit, Fields, apply_edits


def clean_answer(classifier: Classifier, fields: Fields, scores: Scores) -> dict[str, Any]:
    if scores.errors:
        return {"prediction": None}
    probabilities = dict(zip(classifier.classes, scores.probabilities()[0].tolist(), strict=True))
    return {"scores": probabilities} | _verdict(classifier, fields, scores)


def adversarial_answer(
    classifier: Classifier, original: Fields, edits: Sequence[Edit], scores: Scores
) -> dict[str, Any]:
    fields = apply_edits(original, edits)
    found = {"text": fields[0], "text_pair": fields[1] if len(fields) > 1 else None}
    found |= {} if scores.errors else _verdict(classifier, fields, scores)
    return {f"adversarial_{name}": value for name, value in found.items()} | {"edits": word_edits(edits)}


def _verdict(classifier: Classifier, fields: Fields, scores: Scores) -> dict[str, Any]:
    found: dict[str, Any] = {"prediction": classifier.classes[int(classifier.rule.decide(scores)[0])]}
    if scores.inspection and tuple(scores.inspection.shown[0]) != fields:
        found["shown"] = list(scores.inspection.shown[0])
    if scores.suspicion is not None:
        # JSON holds finite numbers only. What is no number doesn't flag, and nor does 0.
        found |= {"flagged": bool(scores.flagged[0]), "suspicion": float(np.nan_to_num(scores.suspicion[0]))}
    return found
