"""The vectors that a model decides by."""

from collections.abc import Sequence

import numpy as np
import torch

from textward.errors import InputError
from textward.models.engines import ordinary_engine
from textward.models.last_layer import last_layer
from textward.models.scores import Floats, Scores
from textward.models.transformer import TransformerClassifier
from textward.text.display import quoted
from textward.text.edits import Fields

_SAME_LOGIT = 1e-3


def codes_and_scores(classifier: TransformerClassifier, inputs: Sequence[Fields]) -> tuple[Floats, Scores]:
    """Both without noise. A model that was trained with no code gives the features that its last layer reads."""
    model, encoder, name = classifier.model, classifier.encoder, quoted(classifier.name, 300)
    last = last_layer(model)
    scores = classifier.noise_free().score(inputs)
    for error in scores.errors.values():
        raise InputError(f"{name} failed on a text: {error}")
    # The layer hands on what it reads, so a model that pools its tokens afterwards pools those.
    with last.register_forward_hook(lambda _layer, read, _logits: read[0]):
        features = ordinary_engine(model, encoder).outputs(encoder.encode(inputs), last.in_features)
    logits = features @ _array(last.weight).T + (0 if last.bias is None else _array(last.bias))
    if not np.allclose(logits, scores.logits(), rtol=_SAME_LOGIT, atol=_SAME_LOGIT):
        raise InputError(f"{name} has no one code for a text: its answers do not come from a single plain pass.")
    return features if classifier.projection is None else features @ _array(classifier.projection).T, scores


def _array(weights: torch.Tensor) -> Floats:
    return weights.detach().cpu().double().numpy()
