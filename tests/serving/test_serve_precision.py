"""Reduced precision may move a score, but not a label."""

import numpy as np
import pytest
from parts import CLASSES, reviews, save_tiny_model

import textward as tw
from textward.models.classifier import Classifier, Screen
from textward.models.devices import find_device, half_precision
from textward.models.scores import Scores
from textward.serving.predictor import Predictor


class Margins(Classifier):
    """A text is its own margin. The reduced engine adds `error` to it, and claims to be within 0.01."""

    def __init__(self, error):
        super().__init__("margins", CLASSES)
        self.error = error

    def score(self, inputs, error=0.0):
        return Scores(np.array([[0, float(text) + error] for (text,) in inputs]), "logits")

    def screen(self, samples, precision, engine=None):
        if precision == "float32":
            return Screen("float32", self.score)
        return Screen(engine, lambda inputs: self.score(inputs, self.error), 0.01)


def margins(model, given, precision="auto", shared=True):
    answers = [each for each, _ in Predictor(model, precision)([(str(margin),) for margin in given], shared)]
    return pytest.approx([np.log(answer.scores["positive"] / answer.scores["negative"]) for answer in answers])


def test_texts_near_the_boundary_are_asked_again():
    assert margins(Margins(0.05), [-0.02, 2, -3]) == [-0.02, 2.05, -2.95]


def test_the_boundary_is_the_threshold():
    model = Margins(0.05).configured(threshold={"positive": 0.9})  # a margin of 2.197
    assert margins(model, [2.18, 0]) == [2.18, 0.05]


def test_an_error_larger_than_was_measured_widens_the_band():
    assert margins(Margins(0.5), [-0.45, -0.1, 5]) == [-0.45, -0.1, 5.5]


def test_a_lone_request_and_float32_are_exact():
    assert margins(Margins(0.05), [2], shared=False) == [2]
    assert margins(Margins(0.05), [2], precision="float32") == [2]


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    return tw.load(
        save_tiny_model(tmp_path_factory.mktemp("wide"), hidden_size=256, initializer_range=0.1), device="cpu"
    )


@pytest.mark.parametrize("guard", [None, "clean", "margin"])
def test_a_transformer_keeps_its_labels_flags_and_texts(wide, guard):
    texts = [(text,) for text, _ in reviews(60, seed=1)] + [("the film", "was dull"), ("",), ("g00d " * 100,)]
    bar = float(np.median([answer.scores["positive"] for answer in wide.predict(texts[1:])]))  # many lie near it
    model = wide.configured(threshold={"positive": bar + 1e-3})
    model = tw.guard(model, reviews(100), method=guard, false_alarms=0.3) if guard == "margin" else model
    model = tw.guard(model, reviews(100), method=guard) if guard == "clean" else model
    expected, served = model.predict(texts), [each for each, _ in Predictor(model, "auto")(texts, shared=True)]
    assert [(a.label, a.flagged, a.text) for a in served] == [(a.label, a.flagged, a.text) for a in expected]
    assert {answer.label for answer in served} == set(CLASSES)
    assert any(answer.flagged for answer in served) == (guard == "margin")
    moved = max(abs(a.scores["positive"] - b.scores["positive"]) for a, b in zip(served, expected, strict=True))
    reduced = guard != "margin" and half_precision(find_device("cpu"))
    assert 1e-4 < moved < 0.02 if reduced else moved < 1e-4
