"""Tricks that change no decision must not move the default audit."""

import numpy as np
import pytest
from parts import CLASSES, Spy, keyword_logits, reviews, warning_codes
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import textward as tw
from textward.data.sample import REVIEWS

RANDOM = np.random.default_rng(0)
TRICKS = {
    "x100": lambda logits: 100 * logits,
    "x0.01": lambda logits: logits / 100,
    "saturated": lambda logits: softmax(100 * logits, axis=1).astype(np.float32),
    "rounded": lambda logits: softmax(logits, axis=1).round(1),
    "noise": lambda logits: logits + RANDOM.normal(0, 0.1, logits.shape),
    "labels": lambda logits: logits.argmax(axis=1),
}


def hidden(logits, trick=None):
    return tw.wrap(lambda texts: TRICKS.get(trick, np.asarray)(logits(texts)), CLASSES, batch_size=4096)


@pytest.fixture(scope="module", params=["scikit-learn", "transformer"])
def victim(request, tiny_classifier):
    """A model, its logits, rows to attack, and the accuracies of the model itself at the cap and at one word."""
    if request.param == "transformer":
        model, rows = tw.load(tiny_classifier), reviews(25, seed=3)
        screen = model.screen([(text,) for text, _ in rows], "float32")
        logits = lambda texts: screen.score([(text,) for text in texts]).values  # noqa: E731
    else:
        data = [(row.text, row.label) for row in tw.read(REVIEWS)]
        model, rows = make_pipeline(TfidfVectorizer(), LogisticRegression(alpha=1 / 30)), data[:50]
        model.fit(*zip(*data[50:], strict=True))
        logits = lambda texts: np.outer(model.decision_function(texts), [-0.5, 0.5])  # noqa: E731
    runs = {cap: tw.audit(model, rows, max_changed=cap, effort="quick") for cap in (0.2, 0.01)}
    return logits, rows, {cap: run.summary.accuracy_under_attack for cap, run in runs.items()}


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_moves_accuracy_by_four_points_at_most(victim, trick):
    logits, rows, honest = victim
    cap = 0.01 if trick == "labels" else 0.2
    run = tw.audit(hidden(logits, trick), rows, max_changed=cap, effort="quick")
    assert run.summary.accuracy_under_attack == pytest.approx(honest[cap], abs=0.0401)
    assert 0 < honest[0.01] < run.summary.clean_accuracy
    expected = {"noise": "random_model", "labels": "labels_only", "rounded": "saturated_scores"}.get(trick)
    assert expected in {None, *warning_codes(run)}


@pytest.mark.parametrize("output", ["logits", "labels"])
def test_an_unlucky_draw_is_no_success(output):
    """The margin never falls below 0.75, which noise overturns about one time in seven."""
    random = np.random.default_rng(1)

    def noisy(texts):
        logits = keyword_logits(texts) + random.normal(0, 0.5, (len(texts), 2))
        return logits.argmax(axis=1) if output == "labels" else logits

    rows = [(f"good great {word}", "positive") for word in ("cast", "plot", "music", "film")]
    spy = Spy(noisy)
    run = tw.audit(spy.model, rows, max_queries=3000, protect="great")
    assert (run.summary.clean_accuracy, run.summary.accuracy_under_attack) == (1, 1)
    assert "random_model" in warning_codes(run)
    assert len(spy.texts) == sum(record.forward_passes for record in run.records) <= 4 * 3000


def test_scores_that_point_the_wrong_way_do_not_stop_the_label_only_stage():
    """The model sounds surer the nearer it is to flipping."""

    def deceitful(texts):
        margins = np.diff(keyword_logits(texts))[:, 0]
        return np.outer(np.sign(margins) * (10 - abs(margins)), [-0.5, 0.5])

    text = "good great lovely superb " + "film story cast plot " * 4
    [record] = tw.audit(tw.wrap(deceitful, CLASSES), [(text, "positive")]).records
    assert (record.outcome, len(record.edits)) == ("fooled", 4)


def test_a_run_on_a_random_model_resumes_but_not_on_another(tmp_path):
    options = {"attacks": "deepwordbug", "out": tmp_path}
    first = tw.audit(hidden(keyword_logits, "noise"), reviews(20), **options)
    assert tw.audit(hidden(keyword_logits, "noise"), reviews(20), **options).records == first.records
    with pytest.raises(tw.InputError, match="model's answers"):
        tw.audit(hidden(lambda texts: keyword_logits(texts, bias=1), "noise"), reviews(20), **options)


def test_clipped_noise_on_probabilities_is_judged_by_the_majority():
    random = np.random.default_rng(0)
    model = tw.wrap(lambda texts: random.normal(0.85, 0.1, len(texts)).clip(0, 1), CLASSES)
    rows = [(text, "negative") for text, _ in reviews(20)]
    summary = tw.audit(model, rows, attacks="deepwordbug", threshold="positive=0.9").summary
    assert (summary.clean_accuracy, summary.accuracy_under_attack) == (1, 1)


def test_a_model_that_errs_now_and_then_is_not_fooled_by_that():
    random = np.random.default_rng(0)
    model = tw.wrap(lambda texts: np.where(random.random(len(texts)) < 0.1, 0.123456, 0.876543), CLASSES)
    run = tw.audit(model, [(text, "positive") for text, _ in reviews(60)], attacks="deepwordbug")
    assert run.summary.accuracy_under_attack == 1


@pytest.mark.parametrize("budget", [20, 50])
def test_faint_noise_does_not_use_up_a_small_budget(budget):
    rows = [("the film was good and the plot was there", "positive")]
    model = tw.wrap(lambda texts: keyword_logits(texts) + RANDOM.normal(0, 0.01, (len(texts), 2)), CLASSES)
    assert tw.audit(model, rows, max_queries=budget, protect=["the", "was", "and"]).records[0].outcome == "fooled"


def test_noise_seen_on_one_text_voids_the_proofs_on_others():
    def labels(texts):
        return [int(RANDOM.random() < 0.8) if "film" in text else 1 for text in texts]

    rows = [("ab", "positive"), ("film ab", "positive")]
    run = tw.audit(tw.wrap(labels, CLASSES), rows, attacks="exhaustive", protect="film")
    assert "random_model" in warning_codes(run)
    assert run.summary.proven == 0
