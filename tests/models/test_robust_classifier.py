import numpy as np
import pandas as pd
import pytest
from parts import keyword_model, reviews
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import textward as tw
from textward.api.estimator import RobustClassifier

TEXTS, LABELS = map(list, zip(*reviews(40), strict=True))


@pytest.mark.parametrize(
    ("names", "label_map"),
    [
        (["negative", "positive"], None),
        ([0, 1], None),
        ([False, True], {False: "negative", True: "positive"}),
        ([7, 3], "7=negative,3=positive"),
    ],
)
def test_answers_are_in_the_labels_own_type_and_order(names, label_map):
    y = np.array([names[label == "positive"] for label in LABELS])
    fitted = RobustClassifier(keyword_model(), harden=None, guard="clean", label_map=label_map).fit(TEXTS, y)
    assert fitted.classes_.tolist() == sorted(names)
    assert fitted.predict(TEXTS).dtype == y.dtype
    assert fitted.predict(["g\u043eod", "dull"]).tolist() == names[::-1]
    assert (fitted.classes_[fitted.predict_proba(TEXTS).argmax(axis=1)] == y).all()


def test_it_works_in_scikit_learns_tools():
    estimator = RobustClassifier(keyword_model(), harden=None, guard="clean")
    steps = make_pipeline(FunctionTransformer(lambda frame: frame[["text"]]), estimator)
    frame = pd.DataFrame({"id": range(len(TEXTS)), "text": TEXTS})
    assert is_classifier(estimator)
    assert cross_val_score(steps, frame, LABELS, cv=2, scoring="roc_auc", error_score="raise").tolist() == [1, 1]
    with pytest.raises(NotFittedError):
        clone(estimator.fit(TEXTS, LABELS)).predict(TEXTS)
    with pytest.raises(tw.InputError, match="one for one"):
        estimator.set_params(guard=None).fit(TEXTS, ["positive"] * len(TEXTS))


def test_it_hardens_and_comes_back_from_its_folder(tiny_encoder, tmp_path):
    texts, labels = zip(*reviews(300), strict=True)
    y = [10 if label == "positive" else 2 for label in labels]
    fitted = RobustClassifier(tiny_encoder, harden="plain", guard="clean").fit(texts, y)
    assert fitted.score(texts, y) > 0.9
    fitted.model_.save(tmp_path / "model")
    loaded = RobustClassifier.load(tmp_path / "model")
    assert loaded.classes_.tolist() == [2, 10]
    np.testing.assert_allclose(loaded.predict_proba(TEXTS), fitted.predict_proba(TEXTS), atol=1e-5)


@pytest.mark.parametrize("y", [["positive", float("nan")], pd.array(["positive", None]), pd.Series(["positive", 0])])
def test_missing_or_mixed_labels_are_refused(y):
    with pytest.raises(tw.InputError, match="missing labels"):
        tw.RobustClassifier(keyword_model(), harden=None, guard=None).fit(["good", "bad"], y)
