"""Calibrated scores, refitted thresholds, and what counts as a failed training."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parts import CLASSES, reviews
from scipy.special import expit, softmax

import textward as tw
from textward.training.calibration import fitted_calibration, refitted_threshold
from textward.training.figures import validation_figures
from textward.training.parts import Head
from textward.training.verdict import doubts, shortfall


class Drowned(Head):
    def noise(self):
        return np.array([[1e6, 0], [0, 0]])


def noisy_reviews(count, seed):
    """One label in five is wrong."""
    rows = reviews(count, seed)
    return [(text, CLASSES[CLASSES.index(label) ^ (n % 5 == 0)]) for n, (text, label) in enumerate(rows)]


@pytest.mark.parametrize("overconfidence", [0.1, 1, 100])
def test_the_temperature_undoes_a_known_scaling(overconfidence):
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(20_000, 3))
    labels = (softmax(logits, axis=1).cumsum(axis=1) < random.random((20_000, 1))).sum(axis=1)
    assert fitted_calibration(overconfidence * logits, labels, np.zeros(3))[0] == pytest.approx(
        overconfidence, rel=0.03
    )


def test_eight_right_answers_earn_nine_tenths():
    temperature, _ = fitted_calibration(np.array([[0.0, 5.0]] * 8), np.ones(8, dtype=int), np.zeros(2))
    assert expit(5 / temperature) == pytest.approx(0.9, abs=1e-4)


def test_many_classes_do_not_cap_the_confidence():
    temperature, _ = fitted_calibration(np.eye(77), np.arange(77), np.zeros(77))
    assert softmax(np.eye(77)[0] / temperature)[0] > 0.97


def test_repeating_a_rare_class_does_not_inflate_its_scores(tiny_classifier):
    """A quarter of the texts with "good" are positive, and no others."""

    def rows(count, start):
        return [
            (f"{'good' if n % 7 == 0 else 'bad'} film {n}", CLASSES[n % 28 == 0]) for n in range(start, start + count)
        ]

    options = {"validation": rows(560, 560), "method": "plain", "epochs": 2, "threshold": "positive=0.1"}
    model = tw.harden(tiny_classifier, rows(560, 0), **options)
    assert not model.origin.training["failed"]
    scores = [each.scores["positive"] for each in model.predict([f"good film {n}" for n in range(2000, 2100)])]
    assert np.mean(scores) == pytest.approx(0.25, abs=0.08)


def test_the_model_is_judged_as_it_will_answer(tiny_classifier):
    rows = reviews(100, 4)
    options = {"validation": reviews(100, 5), "epochs": 1}
    drowned = tw.harden(tiny_classifier, rows, method=Drowned, set="keep_failed=true", **options).origin.training
    assert drowned["validation_as_saved"]["accuracy"] < 0.65
    assert "With its noise" in drowned["warnings"][0]
    strict = tw.harden(tiny_classifier, rows, method="plain", threshold="positive=0.99999", **options).origin.training
    assert (strict["validation"]["accuracy"], strict["validation_as_saved"]["accuracy"]) == (1, 0.5)
    assert "validation accuracy is 50.0%" in strict["warnings"][0]


def test_before_and_each_epoch_are_measured_as_those_models_predict(tiny_classifier):
    held = reviews(100, 5)

    def accuracy(model):
        return np.mean([model.predict(text)[0].label == label for text, label in held])

    masked = tw.harden(tiny_classifier, reviews(60, 4), validation=held, method="rsmi", epochs=1)
    assert masked.origin.training["epochs"][0]["accuracy"] == accuracy(masked) < 1
    again = tw.harden(masked, reviews(60, 4), validation=held, method="plain", epochs=1).origin.training
    assert again["validation_before"]["accuracy"] == accuracy(masked)
    assert "no longer masks" in again["warnings"][0]


def test_validating_on_rows_that_the_model_had_learnt_is_doubted(tiny_classifier):
    model = tw.harden(tiny_classifier, reviews(60, 4), validation=reviews(30), method="plain", epochs=1)
    assert "too hopeful" in model.origin.training["warnings"][0]


def test_scores_match_how_often_the_model_is_right_and_no_decision_changes(tiny_classifier):
    options = {"validation": noisy_reviews(200, 5), "method": "plain", "epochs": 2}
    raw, calibrated = (
        tw.harden(tiny_classifier, reviews(200, 4), set={"calibrate": on}, **options).predict(
            [text for text, _ in reviews(50, 6)]
        )
        for on in (False, True)
    )
    assert np.mean([max(each.scores.values()) for each in raw]) > 0.95
    assert np.mean([max(each.scores.values()) for each in calibrated]) == pytest.approx(0.8, abs=0.02)
    assert [each.label for each in raw] == [each.label for each in calibrated]


@given(st.integers(0, 10_000), st.floats(0.001, 0.999), st.integers(1, 40))
def test_a_refitted_threshold_raises_as_many_false_alarms(seed, bar, rows):
    random = np.random.default_rng(seed)
    is_member = random.random(rows) < 0.3
    before, after = expit(random.normal(size=(2, rows)) * [[4], [1]] + 2 * is_member)
    refitted = refitted_threshold(bar, before, after, is_member)
    assert 0 < refitted < 1
    assert (after[~is_member] >= refitted).sum() == (before[~is_member] >= bar).sum()


def test_without_false_alarms_a_threshold_keeps_its_recall_and_ties_raise_none():
    is_member = np.array([False, False, True, True])
    before = np.array([0.1, 0.2, 0.9999, 0.99999])
    assert 0.3 < refitted_threshold(0.999, before, np.array([0.2, 0.3, 0.7, 0.8]), is_member) <= 0.7
    assert refitted_threshold(0.15, before, np.array([0.3, 0.3, 0.7, 0.8]), is_member) > 0.3


def test_a_saved_threshold_is_refitted_and_one_given_to_harden_is_kept(tiny_classifier, tmp_path):
    held = noisy_reviews(200, 5)
    others = [text for text, label in held if label == "negative"]
    bar = 0.9  # the 20 mislabelled rows pass it now, and would not once the scores are calibrated to 0.8
    tw.load(tiny_classifier, threshold={"positive": bar}).save(tmp_path / "old")
    options = {"validation": held, "method": "plain", "epochs": 1}
    tw.harden(tmp_path / "old", reviews(100, 4), out=tmp_path / "new", **options)
    old, new = tw.load(tmp_path / "old"), tw.load(tmp_path / "new")
    assert [sum(each.label == "positive" for each in model.predict(others)) for model in (old, new)] == [20, 20]
    assert new.rule.thresholds["positive"] < bar
    assert new.origin.training["thresholds"]["positive"]["false_positive_rate"] == 0.2
    given = tw.harden(tmp_path / "old", reviews(100, 4), threshold="positive=0.3", **options)
    assert given.rule.thresholds == {"positive": 0.3}


def judged(labels, predicted):
    return validation_figures(np.eye(2)[predicted], np.array(labels)), np.array(labels)


def test_the_figures_are_those_of_scikit_learn():
    from sklearn import metrics

    random = np.random.default_rng(0)
    logits, labels = random.normal(size=(200, 4)), random.integers(4, size=200)
    assert validation_figures(logits, labels) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, logits.argmax(axis=1)),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, logits.argmax(axis=1)),
            "macro_f1": metrics.f1_score(labels, logits.argmax(axis=1), average="macro"),
            "loss": metrics.log_loss(labels, softmax(logits, axis=1)),
        }
    )


def test_a_model_that_finds_a_rare_class_is_no_failure_though_less_accurate_than_ignoring_it():
    labels = [1] * 20 + [0] * 980
    assert shortfall(*judged(labels, [0] * 1000))
    assert not shortfall(*judged(labels, [1] * 50 + [0] * 950))


def test_a_lead_that_luck_explains_is_doubted():
    figures, labels = judged([0, 1] * 50, [0, 1] * 26 + [1, 0] * 24)
    assert not shortfall(figures, labels)
    assert "by luck" in doubts(figures, labels)[0]
