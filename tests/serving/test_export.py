"""Exports of a tiny BERT. Tracing is slow, so it is done once and its graph is used again."""

import copy
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnx_ir
import onnxruntime
import pytest
import torch
from parts import BLAME, CLASSES, FILLER, PRAISE, keyword_model, plain_logits, reviews, save_tiny_model
from tokenizers import normalizers

import textward as tw
from textward.cli.export import export as export_command
from textward.data.leakage import SeenRows
from textward.guards.smoothing import Smoother
from textward.models.folder import STEPS_FORMAT, Manifest
from textward.models.masking import Masking
from textward.models.new_networks import Vocabulary, new_network, word_tokenizer
from textward.serving import export_graph
from textward.storage import read_versioned
from textward.text.synonym_code import SynonymCode

ROWS = reviews(40, seed=7)
TEXTS = [text for text, _ in ROWS]
ODD = [("",), ("good",), ("the dull film " * 2000,), ("the film", "was good"), ("bad " * 90, "the cast " * 20)]
ODD += [("a \ud800 Gööd [MASK] 电影",), ("x" * 9000 + " was good",)]
INPUTS = [*ODD, *((text,) for text in TEXTS)]

WITHOUT_TORCH = """
import json, sys
from starlette.testclient import TestClient
import textward as tw
from textward.api.serving import asgi_app

folder, out, rows = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
[prediction] = tw.load(folder).predict(["the film was g\\u043e\\u043ed"])
runs = [tw.audit(name, rows, max_queries=40, out=f"{out}/{n}") for n, name in enumerate([folder, folder + "/model"])]
with TestClient(asgi_app(folder), base_url="http://127.0.0.1") as client:
    [served] = client.post("/predict", json={"texts": ["the film was g\\u043e\\u043ed"]}).json()
print(json.dumps({
    "predicted": vars(prediction), "served": served,
    "audits": [[run.summary.clean_accuracy, run.summary.errors, run.summary.mean_queries] for run in runs],
    "heavy": sorted({"torch", "transformers"} & set(sys.modules)),
}))
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Large random weights, so that every token moves the scores. A trained model's are all but constant."""
    model = tw.load(save_tiny_model(tmp_path_factory.mktemp("bert"), initializer_range=0.2), device="cpu")
    model.seen = SeenRows(frozenset({1, 2}), frozenset({3}))
    return model


@pytest.fixture(scope="module")
def exported(original, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    tw.export(original, folder, threshold={"positive": 0.6})
    return folder


@pytest.fixture
def traced_already(exported, monkeypatch):
    monkeypatch.setattr(export_graph, "traced", lambda classifier: onnx_ir.load(exported / "model.onnx"))


@pytest.fixture(scope="module")
def detecting(original):
    return tw.guard(original, reviews(120, seed=2), method="margin", set={"suspects": "occlusion", "beta": 0.5})


def test_an_export_reads_and_scores_as_its_original(original, exported):
    model = tw.load(exported)
    np.testing.assert_allclose(model.score(INPUTS).values, original.score(INPUTS).values, atol=1e-5)
    assert list(map(model.visible, INPUTS)) == list(map(original.visible, INPUTS))
    assert set(model.special_tokens().every) == set(original.special_tokens().every)
    assert (model.rule.thresholds, model.max_length, model.seen) == ({"positive": 0.6}, 64, original.seen)
    short, expected = tw.load(exported, max_length=14), original.configured(max_length=14)
    np.testing.assert_allclose(short.score(INPUTS).values, expected.score(INPUTS).values, atol=1e-5)


def test_the_graph_takes_padded_batches_in_plain_onnxruntime(original, exported):
    batch = original.tokenizer(TEXTS[:7], padding=True, return_tensors="np")
    [logits] = onnxruntime.InferenceSession(exported / "model.onnx").run(["logits"], dict(batch))
    np.testing.assert_allclose(logits, plain_logits(original.name, TEXTS[:7]), atol=1e-5)
    assert sys.prefix.encode() not in (exported / "model.onnx").read_bytes()


def test_the_check_is_recorded_and_an_earlier_release_refuses_the_folder(exported):
    record = json.loads((exported / "textward.json").read_text())["export"]
    assert (record["precision"], record["checked_on"]) == ("float32", "the bundled sample")
    assert record["agreement"]["same_answers"] == record["agreement"]["texts"] == 608
    assert record["agreement"]["largest_difference"] < 1e-5
    card = (exported / "README.md").read_text()
    assert "| Of those, given the same answer | 608 |" in card
    assert "library_name" not in card
    with pytest.raises(tw.InputError, match="newer textward"):
        read_versioned(exported / "textward.json", Manifest, STEPS_FORMAT)


@pytest.mark.usefixtures("traced_already")
def test_int8_is_smaller_and_a_text_owes_nothing_to_its_batch(original, exported, tmp_path, capsys):
    texts = tmp_path / "texts.jsonl"
    texts.write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    export_command(original.name, str(tmp_path / "small"), int8=True, check=str(texts), as_json=True)
    printed = json.loads(capsys.readouterr().out)
    assert (printed["checked_on"], printed["agreement"]["texts"]) == ("texts.jsonl", 48)
    graph = onnx.load(tmp_path / "small/model.onnx")
    onnx.checker.check_model(graph)
    assert sum(node.op_type == "MatMulInteger" for node in graph.graph.node) == 12  # six in each layer
    assert printed["megabytes"] < 0.7 * (exported / "model.onnx").stat().st_size / 1e6
    model = tw.load(tmp_path / "small")
    together = model.score(INPUTS)
    alone = np.concatenate([model.score([fields]).values for fields in INPUTS])
    np.testing.assert_allclose(together.values, alone, rtol=0, atol=1e-6)
    assert 1e-6 < abs(together.probabilities() - original.score(INPUTS).probabilities()).max() < 0.05
    assert model.fingerprint() != tw.load(exported).fingerprint()


@pytest.mark.usefixtures("traced_already")
@pytest.mark.parametrize("int8", [False, True])
def test_an_export_that_disagrees_is_not_written(original, exported, tmp_path, int8):
    other = copy.copy(original)
    other.model = copy.deepcopy(original.model)
    other.model.classifier.weight.data *= -1  # so the graph is not this model's
    earlier = Path(shutil.copytree(exported, tmp_path / "earlier"))
    for folder in (tmp_path / "new", earlier):
        with pytest.raises(tw.InputError, match=r"disagrees.*changed answers"):
            tw.export(other, folder, int8=int8, check=ROWS, overwrite=True)
    assert not (tmp_path / "new").exists()
    assert tw.load(earlier).fingerprint() == tw.load(exported).fingerprint()


@pytest.mark.usefixtures("traced_already")
def test_a_guarded_export_predicts_is_audited_and_is_served_without_torch(original, tmp_path):
    guarded = tw.guard(original, reviews(120, seed=2), set={"proofread": True})
    tw.export(guarded, tmp_path / "out", int8=True, check=ROWS)
    assert tw.load(tmp_path / "out").stages.cleaner.proofreads
    assert json.loads((tmp_path / "out/textward.json").read_text())["format"] > STEPS_FORMAT
    rows = [(text, each.label) for text, each in zip(TEXTS[:4], guarded.predict(TEXTS[:4]), strict=True)]
    command = [sys.executable, "-c", WITHOUT_TORCH, tmp_path / "out", tmp_path / "runs", json.dumps(rows)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found["heavy"] == []
    assert found["predicted"]["text"] == "the film was good"
    assert found["predicted"]["scores"] == pytest.approx(original.predict("the film was good")[0].scores, abs=0.02)
    assert found["served"] == found["predicted"]
    assert [audit[:2] for audit in found["audits"]] == [[1, 0], [1, 0]]
    assert all(queries > 1 for _, _, queries in found["audits"])


@pytest.mark.usefixtures("traced_already")
def test_a_detector_that_needs_only_scores_flags_the_same_texts(detecting, tmp_path):
    tw.export(detecting, tmp_path, check=ROWS)
    texts = [text for text, _ in reviews(100, seed=9)]
    expected, found = detecting.predict(texts), tw.load(tmp_path).predict(texts)
    assert any(each.flagged for each in expected)
    assert [(each.label, each.flagged, each.text) for each in found] == [
        (each.label, each.flagged, each.text) for each in expected
    ]


def test_an_lstm_exports_for_any_length(tmp_path):
    tokenizer = word_tokenizer([*FILLER, *PRAISE, *BLAME], normalizers.BertNormalizer())
    vectors = torch.randn(len(tokenizer), 8, generator=torch.Generator().manual_seed(0))
    model = new_network("lstm", Vocabulary("noise", tokenizer, vectors), CLASSES, 0).configured(max_length=40)
    tw.export(model, tmp_path, check=ROWS)
    np.testing.assert_allclose(tw.load(tmp_path).score(INPUTS).values, model.score(INPUTS).values, atol=1e-5)


def changed(thing, **attributes):
    other = copy.copy(thing)
    vars(other).update(attributes)
    return other


def test_what_an_export_would_not_reproduce_is_refused(original, detecting, exported, tmp_path):
    stages, blueprint = detecting.stages, detecting.blueprint
    by_gradient = changed(stages.corrector, state=stages.corrector.state.model_copy(update={"suspects": "gradient"}))
    refused = {
        "adds noise": changed(original, noise=np.eye(2)),
        r"\(sem\)": changed(original, synonym_code=SynonymCode({"good": ["great"]})),
        r"\(rsmi\)": changed(original, masking=Masking.model_construct()),
        "is not one": keyword_model(),
        "ONNX already": exported,
        "reads gradients": changed(detecting, blueprint=blueprint.model_copy(update={"method": "textshield"})),
        "your own code": changed(detecting, blueprint=blueprint.model_copy(update={"own": True})),
        "correct by gradients": changed(detecting, stages=replace(stages, corrector=by_gradient)),
        "counts votes": changed(detecting, stages=replace(stages, smoother=Smoother.model_construct())),
        "false alarms in int8": detecting,
    }
    for reason, model in refused.items():
        with pytest.raises(tw.InputError, match=reason):
            tw.export(model, tmp_path / "out", int8=True, check=ROWS)
    assert not (tmp_path / "out").exists()


def test_an_export_replaces_neither_its_original_nor_an_earlier_model_unasked(original, exported):
    with pytest.raises(tw.InputError, match="this is made from"):
        tw.export(original.name, original.name, overwrite=True)
    with pytest.raises(tw.InputError, match="--overwrite"):
        tw.export(original.name, exported)


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "tokenizer_config.json", "config.json"])
def test_an_export_with_a_file_missing_or_cut_short_does_not_load(exported, tmp_path, name):
    path = Path(shutil.copytree(exported, tmp_path / "copy")) / name
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(tw.InputError, match=r"Cannot load|damaged"):
        tw.load(path.parent)
    path.unlink()
    with pytest.raises(tw.InputError, match=f"no '?{name}"):
        tw.load(path.parent)


def test_a_guard_made_in_python_is_not_exported_over_the_model_behind_it(original, tmp_path):
    original.save(tmp_path)
    with pytest.raises(tw.InputError, match="another --out"):
        tw.export(tw.guard(tmp_path, ROWS, method="clean"), tmp_path, overwrite=True)
    assert (tmp_path / "model.safetensors").is_file()
