import json
import sys

import numpy as np
import pytest
from parts import keyword_logits, plain_logits, reviews, save_tiny_model

import textward as tw
from textward.api.predicting import predict
from textward.cli.predict import predict as predict_command

LABELS = ["toxic", "insult", "threat"]
TEXTS = [text for text, _ in reviews(12)]


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def moderation(texts):
    """Blame is an insult. The top score is always another label's."""
    return [[0.999, sigmoid(2 * row[0]), 0.2] for row in keyword_logits(texts)]


@pytest.fixture
def named(monkeypatch, request):
    monkeypatch.setitem(sys.modules, "moderating", request.module)
    return "moderating:moderation"


def test_one_label_is_audited_by_its_own_threshold():
    rows = [("the film was really quite bad and the cast was there", 1), ("a good film it was too", 0)]
    model = tw.load(moderation, labels=LABELS, label="Insult", threshold={"insult": 0.7, "toxic": 0.1, "threat": 0.3})
    assert (model.classes, model.rule.thresholds) == (("not insult", "insult"), {"insult": 0.7})
    record = tw.audit(model, rows, attacks="deepwordbug").records[0]
    assert (record.label, record.outcome) == ("insult", "fooled")
    assert 0.5 < moderation([record.adversarial_text])[0][1] < 0.7


def test_no_label_is_taken_silently():
    model = tw.wrap(moderation, LABELS, multi_label=True)
    for use in (lambda: tw.audit(model, [("bad", "toxic")]), lambda: model.predict("bad")):
        with pytest.raises(tw.InputError, match=r"label=NAME.*'toxic', 'insult', 'threat'"):
            use()
    with pytest.raises(tw.InputError, match="no label 'rude'"):
        tw.load(model, label="rude")
    with pytest.raises(tw.InputError, match="output=logits"):
        tw.wrap(lambda texts: [[3.0, -1, 0]], LABELS, label="toxic").predict("bad")


def test_predict_gives_every_label(named, capsys):
    options = {"labels": ",".join(LABELS), "threshold": ["threat=0.2"]}
    predict_command(f"{named}#multi-label", ["good", "bad"], as_json=True, **options)
    good, bad = json.loads(capsys.readouterr().out)
    assert (good["label"], good["labels"], bad["labels"]) == (None, ["toxic", "threat"], LABELS)
    predict_command(f"{named}#multi-label", ["good"], **options)
    assert capsys.readouterr().out == "toxic,threat\ttoxic=0.9990 insult=0.3208 threat=0.2000\tgood\n"


def test_a_guard_around_one_label_loads_again(named, tmp_path):
    rows = [(text, int(label == "negative")) for text, label in reviews(20)]
    tw.guard(f"{named}#label=insult", rows, labels=LABELS, threshold="insult=0.7", method="clean", out=tmp_path / "g")
    assert [each.label for each in tw.load(tmp_path / "g").predict(["b\u0430d", "film"])] == ["insult", "not insult"]


@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2"])
def test_a_transformers_label_keeps_its_sigmoid_gradients_and_engine(tmp_path, family):
    settings = {"id2label": dict(enumerate(LABELS)), "problem_type": "multi_label_classification"}
    folder = save_tiny_model(tmp_path / "all", family, initializer_range=0.3, **settings)
    expected, inputs = sigmoid(plain_logits(folder, TEXTS)), [(text,) for text in TEXTS]
    with pytest.raises(tw.InputError, match=r"multi-label.*'threat'"):
        tw.load(folder)
    np.testing.assert_allclose([list(each.scores.values()) for each in predict(folder, TEXTS)], expected, atol=1e-4)
    model = tw.load(f"{folder}#label=insult", threshold="insult=0.3", device="cpu")
    screen = model.screen(inputs, "auto")
    assert screen.name == ("direct" if family == "gpt2" else "float32")
    assert model.gradient("float32") is not None
    model.save(tmp_path / "one")
    saved = tw.load(tmp_path / "one")
    assert saved.rule.thresholds == {"insult": 0.3}
    for score in (model.score, screen.score, saved.score):
        np.testing.assert_allclose(score(inputs).probabilities()[:, 1], expected[:, 1], atol=1e-4)


def test_one_label_of_a_transformer_can_be_hardened(tmp_path):
    settings = {"id2label": dict(enumerate(LABELS)), "problem_type": "multi_label_classification"}
    rows = [(text, int(label == "negative")) for text, label in reviews(40)]
    hardened = tw.harden(save_tiny_model(tmp_path, **settings) + "#label=insult", rows, method="plain", epochs=1)
    assert hardened.classes == ("not insult", "insult")


def test_a_model_that_does_not_declare_itself_multi_label_must_be_told(tmp_path):
    folder = save_tiny_model(tmp_path / "two", initializer_range=0.3)
    with pytest.raises(tw.InputError, match="one label for each text"):
        tw.load(folder, label="positive")
    folder = save_tiny_model(tmp_path / "one", initializer_range=0.3, id2label={0: "toxic"})
    with pytest.raises(tw.InputError, match="regression"):
        tw.load(folder)
    [prediction] = tw.load(f"{folder}#multi-label&label=toxic").predict("bad")
    assert prediction.scores["toxic"] == pytest.approx(sigmoid(plain_logits(folder, ["bad"]).item()), abs=1e-4)
