import numpy as np
import pytest
from auditing.guarded import Guarded
from parts import keyword_model
from sklearn.metrics import f1_score, roc_auc_score, roc_curve

import textward as tw
from textward.auditing.detection import detection_figures


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_the_figures_are_scikit_learns_with_ties_and_weights(decimals, weighted):
    draw = np.random.default_rng(decimals)
    benign, adversarial = draw.normal(-1, 1, 400).round(decimals), draw.normal(0.7, 1, 90).round(decimals)
    weights = [draw.choice([1.0, 3.5], len(side)) if weighted else np.ones(len(side)) for side in (benign, adversarial)]
    found = detection_figures(benign, adversarial, *weights)
    truth, scores = [0] * 400 + [1] * 90, np.concatenate([benign, adversarial])
    balanced = np.concatenate([side / side.sum() for side in weights])
    false, true, _ = roc_curve(truth, scores, sample_weight=balanced, drop_intermediate=False)
    assert found.auroc == pytest.approx(roc_auc_score(truth, scores, sample_weight=balanced))
    assert found.f1 == pytest.approx(f1_score(truth, scores > 0, sample_weight=balanced))
    assert found.recall_at_1 == pytest.approx(true[false <= 0.01 + 1e-9].max())
    assert found.recall_at_5 == pytest.approx(true[false <= 0.05 + 1e-9].max())
    assert found.false_alarms == pytest.approx(np.average(benign > 0, weights=weights[0]))
    assert (found.clean, found.adversarial_flagged) == (400, (adversarial > 0).sum())


def test_a_threshold_needs_enough_clean_texts():
    found = {count: detection_figures(-np.arange(count), [-0.5, -30]) for count in (19, 20, 99, 100)}
    assert [each.recall_at_5 for each in found.values()] == [None, 0.5, 0.5, 0.5]
    assert [each.recall_at_1 for each in found.values()] == [None, None, None, 0.5]


def test_a_detector_that_says_one_thing_has_learnt_nothing():
    found = detection_figures([1] * 100, [1] * 5)
    assert (found.auroc, found.recall, found.recall_at_5, found.f1) == (0.5, 1, 0, pytest.approx(2 / 3))


def test_an_empty_side_leaves_figures_undefined_and_bad_scores_are_refused():
    found = detection_figures([-1, 1], [])
    assert (found.false_alarms, found.recall, found.f1, found.auroc) == (0.5, None, None, None)
    assert detection_figures([], [1]).false_alarms is None
    with pytest.raises(tw.InputError):
        detection_figures([np.nan], [1])


ROWS = [("a good film", "positive"), ("a great film", "positive"), ("2 b4d films", "negative")]


def disguises(word):
    return {"good": "gxod", "great": "gr3at"}.get(word)


def test_a_live_attack_records_what_the_guard_made_of_each_text():
    run = tw.audit(Guarded(), ROWS, attacks=disguises)
    summary, detection = run.summary, run.summary.detection
    assert [(each.outcome, each.flagged, each.adversarial_flagged) for each in run.records] == [
        ("fooled", False, False),
        ("fooled", False, True),
        ("survived", True, None),
    ]
    assert [(each.suspicion, each.shown) for each in run.records[1:]] == [(-0.5, None), (1.5, ["2 bad films"])]
    assert (summary.evaluation, run.settings.guard) == ("adaptive", "digits")
    assert (summary.fooled_unflagged, detection.false_alarms, detection.recall) == pytest.approx((1 / 3, 1 / 3, 0.5))


def test_every_evaluation_is_labelled_and_only_a_detector_has_figures():
    assert tw.audit(Guarded(), ROWS, attacks="deepwordbug", limits="stock").summary.evaluation == "direct"
    for model, evaluation in (keyword_model(), "direct"), (Guarded(detector=False), "adaptive"):
        summary = tw.audit(model, ROWS, attacks=disguises).summary
        assert (summary.evaluation, summary.detection, summary.fooled_unflagged) == (evaluation, None, None)


def test_false_alarms_are_weighted_back_to_the_file():
    rows = [("bad" + " film" * size, "negative") for size in range(270)]
    rows += [(f"good film {number}", "positive") for number in range(30)]
    detection = tw.audit(Guarded(), rows, attacks=disguises, examples=60).summary.detection
    assert (detection.clean, detection.clean_flagged, detection.false_alarms) == (60, 30, pytest.approx(0.1))
