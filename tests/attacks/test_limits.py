import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parts import BLAME, FILLER, PRAISE, Spy, keyword_model

import textward as tw
from textward.attacks import recipes
from textward.attacks.limits import named_limits
from textward.attacks.requests import Propose
from textward.text.edits import Edit
from textward.text.lexicon import load_lexicon

ATTACKS = ["auto", "pwws", "deepwordbug", "textfooler"]
STANDARD = named_limits("standard", load_lexicon())


@pytest.mark.parametrize(("words", "cap"), [(1, 1), (4, 1), (9, 1), (10, 2), (14, 2), (15, 3), (35, 7)])
def test_a_fifth_of_the_words_may_change(words, cap):
    assert STANDARD.most_edits(words) == cap


@pytest.mark.parametrize("attack", ATTACKS)
def test_no_attack_changes_three_words_of_fourteen(attack):
    rows = [("good great superb" + " the" * 11, "positive")]
    assert tw.audit(keyword_model(), rows, attacks=attack).records[0].outcome == "survived"
    assert len(tw.audit(keyword_model(), rows, attacks=attack, max_changed=0.25).records[0].edits) == 3


@pytest.mark.parametrize(
    ("word", "new", "allowed"),
    [
        ("film", "movie", True),
        ("film", "flim", True),
        ("film", "filmm", True),
        ("cope", "\u0441\u043e\u0440\u0435", True),
        ("film", "flmi", False),
        ("film", "banana", False),
        ("good", "bad", False),
        ("typical", "atypical", False),
        ("now", "not", False),
        ("tea", "ten", False),
        ("not-so-good", "nt-so-good", False),
        ("five-star", "fiv-star", False),
        ("five-star", "five-sar", True),
        ("shot", "shit", False),
        ("film", "film", False),
    ],
)
def test_what_a_changed_word_may_be(word, new, allowed):
    assert STANDARD.rules.allows(word, new, (["a", "very", "fine"], ["indeed"])) is allowed


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize(
    "kept",
    [
        "not",
        "Never",
        "isn't",
        "n't",
        "250",
        "three",
        "don´t",
        "don&#39;t",
        "goo.gl/film",
        "t.me/film",
        "good-film.online",
        "@lovely",
        "https://good.example/film",
    ],
)
def test_negations_numbers_and_addresses_stay(attack, kept):
    spy = Spy(lambda texts: [[0, 2] if kept in text.split() else [2, 0] for text in texts])
    run = tw.audit(spy.model, [(f"the film is {kept} quite a fine story", "positive")], attacks=attack)
    assert run.records[0].outcome == "survived"
    assert all(kept in text.split() for text in spy.texts)


def test_both_halves_of_a_split_negation_stay():
    assert tw.audit(keyword_model({"ca": 1}), [("it ca n't fail", "positive")]).records[0].outcome == "survived"


def test_listed_phrases_stay():
    rows = [("a Good Film", "positive")]
    assert tw.audit(keyword_model(), rows).records[0].outcome == "fooled"
    assert tw.audit(keyword_model(), rows, protect="good film").records[0].outcome == "survived"


@pytest.mark.parametrize(("new", "outcome"), [("nice", "fooled"), ("bad", "survived"), ("shitty", "survived")])
def test_a_users_table_cannot_bring_in_opposites_or_obscenities(tmp_path, new, outcome):
    (tmp_path / "table.json").write_text(json.dumps({"good": [new]}))
    run = tw.audit(keyword_model(), [("a good film", "positive")], attacks="pwws", synonyms=tmp_path / "table.json")
    assert (run.records[0].outcome, run.settings.lexicon) == (outcome, "table.json")


@pytest.mark.parametrize(
    "edits",
    [
        (Edit(0, 2, 6, "bad"),),
        (Edit(0, 2, 4, "og"),),
        (Edit(0, 2, 6, ""),),
        (Edit(0, 2, 6, "godo"), Edit(0, 7, 11, "flim")),
        (Edit(0, 7, 11, "flim"),),
        (),
    ],
    ids=["opposite", "part of a word", "deletion", "over the cap", "no flip", "nothing"],
)
def test_a_faulty_search_cannot_claim_a_success(monkeypatch, edits):
    def search(subject, positions, options):
        yield Propose(edits)
        return "exhausted"

    monkeypatch.setitem(recipes.RECIPES, "faulty", recipes.Recipe("faulty", "", (lambda *_: ["flim"],), search))
    assert tw.audit(keyword_model(), [("a good film", "positive")], attacks="faulty").records[0].outcome == "survived"


PIECES = [
    *PRAISE,
    *BLAME,
    *FILLER[:4],
    "don't",
    "well-made",
    "café",
    "😀",
    "Good",
    "\u202e",
    "<b>",
    "好",
    "3.5",
    "\ud800",
]


@given(
    st.lists(
        st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "  ", ", ", "\n", "! "])), min_size=1, max_size=14
    ),
    st.sampled_from(ATTACKS[:3]),
    st.sampled_from(["standard", "stock"]),
    st.sampled_from([None, 1, 2, 3, 8, 40]),
)
def test_budgets_are_kept_and_text_outside_the_edits_is_untouched(pieces, attack, limits, budget):
    text = "good " + "".join(word + gap for word, gap in pieces)
    spy = Spy()
    [record] = tw.audit(spy.model, [(text, "positive")], attacks=attack, limits=limits, max_queries=budget).records
    assert len(spy.texts) == record.forward_passes <= record.queries <= (budget or record.queries)
    rebuilt = text
    for edit in reversed(record.edits):
        assert text[edit.start : edit.end] in PIECES
        assert re.fullmatch(r"\S+", edit.new)
        rebuilt = rebuilt[: edit.start] + edit.new + rebuilt[edit.end :]
    assert record.adversarial_text == (rebuilt if record.outcome == "fooled" else None)
    assert limits == "stock" or len(record.edits) <= max(1, len(text.split()) // 5)
