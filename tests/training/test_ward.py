"""The default method: what it ties, which edits it trains on, and that the result is harder to fool."""

import numpy as np
import pytest
import torch
from learners import assembled
from parts import BLAME, PRAISE, plain_logits, reviews, save_tiny_model
from scipy import sparse

import textward as tw
from textward.attacks.limits import named_limits
from textward.attacks.subject import Subject
from textward.text.lexicon import load_lexicon
from textward.text.proofreading.proofreader import Proofreader
from textward.text.proofreading.usage import Counts
from textward.training.batches import Rows
from textward.training.defences.rivals import Rivals
from textward.training.defences.tying import smoothed
from textward.training.parts import Lesson

TRAIN, TEST = reviews(300), reviews(40, seed=1)


@pytest.fixture(scope="module")
def hardened(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ward")
    return tw.harden(tiny_encoder, TRAIN, out=folder), folder


def subject(text):
    return Subject((text,), named_limits("standard", load_lexicon()), visible=(len(text),), score=0, budget=0, seed=0)


def test_it_is_the_default_and_reads_synonyms_that_the_data_never_had(hardened, tiny_classifier):
    model, _ = hardened
    others = dict(zip(PRAISE, ["excellent", "terrific", "adorable", "splendid", "amusing"], strict=True))
    others |= dict(zip(BLAME, ["terrible", "dreadful", "dreary", "tedious", "lousy"], strict=True))
    texts = [" ".join(others.get(word, word) for word in text.split()) for text, _ in TEST]
    ward, plain = (
        np.mean([answer.label == label for answer, (_, label) in zip(each.predict(texts), TEST, strict=True)])
        for each in (model, tw.load(tiny_classifier))
    )
    assert model.origin.method == "ward"
    assert ward >= 0.9 > 0.7 >= plain


def test_a_bare_bert_learns_and_reloads_with_the_same_scores(hardened):
    model, folder = hardened
    inputs = [(text,) for text, _ in TEST]
    assert np.mean([each.label == label for each, (_, label) in zip(model.predict(inputs), TEST, strict=True)]) >= 0.9
    np.testing.assert_allclose(tw.load(folder).score(inputs).values, model.score(inputs).values, atol=1e-6)


def test_a_rare_synonym_becomes_one_token_near_its_word_in_plain_transformers_too(hardened, tiny_encoder):
    model, folder = hardened
    ids = {word: model.encoder.pieces([word])[0] for word in ("dreadful", "awful", "superb")}
    assert all(len(own) == 1 for own in ids.values())
    rare, near, far = (model.model.get_input_embeddings().weight[own[0]] for own in ids.values())
    assert torch.dist(rare, near) < torch.dist(rare, far)
    texts = [("a dreadful film",), ("a splendid zzyzx",)]
    np.testing.assert_allclose(plain_logits(folder, texts), model.score(texts).values, atol=1e-4)


def test_the_source_keeps_its_tokenizer_and_a_second_training_ties_nothing_again(hardened, tiny_classifier):
    source = tw.load(tiny_classifier)
    before = source.fingerprint()
    tw.harden(source, TRAIN[:32], epochs=1)
    assert source.fingerprint() == before

    model, _ = hardened
    again = tw.harden(model, TRAIN[:32], epochs=1, set="embeddings=frozen")
    assert torch.equal(*(each.model.get_input_embeddings().weight for each in (model, again)))


def test_smoothing_finds_the_minimum_of_its_objective():
    start, say = np.array([[1.0, 0], [0, 1], [5, 5]], np.float32), np.array([3.0, 1, 2])
    ties = sparse.csr_array(np.array([[0, 1.0, 0], [1, 0, 0], [0, 0, 0]]))
    exact = np.linalg.solve(np.diag(say + ties.sum(axis=1)) - ties.toarray(), say[:, None] * start)
    np.testing.assert_allclose(smoothed(start, say, ties), exact, atol=1e-3)


def test_only_edits_that_outlast_the_proofreader_are_trained_on():
    rivals, text = Rivals(Proofreader(Counts())), subject("one of the best films , a really good story")
    assert {"great", "good?"} <= set(rivals.of("good"))
    assert "enjoyable" not in rivals.of("good")  # the held-out source's
    assert rivals.lasts(text, 7, "great")
    assert rivals.lasts(text, 8, "store")
    assert not rivals.lasts(text, 2, "she")  # "one of she best" would be put right
    assert not rivals.lasts(text, 3, "pest")  # outside the limits


@pytest.mark.parametrize("unguarded", [0, 1])
def test_the_edits_keep_to_their_share_and_raise_the_loss(tiny_classifier, monkeypatch, unguarded):
    data = [(f"{text} and it is not 12 minutes long", label) for text, label in reviews(16, seed=3)]
    learner, rows = assembled(tiny_classifier, "ward", data, tie=0, step_size=0, unguarded=unguarded)
    seen, encoder = [], learner.perturbation._swapper._encoder
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts: seen.extend(texts) or encode(texts))
    lesson = Lesson(learner.backbone, learner.head, rows.batch(range(16)), 0, 1.0)
    learner.perturbation.teach(lesson)
    assert lesson.logged["attacked"] > lesson.logged["classification"]
    for (before, _), (after,) in zip(data, seen, strict=True):
        changed = sum(old != new for old, new in zip(before.split(), after.split(), strict=True))
        assert 0 < changed < len(before.split()) / 4 + 1
        assert " not 12 " in after


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_share_is_of_the_words_that_fit_the_window(tiny_classifier, monkeypatch, side):
    text = "the story was good " * 100
    learner, _ = assembled(tiny_classifier, "ward", step_size=0, tie=0)
    seen, encoder = [], learner.perturbation._swapper._encoder
    encoder.tokenizer.truncation_side, encode = side, encoder.encode
    batch = Rows([((text,), 1)], encoder, torch.device("cpu")).batch([0])
    monkeypatch.setattr(encoder, "encode", lambda texts: seen.extend(texts) or encode(texts))
    learner.perturbation.teach(Lesson(learner.backbone, learner.head, batch, 0, 1.0))
    assert sum(old != new for old, new in zip(text.split(), seen[0][0].split(), strict=False)) in (15, 16)  # of 62


def test_the_ascent_alone_raises_the_loss_more_the_longer_its_step(tiny_classifier):
    def rise(step_size):
        learner, rows = assembled(tiny_classifier, "ward", share=0, tie=0, step_size=step_size)
        lesson = Lesson(learner.backbone, learner.head, rows.batch(range(16)), 0, 1.0)
        learner.perturbation.teach(lesson)
        return lesson.logged["attacked"] - lesson.logged["clean"]

    assert 0 < rise(0.1) < rise(0.3)


def test_data_in_another_language_keeps_the_vocabulary(tiny_classifier):
    rows = [(f"{text} 很好吃，送得很快，下次还会再来这家店点菜的朋友们", label) for text, label in TRAIN[:40]]
    assert len(tw.harden(tiny_classifier, rows, epochs=1).tokenizer) == len(tw.load(tiny_classifier).tokenizer)


def test_a_training_that_could_tie_nothing_leaves_that_to_the_next(tiny_classifier):
    rows = [
        (f"这部电影{word}{number}", label)
        for number in range(20)
        for word, label in (("很好", "positive"), ("很差", "negative"))
    ]
    first = tw.harden(tiny_classifier, rows, epochs=1, set={"keep_failed": True})
    second = tw.harden(first, TRAIN[:60], epochs=1, set={"keep_failed": True})
    assert (first.origin.settings["tie"], len(second.tokenizer) > len(first.tokenizer)) == (0, True)


def test_pairs_long_texts_and_texts_without_words_train(tiny_classifier):
    rows = [((text, "good story " * 200 if row % 4 else "?"), label) for row, (text, label) in enumerate(TRAIN[:24])]
    model = tw.harden(
        tiny_classifier, [(*fields, label) for fields, label in rows], epochs=1, set={"keep_failed": True, "tie": 0}
    )
    assert model.origin.training["epochs"][0]["attacked"] > 0


@pytest.mark.parametrize("kind", ["cnn", "lstm"])
def test_the_word_networks_learn_and_reload(tiny_encoder, tmp_path, kind):
    model = tw.harden(kind, TRAIN, epochs=4, set={"encoder": tiny_encoder}, out=tmp_path)
    inputs = [(text,) for text, _ in TEST]
    assert np.mean([each.label == label for each, (_, label) in zip(model.predict(inputs), TEST, strict=True)]) >= 0.8
    np.testing.assert_allclose(tw.load(tmp_path).score(inputs).values, model.score(inputs).values, atol=1e-6)


def test_an_encoder_decoder_trains_too(tmp_path):
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (("layers", 1), ("ffn_dim", 32), ("attention_heads", 2))
    }
    folder = save_tiny_model(tmp_path, "bart", eos_token_id=3, bos_token_id=2, decoder_start_token_id=3, **sizes)
    model = tw.harden(folder, TRAIN[:32], epochs=1, set="keep_failed=true", out=tmp_path / "out")
    assert model.origin.training["epochs"][0]["attacked"] > 0
    assert tw.load(tmp_path / "out").predict("a dreadful film") == model.predict("a dreadful film")
