import numpy as np
import pytest

import textward as tw
from textward.models.rule import Rule
from textward.models.scores import Scores

CLASSES = ["ham", "spam", "scam"]


def test_a_class_wins_exactly_when_it_reaches_its_threshold():
    scores = Scores(np.array([[0.7, 0.3, 0], [0.71, 0.29, 0], [0.1, 0.2, 0.7], [0.1, 0.1, 0.8]]), "probabilities")
    assert Rule(CLASSES, ["SPAM=0.3", "scam=0.8"]).decide(scores).tolist() == [1, 0, 0, 2]


def test_the_margin_is_the_distance_to_the_threshold_in_log_odds():
    scores = Scores(np.array([[0.5, 0.5]]), "probabilities")
    assert Rule(["ham", "spam"], {"spam": 0.2}).margin(scores, 1) == pytest.approx([-np.log(4)])


@pytest.mark.parametrize("thresholds", [{}, {"spam": 0.2}, {"ham": 0.7}, {"spam": 0.2, "scam": 0.3}])
@pytest.mark.parametrize("label", [0, 1, 2])
def test_the_margin_is_positive_exactly_when_the_decision_is_wrong(thresholds, label):
    rule, scores = Rule(CLASSES, thresholds), Scores(np.random.default_rng(0).normal(0, 2, (2000, 3)), "logits")
    assert ((rule.margin(scores, label) > 0) == (rule.decide(scores) != label)).all()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("spam", "CLASS=P"),
        ("spam=30", "between 0 and 1"),
        ("spam=nan", "between 0 and 1"),
        ("eggs=0.5", "unknown class 'eggs'"),
        (dict.fromkeys(CLASSES, 0.5), "without a threshold"),
    ],
)
def test_bad_thresholds_are_refused(given, cause):
    with pytest.raises(tw.InputError, match=cause):
        Rule(CLASSES, given)
