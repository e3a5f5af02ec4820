import gzip
import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from parts import CLASSES, reviews

import textward as tw
from textward.models import new_networks
from textward.models.engines import ordinary_engine
from textward.models.networks import NETWORKS
from textward.models.quick_networks import quick_network
from textward.models.quick_tokens import quick_encoder
from textward.models.tokens import Tokens

TRAIN, TEST = reviews(300), reviews(60, seed=1)
TEXTS = [text for text, _ in TEST]
AWKWARD = ["", " ", "a", "\u200b", "Café  NAÏVE,\tdon't 好看 \ud800 [SEP]x", "x" * 500, "the film " * 600]
WORDS = sorted({word for text, _ in TRAIN for word in text.lower().split() if word.isalpha()})
both = pytest.mark.parametrize("kind", list(NETWORKS))


def vector_lines(words, scale=1.0):
    vectors = scale * np.random.default_rng(0).standard_normal((len(words), 16))
    return "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in zip(words, vectors, strict=True))


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "glove.txt"
    path.write_text(vector_lines(WORDS))
    return path


@pytest.fixture(scope="module", params=list(NETWORKS))
def trained(request, vectors):
    return tw.harden(request.param, TRAIN, method="plain", epochs=10, set={"vectors": vectors})


def accuracy(model):
    return np.mean([each.label == label for each, (_, label) in zip(model.predict(TEXTS), TEST, strict=True)])


def logits(model, texts):
    return model.score([(text,) for text in texts]).values


def briefly(kind="cnn", seed=0, **settings):
    return tw.harden(kind, TRAIN[:40], method="plain", epochs=1, set=settings, seed=seed)


def test_the_cnn_on_a_worked_example():
    """Tokens are 1, -2 and 3. The filter (1, 2) gives -3, 4 and, running past the end, 3."""
    network = NETWORKS["cnn"]
    model = network(network.config_class(vocab_size=4, embedding_size=1, hidden_size=1, widths=[2])).eval()
    weights = {"embeddings.weight": [[9.0], [1], [-2], [3]], "convolutions.0.weight": [[[1.0, 2]]]}
    weights |= {"convolutions.0.bias": [0.5], "classifier.weight": [[1.0], [-1]], "classifier.bias": [0.0, 1]}
    model.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    ids = torch.tensor([[1, 2, 3], [3, 0, 0], [2, 0, 0]])
    assert model(ids, ids > 0).logits.tolist() == [[4.5, -3.5], [3.5, -2.5], [0, 1]]


@both
@pytest.mark.parametrize("method", ["plain", "disib"])
def test_a_network_on_an_encoder_learns_and_reloads(tmp_path, tiny_encoder, kind, method):
    model = tw.harden(kind, TRAIN, method=method, set={"encoder": tiny_encoder}, out=tmp_path)
    assert accuracy(model) >= 0.9
    assert (list(model.classes), model.origin.base_model) == (CLASSES, f"{kind} on {tiny_encoder}")
    np.testing.assert_allclose(logits(tw.load(tmp_path), TEXTS + AWKWARD), logits(model, TEXTS + AWKWARD), atol=1e-6)


@pytest.mark.parametrize("trained", ["cnn"], indirect=True)  # one import registers both
def test_a_new_process_gets_the_same_scores_from_data_alone(trained, tmp_path):
    trained.save(tmp_path)
    command = [sys.executable, "-m", "textward", "predict", str(tmp_path), *TEXTS, "--json"]
    reloaded = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [each["scores"] for each in reloaded] == [
        pytest.approx(each.scores, abs=1e-6) for each in trained.predict(TEXTS)
    ]
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".md", ".safetensors", ".svg"}
    assert "import textward.models.networks" in (tmp_path / "README.md").read_text()


def test_padding_changes_nothing(trained):
    tokens = trained.encoder.encode([(text,) for text in TEXTS[:5] + AWKWARD])
    together = trained.model(**trained.encoder.padded(tokens, "cpu")).logits
    alone = torch.cat([trained.model(**trained.encoder.padded([text], "cpu")).logits for text in tokens])
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=0)


def test_screening_agrees_with_the_forward_pass(trained):
    edited = [text.replace(word, new) for text in TEXTS[:8] for word in text.split() for new in ("", "zz", WORDS[0])]
    screen = trained.screen([(text,) for text in TEXTS], "auto")
    assert (screen.name, screen.tolerance) == ("float32", 0)
    for inputs in [(text,) for text in edited + AWKWARD], list(zip(TEXTS, AWKWARD, strict=False)), [("",)]:
        np.testing.assert_allclose(screen.score(inputs).values, trained.score(inputs).values, atol=1e-4)


def test_screening_agrees_on_texts_without_any_token(trained):
    engine = ordinary_engine(trained.model, trained.encoder)
    for tokens in [Tokens((), None)], [Tokens(ids, None) for ids in [(0, 5), (), (0,), (5,), (0, 5, 0)]]:
        with torch.no_grad():
            torch.testing.assert_close(quick_network(trained.model)(tokens), engine.forward(tokens), atol=1e-4, rtol=0)


def test_remembered_words_give_the_tokenizer_s_own_ids(distilbert):
    encoder = distilbert.configured(max_length=12).encoder
    inputs = [(text,) for text in [*TEXTS, *AWKWARD, "a \u0301b\x00 c\xa0d ΟΔΟΣ unbelievably[MASK] [ MASK]"] * 2]
    assert quick_encoder(encoder) is not encoder
    assert [text.ids for text in quick_encoder(encoder).encode(inputs)] == [text.ids for text in encoder.encode(inputs)]


def test_a_network_is_audited_by_its_gradient_and_hardened_again(trained):
    assert accuracy(trained) >= 0.9
    assert trained.gradient("auto") is not None
    run = tw.audit(trained, TEST[:4], attacks=["gradient"], max_queries=100)
    assert run.summary.errors == 0
    assert run.summary.mean_queries > 1
    assert accuracy(tw.harden(trained, TRAIN, method="plain", epochs=1)) >= 0.9
    unmoved = tw.harden(trained, TRAIN[:40], method="disib", epochs=1, set={"learning_rate": 1e-12, "calibrate": False})
    np.testing.assert_allclose(logits(unmoved, TEXTS), logits(trained, TEXTS), atol=1e-4)


def test_vector_files_are_read_alike_in_any_form_and_at_any_scale(tmp_path, vectors):
    lines = vector_lines(WORDS, scale=100).replace("\n", " \r\n")
    (tmp_path / "word2vec.gz").write_bytes(gzip.compress(f"{len(WORDS)} 16\n{lines}".encode()))
    tables = [briefly(vectors=path).model.embeddings.weight for path in (vectors, tmp_path / "word2vec.gz")]
    torch.testing.assert_close(*tables)


def test_the_vocabulary_is_the_first_words_and_those_that_the_data_uses(tmp_path, monkeypatch):
    monkeypatch.setattr(new_networks, "_COMMON_WORDS", 3)
    (tmp_path / "words").write_text(vector_lines(["The", "the", "New_York", ". . .", "!", "café", "unused", "rare"]))
    tokenizer = new_networks.file_vocabulary(tmp_path / "words", ["So RARE."]).tokenizer
    pair = tokenizer("the  Café!", "unused rare").encodings[0]
    assert pair.tokens == ["the", "café", "!", "[SEP]", "[UNK]", "rare", "[SEP]"]
    assert pair.offsets[:3] == [(0, 3), (5, 9), (9, 10)]
    assert len(tokenizer) == 7


@both
def test_one_seed_gives_one_network_and_embeddings_train_only_if_asked(kind, vectors):
    first, same, other = (briefly(kind, seed, vectors=vectors) for seed in (0, 0, 1))
    assert first.fingerprint() == same.fingerprint() != other.fingerprint()
    assert first.model.embeddings.weight.equal(other.model.embeddings.weight)
    moved = briefly(kind, vectors=vectors, embeddings="trained")
    assert not first.model.embeddings.weight.equal(moved.model.embeddings.weight)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read the vectors file"),
        ("", "is empty"),
        ("film movie\n", "a word and its numbers"),
        ("a 1 2\nb 1 nan\n", "line 2"),
        ("qq 1 2\nzz 2 1\n", "none of the data's words"),
    ],
)
def test_a_bad_vector_file_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "file").write_text(content)
    with pytest.raises(tw.InputError, match=message):
        briefly(vectors=tmp_path / "file")


def test_settings_that_cannot_act_are_refused(trained, tiny_encoder, vectors):
    for model, settings in (tiny_encoder, {"vectors": vectors}), (trained, {"encoder": tiny_encoder}):
        with pytest.raises(tw.InputError, match="only for a new cnn or lstm"):
            briefly(model, **settings)
    with pytest.raises(tw.InputError, match="only one"):
        briefly(vectors=vectors, encoder=tiny_encoder)


def test_a_bare_name_is_refused_unless_a_folder_of_that_name_holds_a_model(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tw.InputError, match="textward harden cnn"):
        tw.audit("cnn", TEST)
    trained.save("cnn")
    np.testing.assert_allclose(logits(tw.load("cnn"), TEXTS), logits(trained, TEXTS), atol=1e-6)
    assert briefly("cnn").origin.base_model == "cnn"


@pytest.mark.parametrize("damage", [{"hidden_size": 0}, {"dropout": 2}, {"hidden_size": 64}])
def test_a_damaged_config_is_refused(trained, tmp_path, damage):
    trained.save(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(json.loads((tmp_path / "config.json").read_text()) | damage))
    with pytest.raises(tw.InputError):
        tw.load(tmp_path)
