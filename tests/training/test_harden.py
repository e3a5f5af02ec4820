import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from parts import CLASSES, folder_contents, keyword_model, reviews, warning_codes

import textward as tw

TRAIN, TEST = reviews(300), reviews(60, seed=1)
INPUTS = [(text,) for text, _ in TEST]


def accuracy(model):
    return np.mean([each.label == label for each, (_, label) in zip(model.predict(INPUTS), TEST, strict=True)])


def test_a_new_process_gets_the_same_scores_length_and_threshold(tiny_classifier, tmp_path):
    model = tw.harden(tiny_classifier, TRAIN, epochs=1, max_length=8, threshold={"positive": 0.99999})
    model.save(tmp_path)
    texts = [text for text, _ in TEST]
    command = [sys.executable, "-m", "textward", "predict", str(tmp_path), *texts, "--json"]
    reloaded = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [each["scores"] for each in reloaded] == [
        pytest.approx(each.scores, abs=1e-6) for each in model.predict(texts)
    ]
    assert {each["label"] for each in reloaded} == {"negative"}
    manifest = json.loads((tmp_path / "textward.json").read_text())
    assert (manifest["format"], manifest["method"], manifest["classes"]) == (1, "ward", CLASSES)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".md", ".safetensors", ".svg"}


@pytest.mark.parametrize("method", ["plain", "disib", "ib"])
def test_a_trained_model_keeps_its_classes_and_what_it_knew(tiny_classifier, method):
    source = tw.load(tiny_classifier)
    before = source.score(INPUTS).values
    rows = [(text, label.upper()) for text, label in reviews(40, seed=2)]
    unmoved = tw.harden(source, rows, method=method, epochs=1, set={"learning_rate": 1e-12, "calibrate": False})
    assert unmoved.classes == source.classes
    np.testing.assert_allclose(unmoved.score(INPUTS).values, before, atol=1e-4)
    assert accuracy(tw.harden(source, rows, method=method)) >= 0.95
    np.testing.assert_array_equal(source.score(INPUTS).values, before)


def test_one_seed_gives_one_model_and_every_setting_acts(tiny_classifier):
    def weights(*settings, seed=0):
        return tw.harden(tiny_classifier, TRAIN[:64], method="disib", epochs=1, set=settings, seed=seed).fingerprint()

    changes = "sigma_r=10 sigma_n=1 code_gain=3 reconstruction_weight=0 independence_weight=0 clustering=off"
    changes += " cluster_radius=0.3 discriminator_loss=least_squares auxiliary_learning_rate=0.01 weight_decay=1"
    changes += " learning_rate=1e-4 batch_size=8 warmup=0.5 validation_share=0.3 clip=0.01 ramp=0.9 calibrate=false"
    assert weights() == weights()
    assert len({weights(), weights(seed=1), *map(weights, changes.split())}) == 2 + len(changes.split())


def test_the_best_epoch_is_the_one_kept(tiny_classifier):
    """The training labels are the wrong way round, so every epoch is worse on the validation rows."""
    backwards = [(text, CLASSES[1 - CLASSES.index(label)]) for text, label in TRAIN[:100]]
    model = tw.harden(
        tiny_classifier,
        backwards,
        method="plain",
        validation=TEST,
        epochs=8,
        precision="float32",
        set=["learning_rate=3e-3", "keep_failed=true"],
    )
    training = model.origin.training
    assert training["best_epoch"] == 1
    assert accuracy(model) == training["epochs"][0]["accuracy"] > training["epochs"][-1]["accuracy"]


def test_the_noisy_form_is_random_and_is_audited_on_its_mean(tiny_classifier, tmp_path):
    steady = tw.harden(tiny_classifier, TRAIN, method="disib", epochs=1)
    tw.harden(tiny_classifier, TRAIN, method="disib", epochs=1, set="inference=sample", out=tmp_path)
    noisy = tw.load(tmp_path)
    assert steady.predict("good film") == steady.predict("good film")
    assert noisy.predict("good film") != noisy.predict("good film")
    audit = partial(tw.audit, data=TEST[:12], max_queries=200)
    run = audit(noisy)
    assert run.records == audit(steady).records
    assert "random_model" in warning_codes(run)
    stock = [audit(noisy, limits="stock", attacks="pwws").records for _ in range(2)]
    assert stock[0] == stock[1] != audit(steady, limits="stock", attacks="pwws").records


def test_an_audit_leaves_out_the_rows_trained_on_in_any_generation(tiny_classifier):
    later = reviews(40, seed=8)
    model = tw.harden(tiny_classifier, later, validation=TEST, method="plain", epochs=1)
    run = tw.audit(model, [(text.upper(), label) for text, label in TRAIN + later], examples="all", max_queries=20)
    assert (run.summary.left_out, run.summary.examples) == (270 + 40, 30)
    assert "validation_rows" in warning_codes(run)
    with pytest.raises(tw.InputError, match="trained on all 40 rows"):
        tw.audit(model, later)


def test_a_model_no_better_than_the_commonest_class_is_no_result_unless_asked_for(tiny_encoder, tmp_path, caplog):
    options = {"method": "plain", "epochs": 2, "out": tmp_path / "new" / "model"}
    with pytest.raises(tw.InputError, match=r"Training failed.*no better than"):
        tw.harden(tiny_encoder, TRAIN, set="learning_rate=1e-12", **options)
    assert not list(tmp_path.iterdir())
    tw.harden(tiny_encoder, TRAIN, set=["learning_rate=1e-12", "keep_failed=true"], **options)
    assert "no better than" in caplog.text
    assert tw.load(options["out"]).origin.training["failed"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"method": "disib", "set": "sigma=3"}, "Unknown setting 'sigma'(?=.*'sigma_r')(?=.*'cluster_radius')"),
        ({"method": "augment", "set": "attacks=magic"}, "Unknown attack"),
        ({"method": "os:getcwd"}, "must be a textward.Method"),
        ({"method": "disib", "set": "inference=maybe"}, "inference cannot be 'maybe'"),
        ({"set": ["learning_rate=1e30", "tie=0"]}, "diverged"),
        ({"method": "magic"}, "Unknown method"),
        ({"epochs": 0}, "--epochs"),
        ({"data": [*TRAIN, ("so so", "neutral")]}, "'neutral'"),
        ({"data": TRAIN[::2]}, "two classes"),
        ({"data": TRAIN[:2]}, "too few rows"),
        ({"validation": TRAIN}, "validation rows are the training rows"),
        ({"model": keyword_model()}, "Only Hugging Face"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(tiny_classifier, tmp_path, change, cause):
    with pytest.raises(tw.InputError, match=cause):
        tw.harden(**{"model": tiny_classifier, "data": TRAIN, "out": tmp_path / "out"} | change)
    assert not list(tmp_path.iterdir())


def test_a_model_is_replaced_only_on_request_and_only_if_it_is_wholly_ours(tiny_classifier, tmp_path):
    tw.load(tiny_classifier).save(tmp_path)
    with pytest.raises(tw.InputError, match="earlier model"):
        tw.harden(tiny_classifier, TRAIN, out=tmp_path)
    tw.harden(tmp_path, TRAIN, method="disib", epochs=1, out=tmp_path, overwrite=True)
    assert tw.load(tmp_path).origin.method == "disib"
    (tmp_path / "notes.txt").write_text("mine")
    before = folder_contents(tmp_path)
    with pytest.raises(tw.InputError, match=r"notes\.txt"):
        tw.load(tiny_classifier).save(tmp_path, overwrite=True)
    assert folder_contents(tmp_path) == before


def test_whoever_may_read_a_folders_settings_may_read_its_weights(tiny_classifier, tmp_path):
    tw.guard(tw.harden(tiny_classifier, reviews(60), method="disib", epochs=1), reviews(60), out=tmp_path / "guard")
    (usual := tmp_path / "usual").touch()
    assert {path.stat().st_mode for path in (tmp_path / "guard").rglob("*.*")} == {usual.stat().st_mode}


def test_a_failed_save_leaves_the_earlier_model_whole(tiny_classifier, tmp_path, monkeypatch):
    def full_disk(folder):
        (folder / "model.safetensors").write_bytes(b"half")
        raise OSError(28, "No space left on device")

    model = tw.load(tiny_classifier)
    monkeypatch.chdir(tmp_path)
    model.save(".")
    before = folder_contents(Path())
    monkeypatch.setattr(model.model, "save_pretrained", full_disk)
    with pytest.raises(tw.InputError, match="No space"):
        model.save(".", overwrite=True)
    assert "config.json" in before
    assert folder_contents(Path()) == before
