import numpy as np
import pytest
from parts import CLASSES, Spy, keyword_logits, keyword_model, warning_codes

import textward as tw
from textward.api import auditing
from textward.api.aids import SENTENCE_ENCODER
from textward.attacks.limits import named_limits
from textward.attacks.sentence_appending import NEUTRAL_SENTENCES
from textward.attacks.sentence_rule import keeps_substance
from textward.attacks.subject import Subject
from textward.models.paraphraser import Paraphraser
from textward.models.sentences import SentenceEncoder
from textward.text.edits import Edit
from textward.text.lexicon import load_lexicon

ALL = ["paraphrase", "word-order", "append"]


@pytest.fixture(scope="module")
def encoder():
    return SentenceEncoder(SENTENCE_ENCODER, None)


@pytest.fixture
def attack(encoder, monkeypatch):
    """Audits one positive text. The paraphraser is a table."""

    def attack(names, text, model=None, rewrites=None, **options):
        aids = {"similarity": encoder, "paraphrases": lambda texts: [(rewrites or {}).get(t, []) for t in texts]}
        monkeypatch.setattr(auditing, "load_aids", lambda *_: aids)
        rows = [(*text, "positive") if isinstance(text, tuple) else (text, "positive")]
        return tw.audit(model or keyword_model(), rows, attacks=names, **options)

    return attack


def labels_only(is_positive):
    return tw.wrap(lambda texts: [CLASSES[bool(is_positive(text))] for text in texts], CLASSES)


def subject(text, limits="standard", protect=()):
    chosen = named_limits(limits, load_lexicon(), protect=protect)
    return Subject((text,), chosen, visible=(len(text),), score=0, budget=100, seed=0)


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("don't like", "do not enjoy", True),
        ("good", "fine", True),
        ("don't like", "like", False),
        ("good", "hardly good", False),
        ("good", "not-so-good", False),
        ("good", "bad", False),
        ("good", "fucking good", False),
        ("3", "4", False),
        ("two", "some", False),
        ("example", "sample", False),
        ("n't", "", False),
    ],
)
def test_what_must_stay(old, new, kept):
    text = "I don't like two of the 3 good films at example.com today"
    edit = Edit(0, text.index(old), text.index(old) + len(old), new)
    assert keeps_substance(subject(text), (edit,)) == kept
    assert keeps_substance(subject(text, "stock"), (edit,))


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [(0, 0, 3, "the")],
        [(0, 0, 99, "a")],
        [(0, -1, 2, "a")],
        [(1, 0, 0, "a")],
        [(0, 0, 3, "a"), (0, 2, 3, "b")],
        [(0, 0, 0, "a"), (0, 0, 0, "b")],
        [(0, 8, 12, "cast")],
        [(0, 7, 7, " old")],
    ],
)
def test_malformed_edits_and_protected_phrases_under_any_limits(edits):
    assert not keeps_substance(subject("the big film", "stock", ("big film",)), tuple(Edit(*edit) for edit in edits))


def test_a_negation_cannot_move_to_another_word():
    assert not keeps_substance(subject("not long and very dull"), (Edit(0, 0, 3, "very"), Edit(0, 13, 17, "not")))


def test_every_neutral_sentence_passes_the_rule():
    assert all(keeps_substance(subject("Yes."), (Edit(0, 4, 4, " " + added),)) for added in NEUTRAL_SENTENCES)


def test_append_combines_sentences_in_one_span_at_the_end(attack):
    text = "The film about the old sailor and his daughter was good"
    (record,) = attack("append", text, keyword_model({"good": 2, "kettle": -1, "tuesday": -1})).records
    (edit,) = record.edits
    assert edit.start == edit.end == len(text)
    first, second = "The kettle is on.", "It is a Tuesday, by the way."
    assert edit.new in (f". {first} {second}", f". {second} {first}")


def test_append_skips_an_end_that_the_model_never_reads(attack, tiny_classifier):
    (record,) = attack("append", "good great film " * 40, tiny_classifier).records
    assert record.stopped == "no_candidates"


@pytest.mark.parametrize(
    ("text", "reordered"),
    [
        ("It is a funny and elegant film.", "It is an elegant and funny film."),
        ("Music and dancers fill the room.", "Dancers and music fill the room."),
        ("We saw the old house and the garden.", "We saw the garden and the old house."),
        ("Although it is not short, the film works well.", "The film works well, although it is not short."),
        ("The cast works well. I liked the music.", "I liked the music. The cast works well."),
    ],
)
def test_word_order_exchanges_what_can_change_places(attack, text, reordered):
    (record,) = attack("word-order", text, labels_only(lambda seen: seen != reordered)).records
    assert record.adversarial_text == reordered


def test_only_published_limits_let_any_two_nouns_change_places(attack):
    text = "The dog bit the man."
    model = labels_only(lambda seen: seen == text)
    assert attack("word-order", text, model).records[0].stopped == "no_candidates"
    (record,) = attack("word-order", text, model, limits="stock").records
    assert [(edit.start, edit.end, edit.new) for edit in record.edits] == [(4, 7, "man"), (16, 19, "dog")]


def test_paraphrase_keeps_only_faithful_rewrites(attack):
    unfaithful = [
        "The acting in this film is bad.",
        "The acting in this film is there.",
        "The acting in this film is not fine.",
        "My cat sleeps on a warm sofa.",
    ]
    rewrites = {"The acting in this film is good.": [*unfaithful, "The acting in this film is fine!"]}
    spy = Spy()
    (record,) = attack("paraphrase", "We went on Monday. The acting in this film is good.", spy.model, rewrites).records
    assert [(edit.start, edit.end, edit.new) for edit in record.edits] == [(46, 50, "fine")]
    assert not any(rewrite in text for text in spy.texts for rewrite in unfaithful)


def test_paraphrase_combines_sentences_on_labels_alone(attack):
    texts = ["The acting in this film is good.", "The music in this film is good."]
    rewrites = {text: [text.replace("good", "fine")] for text in texts}
    model = labels_only(lambda text: keyword_logits([text])[0, 1] > 0)
    (record,) = attack("paraphrase", tuple(texts), model, rewrites).records
    assert [(edit.field, edit.new) for edit in record.edits] == [("text", "fine"), ("text_pair", "fine")]


def test_no_rewrite_is_not_called_robust(attack):
    assert "few_candidates" in warning_codes(attack("paraphrase", "Der Film ist good."))


def test_figures_stand_apart_from_word_level_ones(attack):
    model = keyword_model({"kettle": -2}, bias=1)
    run = attack(["deepwordbug", "append"], "The film about the old sailor and his daughter was good.", model)
    assert run.summary.accuracy_under_attack == 1
    assert run.summary.apart["append"].accuracy_under_attack == 0
    assert [edit.new for edit in run.records[0].apart["append"]] == [" The kettle is on."]


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(
    "text",
    ["warm and funny, " * 10_000, "x" * 100_000, "[MASK] \ud800 cast and plot", "这部电影很好看。", "?!"],
    ids=["long", "endless word", "odd", "Chinese", "wordless"],
)
def test_odd_texts_end_within_the_budget(attack, name, text):
    model = tw.wrap(lambda texts: np.tile([0.0, 2.0], (len(texts), 1)), CLASSES)
    (record,) = attack(name, text, model, max_queries=30).records
    assert record.outcome == "survived"
    assert record.queries <= 30


@pytest.mark.parametrize("name", ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_rewrites_do_not_depend_on_their_company(name):
    paraphraser, text = Paraphraser(name, None), "The film is very good."
    (alone,) = paraphraser([text])
    assert len(alone) > 1
    assert paraphraser(["A \ud800.", "word " * 100_000, text])[1:] == [[], alone]


def test_a_missing_paraphraser_is_named(tmp_path):
    with pytest.raises(tw.InputError, match="Cannot load a model from the folder"):
        Paraphraser(str(tmp_path), None)
