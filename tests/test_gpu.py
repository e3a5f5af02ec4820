"""Every job on a GPU or, without one, on a pretend GPU that shows a tensor left on the wrong device."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
import transformers
from chats import QUICK, attacks, questions, save_chat_model
from parts import reviews, save_tiny_model
from pretend_gpu import pretend_gpu
from quick_settings import BRIEF, SMALL

import textward as tw
from textward.training.methods import METHODS

ROWS = reviews(120, seed=5)
TEXTS = [(text,) for text, _ in reviews(8, seed=6)]

gpu = nullcontext if torch.cuda.is_available() else pretend_gpu


def check_the_processor_agrees(model, folder):
    with gpu():
        scores = model.score(TEXTS).values
    np.testing.assert_allclose(tw.load(folder, device="cpu").score(TEXTS).values, scores, atol=1e-2)


@pytest.mark.parametrize(
    "mistake", [lambda there: there + torch.ones(2), np.asarray, lambda there: torch.ones(2)[there.long()]]
)
def test_a_tensor_on_the_wrong_device_shows(mistake):
    with gpu(), pytest.raises((RuntimeError, TypeError), match="device"):
        mistake(torch.ones(2, device="cuda") * 1)


@pytest.mark.parametrize(
    ("network", "method"), [*((None, name) for name in METHODS if name != "ibp"), ("cnn", "ibp"), ("lstm", "disib")]
)
def test_training(tiny_classifier, tmp_path, network, method):
    settings = BRIEF.get(method, {}) | ({"encoder": tiny_classifier} if network else {"learning_rate": 1e-4})
    precision = "float32" if network == "lstm" else "auto"  # some processors have no LSTM in 16 bits
    options = {"method": method, "epochs": 3 if network else 1, "precision": precision, "set": settings}
    with gpu():
        model = tw.harden(network or tiny_classifier, ROWS if network else ROWS[:40], **options, out=tmp_path)
        assert model.model.device.type == "cuda"
    check_the_processor_agrees(model, tmp_path)


@pytest.mark.parametrize("method", SMALL)
def test_guarding_and_auditing(tiny_classifier, tmp_path, method):
    with gpu():
        guarded = tw.guard(tiny_classifier, ROWS, method=method, set=SMALL[method], out=tmp_path)
        run = tw.audit(tmp_path, reviews(2, seed=7), max_queries=60)
    assert run.engine.device == "cuda" and run.summary.errors == 0 and run.summary.mean_queries > 1
    check_the_processor_agrees(guarded, tmp_path)


@pytest.mark.parametrize("attack", ["auto", "textbugger", "a2t", "bert-attack"])
def test_attacks_on_a_model_wide_enough_to_screen(tiny_encoder, tmp_path, attack):
    wide = save_tiny_model(tmp_path / "wide", hidden_size=256)
    masked = save_tiny_model(tmp_path / "masked", head=False)
    transformers.AutoModelForMaskedLM.from_pretrained(masked).save_pretrained(masked)
    with gpu():
        aids = {"sentence_encoder": tiny_encoder, "masked_model": masked}
        run = tw.audit(wide, reviews(4, seed=7), attacks=attack, max_queries=60, **aids)
    assert run.engine.device == "cuda" and run.summary.errors == 0 and run.summary.mean_queries > 1


def test_explaining_and_studying(tiny_classifier, tmp_path):
    expected = tw.explain(tw.load(tiny_classifier, device="cpu"), "a good film")
    with gpu():
        explained = tw.explain(tiny_classifier, "a good film")
        [studied] = tw.study(tiny_classifier, ROWS[:20], out=tmp_path / "study.html").models
    assert studied.accuracy == 1
    assert explained.maps == {name: pytest.approx(values, abs=1e-2) for name, values in expected.maps.items()}


def test_chat_models(tmp_path):
    start, prompts = save_chat_model(tmp_path / "start"), {"attacks": attacks(), "benign": questions()}
    with gpu():
        chat = tw.llm.harden(start, **prompts, code_word="pelican", set=QUICK, epochs=1)
        run = tw.llm.evaluate(chat, **prompts, examples=2)
        assert chat.model.device.type == "cuda"
    assert len(run.records) == 4
