"""WDR (Mosca et al. 2022): boosted trees on the margins that are left when each word in turn is made unknown."""

from collections.abc import Sequence
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from textward.guards.detectors.detector import Arrays, Detector, Lesson
from textward.guards.evidence import inputs_of, truth_of
from textward.guards.pieces import PIECE
from textward.guards.view import MOST_OCCLUDED_WORDS, View
from textward.models.scores import Floats, Scores
from textward.saliency.occlusion import Span
from textward.text.edits import Fields

_DEPTH = 3
_BOOSTING = {"n_estimators": 29, "learning_rate": 0.34, "subsample": 0.61, "max_features": 0.74, "min_samples_leaf": 10}
_NODES = 2 ** (_DEPTH + 1) - 1


class Wdr(Detector):
    shares = (0.7, 0.2)

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        training = lesson.evidence.training
        found = np.nan_to_num(reactions(lesson.view, inputs_of(training)))
        return cls({}, boosted_trees(found, truth_of(training), lesson.seed))

    def __call__(self, view: View, inputs: Sequence[Fields], scores: Scores) -> Floats:
        found = reactions(view, inputs)
        return np.where(np.isnan(found[:, 0]), np.nan, sum_of_leaves(self.arrays, found))


def reactions(view: View, inputs: Sequence[Fields]) -> NDArray[np.float32]:
    """A row for each text: the answer's margin without each word, the words that its logit misses most first."""
    table = np.zeros((len(inputs), MOST_OCCLUDED_WORDS), dtype=np.float32)
    for row, scores in zip(table, view.occluded(inputs, list(map(_spans, inputs))), strict=True):
        answer = int(view.model.rule.decide(scores)[0])
        order = np.argsort(scores.logits()[1:, answer], kind="stable")
        row[: len(order)] = -view.model.rule.margin(scores, answer)[1:][order]
        if scores.errors:
            row[:] = np.nan
    return table


def boosted_trees(table: NDArray[np.float32], truth: NDArray[np.bool_], seed: int) -> Arrays:
    """The trees as arrays, which can be saved without pickling. A leaf leads to itself."""
    from sklearn.ensemble import GradientBoostingClassifier  # it takes a second to import

    leaf = max(1, min(_BOOSTING["min_samples_leaf"], len(table) // 20))
    options = _BOOSTING | {"min_samples_leaf": leaf, "max_depth": _DEPTH, "random_state": seed % 2**32}
    booster = GradientBoostingClassifier(**options).fit(table, truth)
    shape = (len(booster.estimators_), _NODES)
    trees: dict[str, NDArray[np.generic]] = {name: np.zeros(shape, np.int64) for name in ("feature", "left", "right")}
    trees |= {"threshold": np.zeros(shape), "value": np.zeros(shape)}
    for number, (estimator,) in enumerate(booster.estimators_):
        tree, nodes = estimator.tree_, np.arange(estimator.tree_.node_count)
        is_leaf = tree.children_left < 0
        trees["feature"][number, nodes] = np.where(is_leaf, 0, tree.feature)
        trees["left"][number, nodes] = np.where(is_leaf, nodes, tree.children_left)
        trees["right"][number, nodes] = np.where(is_leaf, nodes, tree.children_right)
        trees["threshold"][number, nodes] = tree.threshold
        trees["value"][number, nodes] = booster.learning_rate * tree.value.ravel()
    return trees


def sum_of_leaves(trees: Arrays, table: NDArray[np.float32]) -> Floats:
    each = np.arange(len(trees["value"]))
    nodes = np.zeros((len(table), len(each)), dtype=np.int64)
    for _ in range(_DEPTH):
        below = np.take_along_axis(table, trees["feature"][each, nodes], axis=1) <= trees["threshold"][each, nodes]
        nodes = np.where(below, trees["left"][each, nodes], trees["right"][each, nodes])
    return np.asarray(trees["value"][each, nodes].sum(axis=1))


def _spans(fields: Fields) -> list[Span]:
    spans = ((field, *match.span()) for field, text in enumerate(fields) for match in PIECE.finditer(text))
    return list(islice(spans, MOST_OCCLUDED_WORDS))
