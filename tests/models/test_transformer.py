import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from parts import SST2_MODEL, plain_logits, reviews, save_tiny_model, warning_codes
from safetensors.torch import load_file, save_file

import textward as tw
from textward.data.sample import REVIEWS
from textward.models.devices import half_precision, has_onednn
from textward.models.tokens import length_batches

TEXTS = [(text,) for text, _ in reviews(40, seed=5)]
SAMPLE = tw.read(REVIEWS)


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "xlm-roberta", "albert", "gpt2"])
def test_every_path_gives_the_logits_of_plain_transformers(tmp_path, family):
    folder = save_tiny_model(tmp_path, family, initializer_range=0.3)
    model = tw.load(folder, device="cpu")
    inputs = [*TEXTS, ("good film", "a poor plot"), ("",)]
    expected = plain_logits(folder, inputs)
    screen = model.screen(inputs, "auto")
    assert screen.name == ("direct" if family in ("albert", "gpt2") else "float32")
    assert np.ptp(expected[:, 0]) > 0.1
    np.testing.assert_allclose(model.score(inputs).values, expected, atol=1e-4)
    np.testing.assert_allclose(screen.score(inputs).values, expected, atol=1e-4)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_long_text_is_cut_at_the_window(tmp_path, family):
    model = tw.load(save_tiny_model(tmp_path, family, initializer_range=0.3))
    first, second = model.score([("good " * 100,), ("good " * 100 + "bad " * 300_000,)]).values
    np.testing.assert_allclose(first, second, atol=1e-5)


def test_shortening_huge_texts_keeps_their_tokens(tiny_classifier):
    model = tw.load(tiny_classifier)
    texts = ["good " + "x" * 100_000 + " bad film", " " * 5000 + "good", "plot " * 9000, "好" * 5000]
    expected = model.tokenizer(texts, truncation=True, max_length=model.max_length)["input_ids"]
    assert [list(tokens.ids) for tokens in model.encoder.encode([(text,) for text in texts])] == expected


def test_no_query_is_spent_on_words_beyond_the_window(tiny_classifier):
    seen = "good great lovely superb funny good"
    runs = [
        tw.audit(tiny_classifier, [(seen + " bad" * extra, "positive")], max_length=8, attacks="pwws", limits="stock")
        for extra in (0, 500)
    ]
    assert runs[0].records[0].queries == runs[1].records[0].queries > 6
    assert ["truncated_texts" in warning_codes(run) for run in runs] == [False, True]


def test_batches_group_lengths_and_keep_to_their_limits():
    assert list(length_batches([5, 30, 5, 6, 5, 29], most_tokens=60, padding=0.0)) == [[0, 2, 4], [3], [5], [1]]
    assert list(length_batches([5, 30, 5, 6, 5, 29], most_tokens=60, padding=0.2)) == [[0, 2, 4, 3], [5, 1]]


@pytest.mark.parametrize("engine", ["int8", "bfloat16", "float32"])
def test_screening_agrees_with_float32_whatever_the_batch(distilbert, engine):
    device = distilbert.model.device
    if not {"int8": has_onednn(device), "bfloat16": half_precision(device) == torch.bfloat16}.get(engine, True):
        pytest.skip(f"this device has no {engine}")
    screen = distilbert.screen([row.fields for row in SAMPLE[:100]], "auto", engine)
    unseen = [row.fields for row in SAMPLE[100:160]]
    exact, quick = (np.diff(score(unseen).values).ravel() for score in (distilbert.score, screen.score))
    alone = np.array([np.diff(screen.score([fields]).values).item() for fields in unseen[:12]])
    assert np.mean(abs(quick - exact) <= screen.tolerance + 1e-3) >= 0.9
    assert screen.tolerance < 1.5
    np.testing.assert_allclose(alone, quick[:12], atol=1e-3 if device.type == "cpu" else 0.1)


def test_float32_precision_screens_in_float32(distilbert):
    screen = distilbert.screen([row.fields for row in SAMPLE[:40]], "float32")
    assert (screen.name, screen.tolerance) == ("float32", 0)


@pytest.fixture(scope="module")
def doubtful(distilbert):
    """Short texts near the boundary: quick to fool, and where a screen's error would show."""
    short = sorted((row.text for row in SAMPLE), key=len)[:150]
    answers = sorted(distilbert.predict(short), key=lambda answer: max(answer.scores.values()))
    return [(answer.text, answer.label) for answer in answers[:6]]


@pytest.mark.parametrize("limits", ["standard", "stock"])
@pytest.mark.parametrize("attack", ["auto", "pwws", "deepwordbug", "textfooler"])
def test_every_success_fools_plain_transformers(distilbert, doubtful, attack, limits):
    run = tw.audit(distilbert, doubtful, attacks=attack, limits=limits, max_queries=100)
    fooled = [record for record in run.records if record.outcome == "fooled"]
    replayed = plain_logits(SST2_MODEL, [record.adversarial_text for record in fooled]).argmax(axis=1)
    assert len(fooled) >= 3
    assert [distilbert.classes[index] for index in replayed] == [record.adversarial_prediction for record in fooled]
    assert all(record.adversarial_prediction != record.label for record in fooled)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_is_used_when_present_and_its_successes_hold_on_the_processor(tiny_classifier):
    run = tw.audit(tiny_classifier, reviews(40, seed=1))
    fooled = [record for record in run.records if record.outcome == "fooled"]
    answers = tw.load(tiny_classifier, device="cpu").predict([record.adversarial_text for record in fooled])
    assert run.engine.device == "cuda"
    assert "gradient" in {record.stage for record in fooled}
    assert [answer.label for answer in answers] == [record.adversarial_prediction for record in fooled]


def test_options_leave_the_loaded_model_as_it_was(tiny_classifier):
    model = tw.load(tiny_classifier)
    tw.audit(model, reviews(4, seed=9), threshold={"positive": 0.9}, max_length=10)
    assert (model.rule.thresholds, model.max_length) == ({}, 64)


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def drop_head(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({key: value.clone() for key, value in weights.items() if "classifier" not in key}, folder / "new")
    (folder / "new").replace(folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (drop_head, "weights are missing.*classifier"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "Cannot load"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "no tokenizer"),
        (lambda folder: (folder / "seen_rows.json").unlink(), "incomplete"),
        (lambda folder: edit_json(folder / "textward.json", format=99), "newer textward"),
        (lambda folder: edit_json(folder / "config.json", problem_type="multi_label_classification"), "multi-label"),
        (lambda folder: edit_json(folder / "config.json", architectures=["BertForTokenClassification"]), "no head"),
    ],
)
def test_a_folder_that_would_give_wrong_scores_is_refused(tiny_classifier, tmp_path, damage, cause):
    folder = shutil.copytree(tiny_classifier, tmp_path / "model")
    damage(folder)
    with pytest.raises(tw.InputError, match=cause):
        tw.load(folder)


@pytest.mark.parametrize("architectures", [["WeightedBert"], None])
def test_a_classifier_saved_from_a_subclass_keeps_its_head(tiny_classifier, tmp_path, architectures):
    folder = shutil.copytree(tiny_classifier, tmp_path / "model")
    edit_json(folder / "config.json", architectures=architectures)
    assert tw.load(folder).predict("good film") == tw.load(tiny_classifier).predict("good film")


def test_loading_runs_no_code_from_the_folder(tiny_classifier, tmp_path):
    folder = Path(shutil.copytree(tiny_classifier, tmp_path / "model"))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit_json(folder / "config.json", model_type="own", auto_map={"AutoConfig": "own.Config"})
    with pytest.raises(tw.InputError, match="Cannot load"):
        tw.load(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("key", ["attn_implementation", "experts_implementation"])
@pytest.mark.parametrize("kernel", ["nobody/kernel", "flash_attention_2"])
def test_loading_fetches_no_kernel(tiny_classifier, tmp_path, key, kernel):
    folder = Path(shutil.copytree(tiny_classifier, tmp_path / "model"))
    edit_json(folder / "config.json", **{key: kernel})
    with patch("transformers.integrations.hub_kernels.get_kernel_hub", side_effect=AssertionError):
        model = tw.load(folder)
    assert not model.model.use_kernels
    assert model.predict("good film") == tw.load(tiny_classifier).predict("good film")


def test_a_configuration_may_choose_plain_attention(tiny_classifier, tmp_path):
    folder = Path(shutil.copytree(tiny_classifier, tmp_path / "model"))
    edit_json(folder / "config.json", attn_implementation="eager")
    assert tw.load(folder).model.config._attn_implementation == "eager"


def test_offline_the_error_names_the_resource_and_a_way_out(tmp_path):
    code = (
        "import textward as tw\n"
        "model = tw.wrap(lambda texts: [[0, 1]] * len(texts), ['a', 'b'])\n"
        "assert tw.audit(model, [('a fine film', 'b')]).summary.examples == 1\n"
        "tw.audit(model, [('a fine film', 'b')], attacks='textfooler')"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    last = subprocess.run(
        [sys.executable, "-c", code], env=offline, capture_output=True, text=True
    ).stderr.splitlines()[-1]
    assert "InputError: Cannot load 'sentence-transformers/all-MiniLM-L6-v2'" in last
    assert "local copy" in last
