import numpy as np
import pytest
import torch
from parts import CLASSES, keyword_logits, reviews, save_tiny_model

import textward as tw
from textward.data.sample import REVIEWS
from textward.models import engines, sketch
from textward.models.classifier import Screen
from textward.models.devices import has_onednn
from textward.models.packed import PackedModel, anatomy
from textward.models.variants import SketchingScore, Variants, sketch_of
from textward.text.edits import Edit

PWWS = {"attacks": "pwws", "limits": "stock", "examples": "all"}


def variants(fields, words):
    """With each of `words` in the place of "great"."""
    start = fields[-1].index("great")
    return Variants(fields, [[Edit(len(fields) - 1, start, start + len("great"), word)] for word in words])


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_with_every_token_computed_a_sketch_is_the_score(tmp_path, monkeypatch, family):
    for name, value in {"_JOINING": ((0, 99),), "_WORTHWHILE": 99, "_TEAM": 2}.items():
        monkeypatch.setattr(sketch, name, value)
    monkeypatch.setattr(sketch, "_FIRST_TOKEN_JOINS", 0)
    model = tw.load(save_tiny_model(tmp_path, family, initializer_range=0.3), device="cpu")
    with torch.no_grad():
        sketcher = sketch.Sketcher(PackedModel(anatomy(model.model), torch.float32), model.encoder)
    words, beyond_window = ["good", "bad", "dull", "story", "funny"], " and music" * 100
    shapes = [("the film was great",), ("the great cast" + beyond_window,), ("the plot", "was great really")]
    requests = [variants(shape, words) for shape in shapes]
    for request, estimates in zip(requests, sketcher(requests), strict=True):
        expected = model.score(request.base_and_inputs()[1:]).values
        assert np.ptp(expected[:, 0]) > 1e-3
        np.testing.assert_allclose(estimates.values, expected, atol=1e-4)


def test_estimates_find_the_word_that_matters_whatever_the_batch(distilbert):
    screen = distilbert.screen([row.fields for row in tw.read(REVIEWS)[:20]], "auto")
    if screen.device != "cpu" or not screen.tolerance:
        pytest.skip("only a processor's reduced engines sketch")
    text = "when the lights came up at the end of the night , all of us agreed that the film had been great ."
    words = ["good", "fine", "", "wonderful", "unwatchably dreadful", "superb", "lovely", "moving", "funny"]
    request, few = variants((text,), words), variants((text,), words[:3])
    [alone], [declined, _, pooled] = (
        sketch_of(screen.score)([request]),
        sketch_of(screen.score)([few, request, request]),
    )
    assert words[np.diff(alone.values).argmin()] == "unwatchably dreadful"
    assert declined is None
    np.testing.assert_allclose(pooled.values, alone.values, atol=0.02)


class Sketched(tw.Classifier):
    """A bag of words whose estimates are its logits times `sign`."""

    steady = True

    def __init__(self, sign):
        super().__init__("sketched", CLASSES)
        self.sign, self.scored, self.sketched = sign, [], []

    def score(self, inputs):
        self.scored += inputs
        return tw.Scores(keyword_logits(inputs), "logits")

    def screen(self, samples, precision, engine=None):
        return Screen("reduced", SketchingScore(self.score, self.sketch) if self.sign else self.score, 0.01)

    def sketch(self, requests):
        each = [request.base_and_inputs()[1:] for request in requests]
        self.sketched += [fields for inputs in each for fields in inputs]
        return [tw.Scores(self.sign * keyword_logits(inputs), "logits") for inputs in each]


def test_true_estimates_save_scores_and_every_text_is_still_a_query():
    plain, sketched = Sketched(0), Sketched(1)
    before, after = (tw.audit(model, reviews(30), **PWWS).records for model in (plain, sketched))
    assert len(sketched.scored) < 0.8 * len(plain.scored)
    assert [(each.edits, each.queries) for each in after] == [(each.edits, each.queries) for each in before]


def test_misleading_estimates_leave_no_more_survivors():
    misled = Sketched(-1)
    before, after = (tw.audit(model, reviews(30), **PWWS).records for model in (Sketched(0), misled))
    assert {each.outcome for each in before} == {"fooled", "survived"}
    assert all(new.outcome == "fooled" for old, new in zip(before, after, strict=True) if old.outcome == "fooled")
    assert sum(each.queries for each in after) >= len({*misled.scored, *misled.sketched})


@pytest.mark.parametrize(
    "options", [{"max_queries": 10_000}, {"limits": "textdefender"}, {"attacks": "auto", "limits": "standard"}]
)
def test_limited_queries_and_the_cascade_get_no_estimates(options):
    model = Sketched(1)
    assert tw.audit(model, reviews(4), **PWWS | options).summary.mean_queries > 3
    assert not model.sketched


@pytest.mark.parametrize(("precision", "engine"), [("float32", None), ("auto", "float32")])
def test_the_float32_engine_offers_no_estimates(distilbert, precision, engine):
    if distilbert.model.device.type != "cpu":
        pytest.skip("only a processor has this engine")
    assert not isinstance(distilbert.screen([("a fine film",)], precision, engine).score, SketchingScore)


@pytest.mark.parametrize("other", ["", "good"])
def test_a_long_text_beside_a_short_one_gives_several_probes(tmp_path, other):
    encoder = tw.load(save_tiny_model(tmp_path, max_position_embeddings=256)).encoder
    long = " ".join(text for text, _ in reviews(30))
    _, probes = engines._calibration_and_probes(encoder, [(long,), (other,)])
    assert len(set(probes)) >= 8


def test_two_long_texts_are_enough_to_calibrate_on(distilbert):
    if not has_onednn(distilbert.model.device):
        pytest.skip("this device has no int8")
    sentences = [row.text for row in tw.read(REVIEWS)]
    texts = [(" ".join(sentences[start : start + 16]),) for start in (0, 16)]
    screen = distilbert.screen(texts, "auto", "int8")
    assert abs(np.diff(screen.score(texts[1:]).values - distilbert.score(texts[1:]).values)) < screen.tolerance < 3
    with pytest.raises(tw.InputError, match="not available"):
        distilbert.screen([(text,) for text in sentences[:2]], "auto", "int8")
