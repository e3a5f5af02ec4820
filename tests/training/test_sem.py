import json
import shutil
from itertools import combinations

import numpy as np
import pytest
import torch
import transformers
from parts import BLAME, FILLER, PRAISE, plain_logits, reviews

import textward as tw
from textward.models.slopes import Swaps
from textward.models.tokens import Encoder
from textward.text.neighbours import neighbour_table
from textward.text.opposites import are_opposites
from textward.text.synonym_code import SynonymCode
from textward.text.word_lists import is_negation, is_number_word, is_offensive
from textward.training.defences.sem import clustered

TRAIN, TEST = reviews(120), reviews(20, seed=1)
INPUTS = [(text,) for text, _ in TEST]
CODE = SynonymCode({"film": ["picture", "mask", "won"], "boring": ["dull"]}, ["[MASK]"])


@pytest.fixture(scope="module")
def folder(tiny_classifier, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sem")
    tw.harden(tiny_classifier, TRAIN, method="sem", epochs=2, out=folder)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return tw.load(folder)


def test_words_join_their_nearest_coded_synonym_but_never_an_opposite():
    synonyms = {"big": ["large"], "huge": ["large", "vast"], "small": ["vast", "tiny"], "film": ["unlisted"]}
    words = ["big", "huge", "small", "large", "vast", "tiny", "film"]
    assert clustered(words, lambda word: synonyms.get(word, [])) == {
        "big": ["large", "huge", "vast"],
        "small": ["tiny"],
    }


def test_the_saved_code_holds_only_shipped_words_that_are_safe_to_merge(model):
    clusters = model.synonym_code.clusters
    words = [word for code, others in clusters.items() for word in (code, *others)]
    assert len(words) == len(set(words))
    assert set(words) <= set(neighbour_table().words)
    assert not any(is_negation(word) or is_number_word(word) or is_offensive(word) for word in words)
    for code in {model.as_read(word) for word in PRAISE + BLAME} & set(clusters):
        assert not any(are_opposites(*pair) for pair in combinations([code, *clusters[code]], 2))
    assert {model.as_read(word) for word in PRAISE}.isdisjoint(map(model.as_read, BLAME))


def test_case_is_kept_and_symbols_contractions_and_addresses_stay():
    kept = " won't [MASK] http://a.b/dull @dull dull2 dullé"
    assert CODE.written("Dull PICTURE's dull-picture" + kept) == "Boring FILM's boring-film" + kept


def test_offsets_are_in_the_text_as_it_was_given(model):
    encoder, fields = Encoder(model.tokenizer, 9, CODE), ("a picture was dull", "dull plot")
    [tokens], [places] = encoder.located([fields])
    assert [tokens] == Encoder(model.tokenizer, 9).encode([("a film was boring", "boring plot")])
    assert [fields[field][start:end] for field, start, end in places if field >= 0] == " ".join(fields).split()
    assert encoder.visible(("picture " * 200_000,)) == (len("picture " * 7) - 1,)
    after_an_endless_word = Encoder(model.tokenizer, 15, CODE).visible(("x" * 1000 + ",dull" * 1000,))
    assert after_an_endless_word == (1000 + len(",dull" * 6),)


def test_synonyms_are_one_word_on_every_path(model, folder):
    texts = [("the movie was dull",), ("the film was dull",)]
    first, second = model.predict(texts)
    assert first == second
    assert first.text == model.as_read(texts[0][0]) != texts[0][0]
    np.testing.assert_allclose(model.score(texts).values, plain_logits(folder, [first.text] * 2), atol=1e-5)
    np.testing.assert_allclose(model.screen(INPUTS, "auto").score(texts).values, model.score(texts).values, atol=1e-4)
    [slopes] = model.gradient("float32")([Swaps(texts[0], 0, False, [(0, 4, 9)], [["film", "the"]])])
    assert slopes.gains[0][0] == pytest.approx(0, abs=1e-6)
    explanations = [tw.explain(model, text) for text in texts]
    assert [word.text for word in explanations[0].words] == texts[0][0].split()
    assert explanations[0].maps == explanations[1].maps


@pytest.mark.parametrize("kind", ["cnn", "lstm"])
def test_a_network_screens_on_the_coded_text(kind, model, tmp_path):
    words = sorted({*map(model.as_read, PRAISE + BLAME + FILLER)})
    vectors = torch.randn(len(words), 8, generator=torch.Generator().manual_seed(0)).tolist()
    path = tmp_path / "vectors.txt"
    path.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, vectors, strict=True)))
    network = tw.harden(kind, TRAIN, method="sem", epochs=1, set={"vectors": path, "keep_failed": True})
    texts = [("the movie, Dull",), ("the film, dull",), *INPUTS]
    screened = network.screen(INPUTS, "auto").score(texts).values
    np.testing.assert_array_equal(screened[0], screened[1])
    np.testing.assert_allclose(screened, network.score(texts).values, atol=1e-4)


def test_the_code_is_saved_fingerprinted_and_kept_by_further_hardening(model, folder, tmp_path):
    manifest = json.loads((folder / "textward.json").read_text())
    assert (manifest["format"], list(manifest["prediction_steps"])) == (3, ["synonym_code"])
    transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    further = tw.harden(model, TRAIN, method="plain", epochs=1, out=tmp_path)
    reloaded = tw.load(tmp_path)
    assert reloaded.predict(INPUTS) == further.predict(INPUTS)
    assert reloaded.synonym_code.clusters == model.synonym_code.clusters
    assert reloaded.fingerprint() == further.fingerprint()
    reloaded.synonym_code = None
    assert reloaded.fingerprint() != further.fingerprint()


def test_it_can_be_audited_and_guarded(model, tmp_path):
    assert tw.audit(model, TEST, examples=4, max_queries=60).summary.errors == 0
    guarded = tw.guard(model, reviews(60, seed=2), method="clean", out=tmp_path)
    assert tw.load(tmp_path).predict("the movie") == guarded.predict("the movie") == model.predict("the film")


@pytest.mark.parametrize(
    ("name", "content"), [("synonym_code.json", None), ("synonym_code.json", "{}"), ("textward.json", None)]
)
def test_a_folder_without_its_code_is_refused(folder, tmp_path, name, content):
    path = shutil.copytree(folder, tmp_path / "copy") / name
    path.write_text(content) if content else path.unlink()
    with pytest.raises(tw.InputError, match=f"{name} is missing or damaged"):
        tw.load(path.parent)


def test_another_language_is_refused(tiny_classifier):
    rows = [(f"фильм номер {index} был очень скучный", label) for index, (_, label) in enumerate(TRAIN)]
    with pytest.raises(tw.InputError, match="merges English synonyms"):
        tw.harden(tiny_classifier, rows, method="sem")
