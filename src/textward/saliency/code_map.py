"""How codes lie: a picture of them, and how well they part the classes."""

from collections.abc import Sequence

import numpy as np
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score

from textward.models.scores import Floats

_PERPLEXITY = 30


def silhouette(codes: Floats, labels: Sequence[str]) -> float:
    """By Euclidean distance between the codes themselves: t-SNE keeps neighbours, but not distances."""
    return float(silhouette_score(_centred(codes), np.unique(labels, return_inverse=True)[1]))


def flattened(codes: Floats, seed: int) -> Floats:
    """By t-SNE, centred in the unit square with one scale for both axes."""
    centred = _centred(codes)
    if not centred.any():  # a collapsed model, on which t-SNE would divide by zero
        return np.full((len(codes), 2), 0.5)
    perplexity = min(_PERPLEXITY, (len(codes) - 1) / 3)
    points = TSNE(perplexity=perplexity, random_state=seed % 2**32).fit_transform(centred / centred.std())
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray(0.5 + (points - (low + high) / 2) / (high - low).max(), dtype=float)


def _centred(codes: Floats) -> Floats:
    """Distances come from dot products, which lose their digits far from the origin."""
    return np.asarray(codes - np.median(codes, axis=0))
