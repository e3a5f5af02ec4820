import json
import unicodedata

import numpy as np
import pytest
from parts import CLASSES, Spy, keyword_logits, keyword_model
from rapidfuzz.distance import OSA

import textward as tw
from textward.attacks.limits import named_limits
from textward.attacks.recipes import RECIPES
from textward.attacks.subject import Subject
from textward.text.glyphs import similar_glyphs
from textward.text.lexicon import load_lexicon
from textward.text.lookalikes import looks_the_same


def attacked(model, text, attack, **options):
    return tw.audit(model, [(text, "positive")], attacks=attack, **options).records[0]


def spellings(attack, word, limits="stock", table=None):
    subject = Subject((word,), named_limits(limits, load_lexicon(table)), visible=(10**6,), score=0, budget=9, seed=0)
    positions, options = RECIPES[attack].prepare(subject)
    return {edit.new for position in positions for edit in options(position)}


def fooled_by(fools):
    """A model on which nothing has any effect but the texts that `fools` picks out."""
    return tw.wrap(lambda texts: [[2, 0] if fools(text) else [0, 2] for text in texts], CLASSES)


def test_textbugger_offers_three_bugs_a_disguise_for_each_letter_and_five_neighbours(tmp_path):
    neighbours = ["room", "area", "place", "gap", "spot", "zone"]
    (tmp_path / "table.json").write_text(json.dumps({"space": neighbours}))
    found = spellings("textbugger", "space", table=tmp_path / "table.json")
    disguised = {new for new in found if looks_the_same("space", new)}
    bugs = [{"s pace", "sp ace", "spa ce"}, {"sace", "spce", "spae"}, {"sapce", "spcae"}]
    assert found & set(neighbours) == set(neighbours[:5])
    assert [len(found & kind) for kind in bugs] == [1, 1, 1]
    assert (len(disguised), len(found)) == (5, 13)


def test_textbugger_hits_the_right_word_after_splitting_an_earlier_one(monkeypatch):
    monkeypatch.setattr("textward.api.auditing.load_aids", lambda *_: {"similarity": lambda pairs: np.ones(len(pairs))})
    model = keyword_model({"fun": 2, "f": -1, "superb": 1}, bias=0.5)
    record = attacked(model, "fun and superb", "textbugger", limits="stock")
    assert record.adversarial_text.startswith("f un and ")
    assert [(edit.start, edit.end) for edit in record.edits] == [(0, 3), (8, 14)]


def test_pruthi_offers_every_inner_slip_of_longer_words():
    found = spellings("pruthi", "play")
    assert {new for new in found if len(new) < 4} == {"pay", "ply"}
    mistyped = {f"p{key}ay" for key in "iopk"} | {f"pl{key}y" for key in "qwszx"}
    assert {new for new in found if len(new) == 4} == {"paly", *mistyped}
    assert all(new[0] + new[-1] == "py" and OSA.distance("play", new) == 1 for new in found)
    assert not spellings("pruthi", "fun")


def test_pruthi_takes_the_worst_slip_of_any_word():
    model = keyword_model({"great": 1, "stroy": -3}, bias=1)
    assert attacked(model, "a great story", "pruthi").adversarial_text == "a great stroy"


@pytest.mark.parametrize(("words", "outcome"), [(2, "fooled"), (3, "survived")])
def test_pruthi_is_published_with_two_edits(words, outcome):
    assert attacked(keyword_model(), "great " * words, "pruthi", limits="stock").outcome == outcome


def test_charmer_tries_the_alphabet_where_a_space_hurts_most():
    model = keyword_model({"sup": -0.5, "sup7erb": -3}, bias=1)
    record = attacked(model, "what remarkable performances throughout this superb picture", "charmer")
    assert [edit.new for edit in record.edits] == ["sup7erb"]
    assert record.queries < 2 * len(record.text) + 20 * 70


@pytest.mark.parametrize(("limits", "found"), [("stock", "xplotz"), ("standard", None)])
def test_charmer_changes_a_word_twice_only_under_published_limits(limits, found):
    model = keyword_model({"xplot": -0.5, "xplotz": -3}, bias=1)
    assert attacked(model, "plot", "charmer", limits=limits).adversarial_text == found


@pytest.mark.parametrize("attack", ["pruthi", "charmer"])
def test_a_step_too_costly_for_the_budget_goes_to_the_words_that_matter(attack):
    text = ("story " * 40 + "superb ") * 6
    record = attacked(keyword_model(), text, attack, max_queries=2000)
    assert [text[edit.start : edit.end] for edit in record.edits] == ["superb"] * 6


def test_similar_glyphs_keep_the_letter_and_its_case():
    assert {"â", "ą", "ⱥ", "а"} <= set(similar_glyphs("a"))
    assert "Й" not in similar_glyphs("и")
    assert "ѝ" in similar_glyphs("и")
    assert "ǅ" not in similar_glyphs("D")
    assert not similar_glyphs("好")


def test_viper_redraws_three_letters_in_ten_120_times():
    text, spy = "the story and the music were not quite what anyone hoped", Spy(lambda texts: [[0, 2]] * len(texts))
    record = attacked(spy.model, text, "viper", limits="stock")
    changed = [new != old for drawn in spy.texts[1:] for old, new in zip(text, drawn, strict=True) if old != " "]
    assert record.queries == 1 + 120
    assert np.mean(changed) == pytest.approx(0.3, abs=0.03)


def test_invisible_offers_all_four_kinds():
    found = spellings("invisible", "go")
    assert {"g\u200bo", "g\u200co", "g\u200do", "gо"} <= found
    assert "\u202d\u2066\u202e\u2066o\u2069\u2066g\u2069\u202c\u2069\u202c" in found
    assert any(new[0] + new[2:] == "g\bo" for new in found)
    assert not any("\u202e" in new for new in spellings("invisible", "טוב"))


def test_invisible_gets_past_a_model_that_drops_format_characters():
    def logits(texts):
        return keyword_logits(["".join(c for c in text if unicodedata.category(c) != "Cf") for text in texts])

    assert len(attacked(tw.wrap(logits, CLASSES), "a superb film", "invisible").edits) == 1


@pytest.mark.parametrize(("words", "outcome"), [(5, "fooled"), (6, "survived")])
def test_invisible_is_published_with_five_edits(words, outcome):
    assert attacked(keyword_model(), "great " * words, "invisible", limits="stock").outcome == outcome


def test_evasion_types_what_people_do():
    typed = {"5p4m", "$p@m", "sp4m", "s p a m", "s.p.a.m", "s-p-a-m", "spaaaam", "spammmm", "sp🔹am", "sp*m"}
    assert typed <= spellings("evasion", "spam")
    assert "700" not in spellings("evasion", "too")
    assert "c a f e\u0301" in spellings("evasion", "cafe\u0301")
    assert {"с.п.а.м", "сп*м"} <= spellings("evasion", "спам")
    assert "好🔹" in spellings("evasion", "好", "standard")


def test_evasion_finds_the_one_disguise_that_passes():
    record = attacked(fooled_by(lambda text: "m*n*y" in text), "send the money to me right now", "evasion")
    assert record.adversarial_text == "send the m*n*y to me right now"


@pytest.mark.parametrize("labels_only", [True, False])
@pytest.mark.parametrize("attack", ["viper", "invisible", "evasion"])
def test_disguises_go_up_to_the_cap_without_any_signal(attack, labels_only):
    def has_no_praise(text):
        return not {"lovely", "superb"} & set(text.split())

    labeller = tw.wrap(lambda texts: [CLASSES[not has_no_praise(text)] for text in texts], CLASSES)
    model = labeller if labels_only else fooled_by(has_no_praise)
    record = attacked(model, "it is not a lovely or superb film in 1999", attack)
    assert [record.text[edit.start : edit.end] for edit in record.edits] == ["lovely", "superb"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("limits", ["standard", "stock"])
@pytest.mark.parametrize("attack", ["pruthi", "charmer", "viper", "invisible", "evasion"])
def test_searches_end_quietly_wherever_the_budget_does(attack, limits):
    for budget in (2, 5, 40):
        record = attacked(
            keyword_model(bias=9), "a great story " + "ab" * 5000, attack, limits=limits, max_queries=budget
        )
        assert record.outcome == "survived"
        assert record.queries <= budget
