"""Other people's ONNX folders, holding a bag of words whose margins can be worked out by hand."""

import json
import pickle
import shutil

import numpy as np
import onnx
import onnx.parser
import pytest
from parts import CLASSES, FILLER, WEIGHTS, reviews
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import textward as tw
from textward.models.onnx_model import is_onnx_folder

WORDS = ["[PAD]", "<unk>", "[SEP]", *WEIGHTS, *FILLER]
GRAPH = """
<ir_version: 9, opset_import: ["" : 20]>
bag (int64[{shape}] input_ids, int32[{shape}] token_type_ids) => (float[texts, 2] logits)
<int64[1] along = {{1}}, float[1, 2] sides = {{0, 1}}, float one = {{1}}> {{
    words = Gather(table, input_ids)
    second = Cast<to = 1>(token_type_ids)
    times = Add(second, one)
    exact = Mul(words, times)
    {rounding}
    margin = ReduceSum(counted, along)
    logits = Mul(margin, sides)
}}
"""
BY_BATCH = "bytes, step, zero = DynamicQuantizeLinear(exact)\n counted = DequantizeLinear(bytes, step, zero)"


def bag(folder, path="model.onnx", *, shape="texts, tokens", rounding="counted = Identity(exact)", **changes):
    """The words of a pair's second text count double."""
    model = onnx.parser.parse_model(GRAPH.format(shape=shape, rounding=rounding))
    table = np.array([changes.get("weights", WEIGHTS).get(word, 0) for word in WORDS], np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / path, save_as_external_data=True, location="weights.data", size_threshold=100)
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(WORDS[:3])
    tokenizer.post_processor = processors.TemplateProcessing("$A [SEP]", "$A [SEP] $B:1", [("[SEP]", 2)])
    tokenizer.enable_padding(length=3, pad_id=3)  # what a tokenizer was last used with is saved in it
    tokenizer.enable_truncation(3)
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"id2label": dict(enumerate(CLASSES)), "max_position_embeddings": 8} | changes.get("config", {})
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text(json.dumps(changes.get("tokenizer", {})))
    return folder


def margins(model, *texts):
    return model.score([(text,) if isinstance(text, str) else text for text in texts]).values[:, 1].tolist()


@pytest.mark.parametrize("path", ["model.onnx", "onnx/model.onnx", "model_quantized.onnx"])
@pytest.mark.parametrize("shape", ["texts, tokens", "1, tokens", "2, 8"])
def test_each_layout_and_shape_gives_the_known_margins_in_order(tmp_path, path, shape):
    model = tw.load(bag(tmp_path, path, shape=shape))
    texts = ["good good film", "", "bad", ("good", "bad dull"), "good", "bad", "great", "the " * 7 + "good"]
    assert margins(model, *texts) == [2, 0, -1, -3, 1, -1, 1, 0]
    assert model.score([]).values.shape == (0, 2)


def test_the_window_its_side_and_what_is_visible(tmp_path):
    text = "good " + "the " * 50_000 + "bad dull"
    right = tw.load(bag(tmp_path / "right"))
    left = tw.load(bag(tmp_path / "left", tokenizer={"truncation_side": "left", "model_max_length": 6}))
    assert (margins(right, text), margins(left, text), left.max_length) == ([1], [-2], 6)
    assert right.visible((text,)) == (len("good" + " the" * 6),)
    assert right.configured(max_length=3).visible((text,)) == (len("good the"),)
    assert right.visible(("good film", text)) == (9, len("good" + " the" * 4))
    assert right.special_tokens() == ("<unk>", ("[PAD]", "<unk>", "[SEP]"))
    assert right.fingerprint() != left.fingerprint()
    with pytest.raises(tw.InputError, match="between 3 and 8"):
        right.configured(max_length=9)
    assert tw.load(bag(tmp_path / "roberta", config={"model_type": "roberta", "pad_token_id": 1})).max_length == 6


def test_thresholds_decide_and_a_gpu_is_refused(tmp_path):
    strict = tw.load(bag(tmp_path), threshold="positive=0.8")
    assert [each.label for each in strict.predict(["good", "good great"])] == CLASSES
    with pytest.raises(tw.InputError, match="processor"):
        tw.load(tmp_path, device="cuda")


def test_a_graph_that_scales_by_its_batch_gets_each_text_alone(tmp_path):
    model = tw.load(bag(tmp_path, rounding=BY_BATCH, weights={"good": 1, "superb": 1000}))
    assert margins(model, "good", "superb") == pytest.approx([1, 1000])  # together, "good" would round to 0


def test_the_fingerprint_follows_weights_kept_apart_and_a_copy_works_elsewhere(tmp_path):
    model, other = tw.load(bag(tmp_path / "a")), tw.load(bag(tmp_path / "b", weights={"good": 2}))
    assert (tmp_path / "a/model.onnx").read_bytes() == (tmp_path / "b/model.onnx").read_bytes()
    assert other.fingerprint() != model.fingerprint() == tw.load(bag(tmp_path / "c")).fingerprint()
    assert margins(pickle.loads(pickle.dumps(model)), "good great") == [2]


def test_it_can_be_guarded_and_the_guard_holds_its_own_copy(tmp_path):
    tw.guard(bag(tmp_path / "bare", "onnx/model.onnx"), reviews(60), method="clean", out=tmp_path / "safe")
    shutil.rmtree(tmp_path / "bare")
    assert margins(tw.load(tmp_path / "safe"), "g\u043e\u043ed film") == [1]


def test_a_token_beyond_the_weights_is_an_error_of_its_own_row(tmp_path):
    tokenizer = Tokenizer.from_file(str(bag(tmp_path) / "tokenizer.json"))
    tokenizer.add_tokens(["novel"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    scores = tw.load(tmp_path).score([("good",), ("novel",), ("bad",)])
    assert (list(scores.errors), scores.values[[0, 2], 1].tolist()) == ([1], [1, -1])


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"problem_type": "multi_label_classification"}, "multi-label"),
        ({"problem_type": "regression"}, "regression"),
        ({"architectures": ["BertForMaskedLM"]}, "no head"),
        ({"id2label": {0: "a", 1: "b", 2: "c"}}, "each of the 3 classes"),
    ],
)
def test_what_is_not_such_a_classifier_is_refused(tmp_path, config, reason):
    with pytest.raises(tw.InputError, match=reason):
        tw.load(bag(tmp_path, config=config)).predict("good")


def test_one_label_of_a_multi_label_folder_is_scored_on_its_own(tmp_path):
    bag(tmp_path, config={"problem_type": "multi_label_classification", "id2label": {0: "even", 1: "kind"}})
    assert tw.load(tmp_path, label="even").predict("good great")[0].scores == {"not even": 0.5, "even": 0.5}


@pytest.mark.parametrize("squash", ["Softmax", "Sigmoid"])
def test_a_graph_that_gives_probabilities_is_not_read_as_logits(tmp_path, squash):
    model = onnx.load(bag(tmp_path) / "model.onnx")
    model.graph.node[-1].output[0] = "raw"
    model.graph.node.append(onnx.helper.make_node(squash, ["raw"], ["squashed"]))
    model.graph.node.append(onnx.helper.make_node("Identity", ["squashed"], ["logits"]))
    onnx.save(model, tmp_path / "model.onnx")
    with pytest.raises(tw.InputError, match="probabilities, not logits"):
        tw.load(tmp_path)


@pytest.mark.parametrize("parent", ["a,b", "c#"])
def test_a_guard_finds_its_multi_label_model_whatever_the_path(tmp_path, monkeypatch, parent):
    folder = bag(tmp_path / parent / "bag", config={"problem_type": "multi_label_classification"})
    name, rows = f"{folder}#label=positive", [(text, row % 2) for row, (text, _) in enumerate(reviews(20))]
    tw.guard(name, rows, method="clean", threshold="positive=0.8", out=tmp_path / "safe")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "another user"))
    monkeypatch.setenv("TEXTWARD_TRUST", name)
    found = tw.load(tmp_path / "safe").predict(["good", "good great"])
    assert [each.label for each in found] == ["not positive", "positive"]


def test_a_zero_shot_guard_keeps_its_classes_and_never_replaces_the_weights(tmp_path):
    nli = tmp_path / "nli"
    config = {"id2label": {0: "contradiction", 1: "entailment"}, "max_position_embeddings": 32}
    tw.load(bag(tmp_path / "bag", config=config)).save(nli)
    rows = [(text, row % 2) for row, (text, _) in enumerate(reviews(20))]
    guarded = tw.guard(tw.load(nli, zero_shot=["bad, dull", "good"]), rows, method="clean", out=tmp_path / "safe")
    with pytest.raises(tw.InputError, match="another --out"):
        guarded.save(nli, overwrite=True)
    assert tw.load(tmp_path / "safe").predict("the film") == guarded.predict("the film")


def test_which_folders_are_onnx(tmp_path):
    assert not any(map(is_onnx_folder, [tmp_path, "some/name", "x" * 5000, None]))
    assert is_onnx_folder(bag(bag(tmp_path, "a.onnx"), "onnx/b.onnx"))
    with pytest.raises(tw.InputError, match="Rename the one"):
        tw.load(tmp_path)
    (tmp_path / "model.safetensors").touch()
    assert not is_onnx_folder(tmp_path)
