"""The loop's own promises: the model's function, memory, resuming, and several processes."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from learners import assembled
from parts import CLASSES, reviews, save_tiny_model

import textward as tw
from textward.models.folder import CHECKPOINT
from textward.report.progress import duration
from textward.training.methods import METHODS
from textward.training.parts import Perturbation
from textward.training.quick_pass import QuickDropout
from textward.training.settings import TrainingSettings

TRAIN, TEST = reviews(100), reviews(30, seed=1)
INPUTS = [(text,) for text, _ in TEST]
NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0, "initializer_range": 0.3}


def write_rows(path, rows):
    path.write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in rows))
    return str(path)


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
@pytest.mark.parametrize("window", [1 << 21, 1000])
def test_the_quick_pass_has_the_models_own_logits_and_gradients(tmp_path, monkeypatch, family, window):
    monkeypatch.setattr("textward.training.quick_pass._WINDOW", window)
    folder = save_tiny_model(tmp_path, family, initializer_range=0.3)
    learner, rows = assembled(folder, "plain")
    batch, model = rows.plus([(("good film", "dull plot"), 0)]).batch(range(17)), tw.load(folder, device="cpu").model
    ours, theirs = learner.head.decoder(learner.backbone(batch.inputs)), model(**batch.inputs).logits
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    (ours + theirs).square().sum().backward()
    for name, weights in learner.backbone.model.named_parameters():
        torch.testing.assert_close(weights.grad.to_dense(), model.get_parameter(name).grad, atol=1e-2, rtol=1e-3)


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_the_quick_pass_drops_out_as_much_as_the_model_does(tmp_path, family):
    folder = save_tiny_model(tmp_path, family, initializer_range=0.3)
    learner, rows = assembled(folder, "plain")
    inputs, model = rows.batch([0] * 2000).inputs, tw.load(folder, device="cpu").model.train()
    with torch.no_grad():
        ours, theirs = learner.head.decoder(learner.train().backbone(inputs)), model(**inputs).logits
    np.testing.assert_allclose(ours.std(dim=0), theirs.std(dim=0), rtol=0.1)


@pytest.mark.parametrize("count", [10_000, 5_000_000])
def test_pooled_dropout_keeps_the_mean_and_differs_each_time(count):
    first, second = (QuickDropout(0.25)(torch.ones(count)) for _ in range(2))
    assert first.mean().item() == pytest.approx(1, abs=0.03)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.25**2, abs=0.015)


def test_when_memory_runs_out_batches_are_cut_up_and_the_model_is_the_same(tmp_path, caplog):
    folder = save_tiny_model(tmp_path, **NO_DROPOUT)

    def trained(room):
        class Cramped(Perturbation):
            def teach(self, lesson):
                super().teach(lesson)
                if lesson.batch.mask.numel() > room:
                    torch.empty(2**50)

        options = {"epochs": 1, "precision": "float32", "set": ["calibrate=false", "keep_failed=true"]}
        return tw.harden(folder, TRAIN, method=Cramped, **options).score(INPUTS).values

    with caplog.at_level("INFO"):
        np.testing.assert_allclose(trained(60), trained(10_000), atol=1e-4)
    assert "Memory ran out" in caplog.text
    with pytest.raises(tw.InputError, match="one text at a time"):
        trained(3)


class Stopped(BaseException):
    pass


def cut_off(monkeypatch, after_steps, *arguments, **options):
    from textward.training.learner import Learner

    steps, take_step = iter(range(after_steps)), Learner.take_step

    def counted(*given):
        if next(steps, None) is None:
            raise Stopped
        return take_step(*given)

    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(Learner, "take_step", counted)
        tw.harden(*arguments, **options)


@pytest.mark.parametrize("method", ["ward", "disib+freelb", "ib", "tavat", "fat", "dtrl"])
def test_a_resumed_training_ends_with_the_weights_of_an_unbroken_one(tiny_classifier, tmp_path, monkeypatch, method):
    settings = {"checkpoint_seconds": 0} | ({"attacks": "deepwordbug"} if method == "dtrl" else {})
    arguments, options = (tiny_classifier, TRAIN[:50]), {"method": method, "epochs": 2, "set": settings}
    cut_off(monkeypatch, 5, *arguments, **options, out=tmp_path)
    with pytest.raises(tw.InputError, match="holds no model"):
        tw.load(tmp_path)
    resumed, unbroken = tw.harden(*arguments, **options, out=tmp_path), tw.harden(*arguments, **options)
    assert resumed.fingerprint() == unbroken.fingerprint()
    assert resumed.origin.training | {"seconds": 0} == unbroken.origin.training | {"seconds": 0}
    assert not (tmp_path / CHECKPOINT).exists()


def test_a_checkpoint_is_for_one_training_and_is_replaced_only_on_request(tiny_classifier, tmp_path, monkeypatch):
    options = {"model": tiny_classifier, "data": TRAIN, "method": "plain", "out": tmp_path, "epochs": 2}
    cut_off(monkeypatch, 7, **options)
    swapped = [(text, CLASSES[1 - CLASSES.index(label)]) for text, label in TRAIN]
    for change, named in (({"data": swapped}, "the data"), ({"seed": 1}, "the seed"), ({"set": "clip=2"}, "clip")):
        with pytest.raises(tw.InputError, match=f"unfinished training, which differs in .*{named}"):
            tw.harden(**options | change)
    (tmp_path / CHECKPOINT / "state.safetensors").write_bytes(b"half")
    with pytest.raises(tw.InputError, match="damaged"):
        tw.harden(**options)
    assert tw.harden(**options, overwrite=True).fingerprint() == tw.harden(**options | {"out": None}).fingerprint()


def test_a_full_disk_stops_no_training_and_loses_no_model(tiny_classifier, tmp_path, monkeypatch, caplog):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("textward.training.checkpoints.save_file", full_disk)
    options = {"method": "disib", "epochs": 1, "set": "checkpoint_seconds=0"}
    saved = tw.harden(tiny_classifier, TRAIN, out=tmp_path / "first", **options)
    assert caplog.text.count("could not be written") == 1
    monkeypatch.setattr("textward.models.transformer.save_file", full_disk)
    with pytest.raises(tw.InputError, match="No space") as failure:
        tw.harden(tiny_classifier, TRAIN, out=tmp_path / "second", **options)
    assert failure.value.unsaved.fingerprint() == saved.fingerprint()


def test_a_killed_command_goes_on_where_it_was(tiny_classifier, tmp_path, caplog):
    rows, out = write_rows(tmp_path / "rows.csv", TRAIN), tmp_path / "model"
    command = [sys.executable, "-m", "textward", "harden", tiny_classifier, rows, "--out", str(out)]
    with subprocess.Popen([*command, "--method", "plain", "--epochs", "20"], stderr=subprocess.DEVNULL) as process:
        while not (out / CHECKPOINT / "state.safetensors").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    with caplog.at_level("INFO"):
        resumed = tw.harden(tiny_classifier, rows, method="plain", epochs=20, out=out)
    assert "Resuming" in caplog.text
    assert resumed.fingerprint() == tw.harden(tiny_classifier, rows, method="plain", epochs=20).fingerprint()


def test_two_processes_train_the_model_that_one_does(tmp_path):
    """The last batch has one text, so one process gets none of it."""
    folder, rows = save_tiny_model(tmp_path / "start", **NO_DROPOUT), write_rows(tmp_path / "rows.csv", TRAIN[:97])
    held = write_rows(tmp_path / "held.csv", TEST[:10])
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--standalone"]
    options = {"method": "plain", "validation": held, "precision": "float32", "device": "cpu", "epochs": 2}
    flags = [f"--{name}={value}" for name, value in options.items()] + ["--set=calibrate=false", "--json"]
    command = [*launch, "--local-addr=127.0.0.1", "-m", "textward", "harden", folder, rows, "--out=model", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["training"]["rows"] == 97
    alone = tw.harden(folder, rows, set="calibrate=false", **options).score(INPUTS).values
    np.testing.assert_allclose(tw.load(tmp_path / "model").score(INPUTS).values, alone, atol=1e-3)
    assert abs(alone - tw.load(folder).score(INPUTS).values).max() > 0.05


def test_long_texts_make_whole_batches_in_bounded_pieces(tiny_classifier):
    _, rows = assembled(tiny_classifier, "plain", [("good film " * 40 + str(n), CLASSES[n % 2]) for n in range(70)])
    batches = rows.shuffled(32, 0.5, np.random.default_rng(0))
    assert sorted(map(len, batches)) == [6, 32, 32]
    assert list(map(len, rows.pieces(max(batches, key=len), 640))) == [10, 10, 10, 2]


def test_a_rare_class_is_repeated_by_the_root_of_its_rarity(tiny_classifier):
    _, rows = assembled(tiny_classifier, "plain", [(f"film {n}", CLASSES[n < 4]) for n in range(104)])
    for balance, repeats in ((0, 1), (0.5, 5), (1, 25)):
        times = np.bincount(np.concatenate(rows.shuffled(8, balance, np.random.default_rng(0))))
        assert times.tolist() == [repeats] * 4 + [1] * 100


@pytest.mark.parametrize(("rows", "epochs", "held"), [(500, 10, 50), (10_000, 4, 1000), (500_000, 1, 5000)])
def test_the_defaults_follow_the_size_of_the_data(rows, epochs, held):
    settings = TrainingSettings().with_validation_share(rows).suited_to(rows=rows, width=384, new_head=True)
    assert (settings.epochs, round(settings.validation_share * rows)) == (epochs, held)
    assert METHODS["augment"].settings().suited_to(rows=rows, width=384, new_head=True).epochs == max(epochs, 2)


def test_durations_read_well():
    assert list(map(duration, [0.2, 100, 200, 9000, 10**6])) == [
        "1 second",
        "100 seconds",
        "3 minutes",
        "2 hours",
        "12 days",
    ]
