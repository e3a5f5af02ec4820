import numpy as np
import pandas as pd
import pytest
from parts import CLASSES, Spy, keyword_logits, reviews, warning_codes
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import textward as tw


def fitted(estimator, rename=str):
    texts, labels = zip(*reviews(200), strict=True)
    return make_pipeline(TfidfVectorizer(), estimator).fit(texts, list(map(rename, labels)))


def test_wrapping_sends_no_query():
    assert Spy().batches == []


@pytest.mark.parametrize(
    "row",
    [
        [0.2, 0.8],
        np.log([0.2, 0.8]),
        np.array([1, 1 + np.log(4)]),
        {"Positive": 0.8, "negative": 0.2},
        0.8,
        [0.8],
        [{"label": "positive", "score": 0.8}, {"label": "negative", "score": 0.2}],
    ],
)
def test_every_form_of_scores_gives_the_same_prediction(row):
    [prediction] = tw.wrap(lambda texts: [row] * len(texts), CLASSES).predict(["a text"])
    assert (prediction.label, prediction.flagged, prediction.text) == ("positive", False, "a text")
    assert prediction.scores == pytest.approx({"negative": 0.2, "positive": 0.8})


def test_multi_label_scores_are_refused_even_when_some_are_exactly_zero_or_one():
    with pytest.raises(tw.InputError, match="Multi-label"):
        tw.wrap(lambda texts: [[1.0, 0.8, 0.0]], ["toxic", "insult", "threat"]).predict("a text")


def test_a_data_frames_columns_are_matched_by_name():
    model = tw.wrap(lambda texts: pd.DataFrame({"positive": [0.8], "negative": [0.2]}), CLASSES)
    assert model.predict("a text")[0].label == "positive"


@pytest.mark.parametrize("label", ["POSITIVE", 1, True])
def test_labels_may_be_names_or_positions(label):
    assert tw.wrap(lambda texts: [label] * len(texts), CLASSES).predict("a text")[0].label == "positive"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ([[0.9, 0.8]], "Multi-label"),
        ([[0.1, 0.2, 0.7]], "shape"),
        ([], "0 answers"),
        (["eggs"], "eggs"),
        (None, "Cannot read"),
    ],
)
def test_answers_that_cannot_be_trusted_are_refused(answer, cause):
    with pytest.raises(tw.InputError, match=cause):
        tw.wrap(lambda texts: answer, CLASSES).predict("a text")


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
def test_a_pipeline_with_string_classes_is_audited_as_it_is(estimator):
    pipeline = fitted(estimator)
    fooled = [
        record
        for record in tw.audit(pipeline, reviews(30, seed=1), max_queries=100).records
        if record.outcome == "fooled"
    ]
    assert len(fooled) >= 3
    assert all(pipeline.predict([record.adversarial_text])[0] != record.label for record in fooled)


def test_a_pipelines_own_threshold_decides():
    pipeline = fitted(FixedThresholdClassifier(LogisticRegression(), threshold=0.75))
    records = tw.audit(pipeline, reviews(60, seed=1), max_queries=100).records
    assert [record.prediction for record in records] == list(pipeline.predict([record.text for record in records]))
    assert any(record.prediction == "negative" and record.scores["positive"] > 0.5 for record in records)
    fooled = [record for record in records if record.outcome == "fooled"]
    assert set(pipeline.predict([record.adversarial_text for record in fooled])) == {"negative"}


def test_labels_in_another_order_do_not_swap_a_pipelines_columns():
    assert tw.wrap(fitted(LogisticRegression()), ["Positive", "Negative"]).predict("good")[0].label == "Positive"
    assert tw.wrap(fitted(LogisticRegression(), CLASSES.index), ["no", "yes"]).predict("good")[0].label == "yes"


def test_a_model_without_scores_is_told_which_attack_it_can_have():
    model = tw.wrap(lambda texts: [CLASSES[row.argmax()] for row in keyword_logits(texts)], CLASSES)
    rows = [("the film was really quite good and the cast was there", "positive")]
    with pytest.raises(tw.InputError, match=r"'pwws' needs scores.*one of auto"):
        tw.audit(model, rows, attacks="pwws")
    run = tw.audit(model, rows)
    assert [(edit.start, edit.end) for edit in run.records[0].edits] == [(26, 30)]
    assert "labels_only" in warning_codes(run)
