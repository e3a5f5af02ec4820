"""Proofs that no combination of word swaps changes the decision of a CNN or LSTM."""

import copy

import numpy as np
import torch

from textward.models.classifier import Classifier
from textward.models.intervals import feature_box, leads, word_boxes
from textward.models.networks import WordNetwork
from textward.models.proofs import Certifier, Swaps
from textward.models.quick_tokens import quick_encoder
from textward.models.scores import Floats
from textward.models.token_sets import SwapReader
from textward.models.transformer import TransformerClassifier
from textward.text.edits import Fields

_ROUNDING = 1e-3  # in logits; the bounds and the model's own answers are both computed in float32


def certifier_of(classifier: Classifier) -> Certifier | None:
    """None unless the classifier is nothing but a network, on tokens that end at every space."""
    if type(classifier) is not TransformerClassifier or not isinstance(classifier.model, WordNetwork):
        return None
    encoder = classifier.encoder
    if classifier.noise is not None or classifier.masking or encoder.code or quick_encoder(encoder) is encoder:
        return None
    return _NetworkCertifier(classifier)


class _NetworkCertifier:
    def __init__(self, classifier: TransformerClassifier) -> None:
        model, thresholds = classifier.model, classifier.rule.thresholds
        # A GPU's convolutions may round far more coarsely.
        self._model = model if model.device.type == "cpu" else copy.deepcopy(model).cpu()
        self._reader = SwapReader(classifier.encoder)
        self._bars = np.array([thresholds.get(name, np.nan) for name in classifier.classes])

    @torch.no_grad()
    def __call__(self, fields: Fields, swaps: Swaps) -> set[int]:
        model, classes = self._model, torch.arange(len(self._bars))
        sets, complete = self._reader.read(fields, swaps)
        if not complete:
            return set(classes.tolist())
        _, words = word_boxes(model.embeddings, [sets], "cpu")
        features = feature_box(model, words, torch.tensor([max(1, len(sets))]))
        most = torch.cat([leads(features, model.classifier, over[None]) for over in classes]).double().numpy()
        if not np.isfinite(most).all():
            return set(classes.tolist())
        return possible_decisions(most + _ROUNDING * (1 - np.eye(len(classes))), self._bars)


def possible_decisions(most: Floats, bars: Floats) -> set[int]:
    """Under a `Rule` with the thresholds `bars`, NaN for none, if logit j exceeds logit i by at most `most[i, j]`."""
    has_bar = ~np.isnan(bars)
    must_reach = np.exp(-np.logaddexp.reduce(most, axis=1)) >= bars
    may_reach = np.exp(-np.logaddexp.reduce(-most, axis=0)) >= bars
    beats = most < 0
    with_bar = may_reach & ~beats[must_reach].any(axis=0)
    without = ~must_reach.any() & ~beats[~has_bar].any(axis=0)
    return set(np.flatnonzero(np.where(has_bar, with_bar, without)).tolist())
