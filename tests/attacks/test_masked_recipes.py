import pytest
from parts import CLASSES, Spy, keyword_logits, keyword_model, warning_codes

import textward as tw
from textward.api import auditing
from textward.api.aids import SENTENCE_ENCODER
from textward.models.masked_words import MaskedModel
from textward.models.sentences import SentenceEncoder
from textward.text.masked_slots import Slot

MODEL = "distilbert/distilbert-base-uncased"
BOTH = ["bert-attack", "bae"]


@pytest.fixture(scope="module")
def aids():
    return {"masked_words": MaskedModel(MODEL, None), "similarity": SentenceEncoder(SENTENCE_ENCODER, None)}


@pytest.fixture
def attack(aids, monkeypatch):
    """Audits one positive text with models that are loaded once, or with stand-ins."""

    def attack(name, text, model=None, limits="stock", stand_ins=(), **options):
        monkeypatch.setattr(auditing, "load_aids", lambda *_: aids | dict(stand_ins))
        rows = [(*text, "positive") if isinstance(text, tuple) else (text, "positive")]
        return tw.audit(model or keyword_model(), rows, attacks=name, limits=limits, **options)

    return attack


def test_a_hidden_word_is_guessed_from_its_passage(aids):
    (words,) = aids["masked_words"]([Slot("She drank a cup of ", "gravel", " with milk.", True, 5)])
    assert len(words) == 5
    assert {"tea", "coffee"} <= set(words)


def test_the_head_at_one_position_agrees_with_the_whole_model(aids):
    import transformers

    expected = transformers.pipeline("fill-mask", MODEL, device="cpu")("the film was [MASK] and i left.", top_k=5)
    (words,) = aids["masked_words"]([Slot("the film was ", "good", " and i left.", True, 5)])
    assert words == [guess["token_str"] for guess in expected]


def test_listed_words_are_ranked_by_fit(aids):
    slot = Slot("She drank a cup of ", "water", ".", True, 2, ("because", "granite", "tea"))
    assert aids["masked_words"]([slot]) == [["tea", "granite"]]


def test_any_word_gets_whole_words_whatever_its_batch(aids):
    words = ["good", "mesmerizing", "well-made", "antidisestablishmentarianism", "x" * 100_000, "好", "\u200b"]
    slots = [Slot("[MASK] \ud800 it is a ", word, " film" * n, False, 48) for n, word in enumerate(words, 1)]
    slots.append(Slot("a film " * 100_000, "good", " [SEP]" * 100_000, True, 48))
    answers = aids["masked_words"](slots)
    for slot, answer in zip(slots, answers, strict=True):
        assert 0 < len(answer) <= 48
        assert slot.word not in answer
        assert all(word.replace("-", "").isalpha() for word in answer)
        assert aids["masked_words"]([slot])[0][:5] == answer[:5]


def test_a_classifier_is_no_masked_model(tiny_encoder):
    with pytest.raises(tw.InputError, match="is no masked language model"):
        MaskedModel(tiny_encoder, None)


@pytest.mark.parametrize("name", BOTH)
def test_the_telling_word_is_replaced_in_its_case(attack, name):
    (record,) = attack(name, "Good acting fills the film from its start to its end.").records
    (edit,) = record.edits
    assert (edit.start, edit.end) == (0, 4)
    assert edit.new.istitle()


def test_bert_attack_drops_opposites_and_stop_words(attack):
    spy, offers = Spy(), {"masked_words": lambda slots: [["bad", "the", "fine"]] * len(slots)}
    (record,) = attack("bert-attack", "it was good", spy.model, stand_ins=offers).records
    assert record.adversarial_text == "it was fine"
    assert not {"it was bad", "it was the"} & set(spy.texts)


def test_bert_attack_changes_two_words_in_five(attack):
    (record,) = attack("bert-attack", "good great lovely superb funny", keyword_model(bias=10)).records
    assert record.outcome == "survived"
    offers = {"masked_words": lambda slots: [["fine"]] * len(slots)}
    for bias, outcome in ((-3.5, "fooled"), (-2.5, "survived")):
        run = attack("bert-attack", "good great lovely superb funny", keyword_model(bias=bias), stand_ins=offers)
        assert run.records[0].outcome == outcome


def test_the_model_sees_earlier_edits_and_only_visited_words(attack):
    asked = []

    def offers(slots):
        asked.extend(slots)
        return [["passable"]] * len(slots)

    stand_ins = {"masked_words": offers, "similarity": lambda pairs: [1.0] * len(pairs)}
    attack("bae", "good film, great cast, long plot", stand_ins=stand_ins)
    assert [slot[:3] for slot in asked] == [
        ("", "good", " film, great cast, long plot"),
        ("passable film, ", "great", " cast, long plot"),
    ]


def test_a_text_with_no_similar_candidate_is_not_called_robust(attack):
    run = attack("bae", "a good film", stand_ins={"similarity": lambda pairs: [0.79] * len(pairs)})
    assert run.records[0].stopped == "no_candidates"
    assert "few_candidates" in warning_codes(run)


@pytest.mark.parametrize("name", BOTH)
def test_standard_limits_admit_only_synonyms(attack, name, tmp_path):
    table = tmp_path / "synonyms.json"
    table.write_text('{"good": ["fine"]}')
    text = "the acting in the film was good from start to end"
    (record,) = attack(name, text, limits="standard", synonyms=table).records
    assert record.adversarial_text == text.replace("good", "fine")
    foreign = attack(name, "这部电影很好看", keyword_model(bias=1), limits="standard", synonyms=table)
    assert "few_candidates" in warning_codes(foreign)


def test_a_pair_is_edited_in_its_second_text(attack):
    (record,) = attack("bert-attack", ("how was the film?", "it was good")).records
    assert [edit.field for edit in record.edits] == ["text_pair"]


def test_labels_alone_are_refused(attack):
    model = tw.wrap(lambda texts: [CLASSES[row] for row in keyword_logits(texts).argmax(axis=1)], CLASSES)
    with pytest.raises(tw.InputError, match="needs scores"):
        attack("bae", "a good film", model)
