"""Settings that were left open, chosen to suit the model, the data and the machine."""

import math
from collections.abc import Sequence
from typing import Any

from textward.data.dataset import Example
from textward.guards.settings import PAPER_PER_CLASS, CorrectingSettings
from textward.models.classifier import Classifier

_ATTACKS = ("gradient", "pwws", "deepwordbug")
_WORK_FOR_A_CORE = 1.2e11  # weights times tokens: 400 short texts on MiniLM
_FEWEST_TEXTS, _MOST_TEXTS = 200, 2000  # on a processor, for all classes together
_TEXTS_FOR_TUNING = 300
_TEXTS_FOR_CODE = 600
_SAMPLE = 200


def suited(
    settings: CorrectingSettings,
    model: Classifier,
    rows: Sequence[Example],
    *,
    has_gradient: bool,
    shares: tuple[float, float] | None,
) -> Any:
    """A guard with no share of attacked texts for training only tunes a number or two, and needs far fewer."""
    chosen: dict[str, Any] = {"suspects": settings.suspects or ("gradient" if has_gradient else "occlusion")}
    if shares:
        texts = _affordable_texts(model, rows) if model.savable else _TEXTS_FOR_CODE
        per_class = math.ceil((texts if shares[0] else min(texts, _TEXTS_FOR_TUNING)) / len(model.classes))
        chosen["per_class"] = settings.per_class or per_class
        chosen["attacks"] = settings.attacks or [name for name in _ATTACKS if has_gradient or name != "gradient"]
    return settings.model_copy(update=chosen)


def _affordable_texts(classifier: Any, rows: Sequence[Example]) -> int:
    import torch  # it takes seconds to import, and this model has done so already

    if classifier.model.device.type != "cpu":
        return PAPER_PER_CLASS * len(classifier.classes)
    tokens = [len(text.ids) for text in classifier.encoder.encode([row.fields for row in rows[:_SAMPLE]])]
    cost = max(1, classifier.model.num_parameters(exclude_embeddings=True) * sum(tokens) / len(tokens))
    return min(max(int(_WORK_FOR_A_CORE * torch.get_num_threads() / cost), _FEWEST_TEXTS), _MOST_TEXTS)
