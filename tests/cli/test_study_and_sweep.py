import csv
import json
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from parts import keyword_model, plain_logits, reviews
from safetensors.torch import load_file
from sklearn.metrics import silhouette_score
from typer.testing import CliRunner

import textward as tw
from textward.cli.main import app
from textward.data.leakage import row_hash
from textward.saliency.code_map import flattened, silhouette

LEARNT, NEW = reviews(48, seed=11), reviews(24, seed=12)
QUICK = {"method": "noise", "epochs": 1, "attacks": "deepwordbug", "examples": 4}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Path("reviews.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *LEARNT, *NEW])


@pytest.fixture(scope="module")
def coded(tiny_classifier, tmp_path_factory):
    folder = tmp_path_factory.mktemp("coded")
    settings = {"code_size": 5, "keep_failed": True}
    tw.harden(tiny_classifier, LEARNT, validation=NEW[:4], method="ib", epochs=1, set=settings, out=folder)
    return str(folder)


@pytest.fixture
def no_training(monkeypatch):
    return lambda: monkeypatch.setattr("textward.api.sweeping.harden", lambda *_, **__: pytest.fail("It trained."))


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def plain_features(folder, texts):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():
        return torch.cat([model.bert(**tokenizer(text, return_tensors="pt")).pooler_output for text in texts])


def test_a_silhouette_worked_by_hand():
    # Own class at 1; the other at 4.5 from the outer points, and 3.5 from the inner.
    codes = np.array([[0.0], [1], [4], [5]]) + 1e9
    assert silhouette(codes, list("aabb")) == pytest.approx((3.5 / 4.5 + 2.5 / 3.5) / 2)
    assert (flattened(np.ones((12, 3)), 0) == 0.5).all()


def test_a_study_agrees_with_plain_transformers(tiny_classifier, coded):
    found = json.loads(command(f"study {tiny_classifier} {coded} reviews.csv --out pages/study.html --json"))
    texts, labels = ([row[key] for row in found["examples"]] for key in ("text", "label"))
    assert sorted(zip(texts, labels, strict=True)) == sorted(NEW)
    assert (found["left_out"], found["validated"]) == (48, 4)
    assert [(each["space"], each["dimensions"]) for each in found["models"]] == [("features", 32), ("code", 5)]
    projections = torch.eye(32), load_file(Path(coded, "code.safetensors"))["weight"]
    for model, folder, projection in zip(found["models"], (tiny_classifier, coded), projections, strict=True):
        codes = (plain_features(folder, texts) @ projection.T).double().numpy()
        assert model["silhouette"] == pytest.approx(silhouette_score(codes, labels), abs=1e-4)
        right = plain_logits(folder, texts).argmax(axis=1) == (np.array(labels) == "positive")
        assert model["accuracy"] == pytest.approx(right.mean())
    assert [len(text["explanations"]) for text in found["texts"]] == [2, 2, 2]
    assert "Word significance" in Path("pages/study.html").read_text()


def test_a_study_replaces_only_a_study(tiny_classifier):
    with pytest.raises(tw.InputError, match="not a study page"):
        tw.study(tiny_classifier, NEW, out="reviews.csv")
    first = tw.study(tiny_classifier, NEW, examples=10, text=["the film was awful", ""], out="page.html")
    weights = first.texts[0].explanations[0].maps["significance"]
    assert np.argmax(weights) == 3
    assert sum(map(abs, weights)) == pytest.approx(1)
    assert "Silhouette" in command(f"study {tiny_classifier} reviews.csv --examples 10 --text good --out page.html")


def test_what_cannot_be_studied(tiny_classifier, coded):
    for models, data, options, cause in [
        ([], NEW, {}, "at least one model"),
        (keyword_model(), NEW, {}, "gives only its answers"),
        (tw.guard(keyword_model(), reviews(40), method="clean"), NEW, {}, "gives only its answers"),
        (tw.guard(tiny_classifier, reviews(40), method="clean"), NEW, {}, "has a guard"),
        (coded, LEARNT + NEW[:3], {}, "has 3 besides the 48"),
        (tiny_classifier, NEW[::2], {}, "needs two classes"),
        (tiny_classifier, reviews(5001, seed=13), {"examples": "all"}, "too many for t-SNE"),
    ]:
        with pytest.raises(tw.InputError, match=cause):
            tw.study(models, data, **options)


def test_a_sweep_audits_held_back_rows_and_resumes(tiny_classifier, no_training):
    line = f"sweep {tiny_classifier} reviews.csv --method noise --epochs 1 --set sigma_r=1 --set code_gain=3 "
    line += "--vary sigma_r=2,1 --vary code_gain=3 --attack deepwordbug --limits strict --examples 4 --out swept"
    found = json.loads(command(f"{line} --json"))
    assert [(row["setting"], row["value"], row["folder"]) for row in found["rows"]] == [
        ("sigma_r", 1, "01-sigma_r-1"),
        ("sigma_r", 2, "02-sigma_r-2"),
        ("code_gain", 3, "01-sigma_r-1"),
    ]
    audited = []
    for row in found["rows"][:2]:
        model, run = tw.load(f"swept/{row['folder']}/model"), tw.load_run(f"swept/{row['folder']}/audit")
        audited.append({row_hash(record.fields) for record in run.records})
        assert audited[-1] <= model.seen.validated - model.seen.trained
        assert (model.origin.settings["sigma_r"], run.settings.limits) == (row["value"], "strict")
        assert row["figures"]["accuracy_under_attack"] == run.summary.accuracy_under_attack
    assert audited[0] == audited[1]
    assert len(audited[0]) == 4

    no_training()
    assert json.loads(command(f"{line} --json")) == found
    assert "report.html" in command(line)
    with pytest.raises(tw.InputError, match=r"--set or --epochs changed"):
        command(f"{line} --set warmup=0.2")


def test_a_failed_value_is_a_row(tiny_classifier):
    rows = tw.sweep(tiny_classifier, LEARNT, validation=NEW, vary={"learning_rate": [1e30, 1e-4, 3]}, **QUICK).rows
    assert [row.failure and row.failure[:15] for row in rows] == [None, "Training failed", "Training diverg"]
    assert [row.figures is None for row in rows] == [False, True, True]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vary": {}}, "Name a setting"),
        ({"vary": "sigma_r"}, "no values"),
        ({"vary": ["sigma_r=1,2", "sigma=1,2"]}, "Unknown setting"),
        ({"vary": "sigma_r=1,-2"}, "cannot be '-2'"),
        ({"vary": "sigma_r=1,1.0"}, "twice"),
        ({"vary": "validation_share=0.1,0.2"}, "same rows"),
        ({"limits": "loose"}, "Unknown limits"),
        ({"examples": 0}, "--examples"),
        ({"out": "."}, "is not a sweep"),
        ({"validation": LEARNT}, "are the training rows"),
        ({"model": keyword_model()}, "can be hardened"),
    ],
)
def test_a_sweep_is_checked_before_any_training(tiny_classifier, no_training, options, cause):
    no_training()
    with pytest.raises(tw.InputError, match=cause):
        tw.sweep(**{"model": tiny_classifier, "data": LEARNT, "vary": "sigma_r=1,2", "out": "swept"} | QUICK | options)
    assert not Path("swept").exists()


def test_a_sweep_needs_rows_that_the_model_has_not_learnt(coded):
    with pytest.raises(tw.InputError, match="not trained on"):
        tw.sweep(coded, LEARNT, vary="sigma_r=1,2", **QUICK)
