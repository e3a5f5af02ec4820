import logging
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from parts import keyword_model, reviews

import textward as tw
from textward.saliency.maps import METHODS, Saliency
from textward.text.words import split_words

KINDS = ["bert", "distilbert", "electra", "cnn", "lstm"]
ODD = [("",), ("?! …",), ("good \ud800 film",), ("the film", "was dull"), ("", "good"), ("[SEP] bad [PAD] plot",)]
INPUTS = [(text,) for text, _ in reviews(40)] + ODD


def assert_same(first, second, tolerance=1e-3):
    for one, other in zip(first, second, strict=True):
        assert one.words == other.words
        for method, values in one.values.items():
            np.testing.assert_allclose(other.values[method], values, atol=tolerance * values.max(initial=0))


@pytest.mark.parametrize("kind", KINDS)
def test_any_text_gets_the_same_maps_in_any_batch(tiny, kind):
    classifier = tiny(kind)
    saliency = Saliency(classifier, columns="all", steps=3)
    saliency._network.most_tokens = 150
    together = saliency(INPUTS)
    np.testing.assert_allclose([maps.logits for maps in together], classifier.score(INPUTS).values, atol=1e-4)
    for fields, maps in zip(INPUTS, together, strict=True):
        assert maps.words == split_words(fields)
        assert tuple(maps.values) == METHODS
        for values in maps.values.values():
            assert values.shape == (len(maps.words), 2)
            assert values.dtype == np.float32
            assert (values >= 0).all()
    assert_same(together[-12:], [saliency([fields])[0] for fields in INPUTS[-12:]])
    assert saliency([]) == []


def test_pieces_add_up_to_their_word_and_punctuation_belongs_to_none(tiny):
    saliency = Saliency(tiny("bert"))
    joined, apart = saliency([("good-film !",), ("good - film !",)])
    assert [word.text for word in joined.words] == ["good-film"]
    assert joined.values["gradient"].sum() > apart.values["gradient"].sum()  # by the hyphen's share


def test_words_stop_where_the_model_does(tiny):
    classifier = tiny("bert")
    long, exact = Saliency(classifier)([("good film " * 200_000,), ("good film " * 31,)])
    assert len(long.words) == classifier.max_length - 2
    assert_same([long], [exact])


def test_words_after_an_enormous_one_keep_their_scores(tiny):
    huge, large = Saliency(tiny("bert"))([(f"the {'x' * size} was good",) for size in (1_000_000, 200)])
    assert [len(word.text) for word in huge.words] == [3, 1_000_000, 3, 4]
    np.testing.assert_allclose(huge.values["gradient"], large.values["gradient"], rtol=1e-4)


def test_the_first_column_is_the_class_that_a_threshold_decides(tiny):
    classifier = tiny("bert", ["a", "b", "c"])
    [plain] = Saliency(classifier, columns="all")(INPUTS[:1])
    weakest = classifier.classes[plain.logits.argmin()]
    [moved] = Saliency(classifier.configured(threshold={weakest: 1e-9}), columns="all")(INPUTS[:1])
    np.testing.assert_allclose(moved.values["guided"], plain.values["guided"][:, [2, 0, 1]], rtol=1e-5)


@pytest.mark.parametrize("lead", [30, 500])
def test_a_very_sure_model_keeps_its_order_of_words(tiny, lead):
    classifier = tiny("bert")
    classifier.model.classifier.bias.data[1] += lead
    [sure], [margin] = (Saliency(classifier, score=score)(INPUTS[:1]) for score in ("probability", "margin"))
    assert all((values > 0).all() for values in sure.values.values())
    ratios = sure.values["gradient"] / margin.values["gradient"]
    np.testing.assert_allclose(ratios, max(math.exp(sure.logits[0] - sure.logits[1]), 1e-25), rtol=1e-3)


@pytest.mark.parametrize("kind", ["bert", "electra", "lstm"])
def test_callers_modes_and_threads_change_nothing_and_the_model_is_untouched(tiny, kind):
    classifier, inputs = tiny(kind), INPUTS[:4]
    before = classifier.fingerprint()
    expected = Saliency(classifier)(inputs)
    with torch.inference_mode():
        saliency = Saliency(classifier)
        assert_same(expected, saliency(inputs))
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(saliency, [inputs] * 3):
            assert_same(expected, found)
    assert classifier.fingerprint() == before
    assert all(parameter.grad is None and parameter.requires_grad for parameter in classifier.model.parameters())
    assert not any(part._forward_hooks or part._backward_hooks for part in classifier.model.modules())


@pytest.mark.parametrize("kind", ["bert", "cnn", "lstm"])
def test_reduced_precision_stays_near(tiny, kind):
    classifier = tiny(kind)
    exact, quick = (Saliency(classifier, precision=name)(INPUTS[:8]) for name in ("float32", "auto"))
    for method in METHODS:
        first, second = (np.concatenate([maps.values[method] for maps in found]) for found in (exact, quick))
        assert np.abs(first - second).sum() < 0.15 * first.sum()


def test_an_unknown_family_is_warned_of(tiny, caplog):
    with caplog.at_level(logging.WARNING, "textward"):
        Saliency(tiny("electra"))
    assert "gradient x input" in caplog.text


def test_bad_requests_say_why(tiny):
    classifier = tiny("bert")
    with pytest.raises(tw.InputError, match="needs gradients"):
        Saliency(keyword_model())
    for options in ({"literal_mean": True}, {"steps": 0}, {"score": "loss"}, {"columns": "some"}):
        with pytest.raises(tw.InputError, match=next(iter(options)).replace("_", " ")):
            Saliency(classifier, **options)
    with pytest.raises(tw.InputError, match="'shap'"):
        Saliency(classifier)(INPUTS, ["shap"])
