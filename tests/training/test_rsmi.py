import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from parts import CLASSES, reviews, save_tiny_model

import textward as tw
from textward.models.masking import Masking
from textward.models.plain_pass import PlainPass
from textward.models.slopes import Swaps
from textward.saliency.maps import Saliency
from textward.training.backbone import Backbone

TRAIN, TEST = reviews(120), reviews(20, seed=1)
INPUTS = [(text,) for text, _ in TEST]
BRIEFLY = {"keep_failed": True}


@pytest.fixture(scope="module")
def folder(tiny_classifier, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rsmi")
    tw.harden(tiny_classifier, TRAIN, method="rsmi", epochs=1, set=BRIEFLY | {"masks": 1}, out=folder)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return tw.load(folder)


def with_masking(classifier, masks=2, sigma=0.2, inference="mean"):
    other = classifier.configured()
    other.masking = Masking(masks=masks, sigma=sigma, inference=inference)
    return other


def by_the_book(classifier, fields, masks):
    """With transformers and autograd alone."""
    model, inputs = classifier.model, dict(classifier.tokenizer(*fields, return_tensors="pt"))
    caught = []
    with model.get_input_embeddings().register_forward_hook(lambda *call: caught.append(call[2])):
        top, second = model(**inputs).logits[0].topk(2).values
    sizes = torch.autograd.grad(top - second, caught[0])[0][0].norm(dim=1)
    ids, tokenizer = inputs["input_ids"][0].clone(), classifier.tokenizer
    sizes[(ids == tokenizer.cls_token_id) | (ids == tokenizer.sep_token_id)] = -1
    ids[sizes.topk(masks).indices] = tokenizer.mask_token_id
    return model(**inputs | {"input_ids": ids[None]}).logits[0].tolist()


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_it_answers_with_the_most_salient_tokens_masked_at_any_temperature(tmp_path, family):
    classes = {"id2label": dict(enumerate("abc")), "initializer_range": 0.2}
    model, inputs = with_masking(tw.load(save_tiny_model(tmp_path, family, **classes))), [*INPUTS, ("good cast", "bad")]
    expected = np.array([by_the_book(model, fields, 2) for fields in inputs])
    with torch.inference_mode():
        np.testing.assert_allclose(model.score(inputs).values, expected, atol=1e-4)
    np.testing.assert_allclose(model.screen(INPUTS, "auto").score(inputs).values, expected, atol=1e-4)
    for weights in [layer for layer in model.model.modules() if isinstance(layer, torch.nn.Linear)][-1].parameters():
        weights.data *= 1000
    np.testing.assert_allclose(model.score(inputs).values / 1000, expected, atol=1e-4)


def test_ties_are_settled_alike_in_every_batch(tmp_path):
    """Without positions, a repeated word's gradients differ by rounding alone."""
    model = with_masking(tw.load(save_tiny_model(tmp_path, initializer_range=0.2)))
    model.model.bert.embeddings.position_embeddings.weight.data.normal_(std=1e-8)
    inputs = [(f"{text} {text} {text}",) for (text,) in INPUTS]
    assert model.reader.encode(inputs) == [model.reader.encode([fields])[0] for fields in inputs]


def test_a_short_text_keeps_a_token(model):
    reader = with_masking(model).reader
    texts = reader.encode([("",), ("good",), ("good film",), ("a good film",)])
    assert [reader.masks_in(text).sum() for text in texts] == [0, 0, 1, 2]


def test_training_masks_the_word_that_decides_and_disturbs_every_third_layer(tiny_classifier, monkeypatch):
    passes, forward = [], Backbone.forward

    def spy(backbone, inputs, words=None):
        if words is not None:
            noisy = [bool(block.output_norm._forward_hooks) for block in backbone.anatomy.blocks]
            gaps = words - backbone.words(torch.tensor([4]))
            passes.append((noisy, inputs["input_ids"][(gaps == 0).all(dim=2)].tolist(), len(words)))
        return forward(backbone, inputs, words)

    monkeypatch.setattr(Backbone, "forward", spy)
    settings = BRIEFLY | {"masks": 1, "gradient_weight": 0}
    model = tw.harden(tiny_classifier, TRAIN[:40], method="rsmi", epochs=1, set=settings)
    (_, unmasked, _), (noisy, masked, texts) = passes[:2]
    assert (noisy, unmasked, len(masked)) == ([True, False], [], texts)
    assert np.mean([5 <= token < 15 for token in masked]) > 0.8  # the words of praise and blame
    assert not any(module._forward_hooks for module in model.model.modules())


def test_votes_are_seeded_and_only_a_split_takes_fifty_more(model, monkeypatch):
    random = with_masking(model, masks=1, inference="sample")
    first, again = (random.configured(seed=1).score(INPUTS).values for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert len(np.unique(random.score(INPUTS[:1] * 3).values[:, 0])) == 3
    assert model.noise_free() is model
    assert random.noise_free().fingerprint() == model.fingerprint() != random.fingerprint()
    counts, logits = [], PlainPass.logits
    monkeypatch.setattr(PlainPass, "logits", lambda *call: counts.append(len(call[1])) or logits(*call))
    calm = with_masking(model, masks=1, sigma=0, inference="sample").score(INPUTS)
    np.testing.assert_allclose(calm.values, model.score(INPUTS).values, atol=1e-4)
    assert sum(counts) == 5 * len(INPUTS)
    counts.clear()
    with_masking(model, sigma=100, inference="sample").configured(seed=0).score(INPUTS)
    assert counts[-1] == 50


def test_saliency_and_gradients_are_of_the_masked_text(model):
    fields = ("the film was quite dull",)
    [maps] = Saliency(model)([fields])
    np.testing.assert_allclose(maps.logits, model.score([fields]).values[0], atol=1e-4)
    hidden = model.reader.masks_in(model.reader.encode([fields])[0])[1:-1]
    assert [word.text for word in maps.words] == fields[0].split()
    for values in maps.values.values():
        np.testing.assert_array_equal(values[:, 0] == 0, hidden)
    assert tw.explain(model, fields).complete
    [slopes] = model.gradient("float32")([Swaps(fields, 0, False, [(0, 4, 8)], [["superb", "awful"]])])
    assert slopes.gains[0][0] > slopes.gains[0][1]


def test_a_random_model_reloads_and_can_be_audited_and_guarded(tiny_classifier, tmp_path):
    settings = BRIEFLY | {"inference": "sample", "masks": 1}
    model = tw.harden(tiny_classifier, TRAIN, method="rsmi", epochs=1, set=settings, out=tmp_path / "model")
    manifest = json.loads((tmp_path / "model" / "textward.json").read_text())
    assert (manifest["format"], list(manifest["prediction_steps"])) == (3, ["masking"])
    reloaded = tw.load(tmp_path / "model")
    assert reloaded.configured(seed=0).predict(INPUTS) == model.configured(seed=0).predict(INPUTS)
    run = tw.audit(reloaded, TEST, examples=4, max_queries=60)
    assert run.summary.errors == 0
    for record in run.records:
        if record.outcome == "fooled":
            assert model.noise_free().predict(record.adversarial_text)[0].label != record.label
    guarded = tw.guard(model, reviews(60, seed=2), method="clean", out=tmp_path / "guard")
    assert tw.load(tmp_path / "guard").noise_free().predict(INPUTS) == guarded.noise_free().predict(INPUTS)


@pytest.mark.parametrize("content", [None, '{"masks":0,"sigma":0.2,"inference":"mean"}'])
def test_a_folder_without_its_masking_is_refused(folder, tmp_path, content):
    path = shutil.copytree(folder, tmp_path / "copy") / "masking.json"
    path.write_text(content) if content else path.unlink()
    with pytest.raises(tw.InputError, match=r"masking\.json is missing or damaged"):
        tw.load(path.parent)


def test_other_architectures_and_tokenizers_without_a_mask_are_refused(tmp_path):
    with pytest.raises(tw.InputError, match="between Transformer layers"):
        tw.harden(save_tiny_model(tmp_path / "gpt2", "gpt2"), TRAIN, method="rsmi")
    folder = save_tiny_model(tmp_path / "bert", id2label=dict(enumerate(CLASSES)))
    transformers.AutoTokenizer.from_pretrained(folder, mask_token=None).save_pretrained(folder)
    with pytest.raises(tw.InputError, match="no mask token"):
        tw.harden(folder, TRAIN, method="rsmi")
