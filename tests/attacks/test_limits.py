import json

import pytest
from parts import Spy, keyword_model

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


@pytest.mark.parametrize(("limits", "words", "cap"), [("strict", 9, 1), ("strict", 29, 2), ("textdefender", 11, 4)])
def test_the_other_caps(limits, words, cap):
    assert named_limits(limits, load_lexicon()).most_edits(words) == cap


def test_textdefender_allows_fifty_queries_for_each_word():
    [record] = tw.audit(
        keyword_model(bias=9), [("a good film", "positive")], attacks="hard-label", limits="textdefender"
    ).records
    assert record.queries <= 150
    assert record.outcome == "survived"


@pytest.mark.parametrize(("limits", "outcome"), [("textdefender", "survived"), ("stock", "fooled")])
def test_textdefender_turns_down_an_edit_that_changes_the_sentence(limits, outcome):
    rows = [("it is as it was and as it has been to us all , the pizza is", "positive")]
    swap = lambda word: ["earthquake"] * (word == "pizza")  # noqa: E731
    assert tw.audit(keyword_model({"pizza": 1}), rows, attacks=swap, limits=limits).records[0].outcome == outcome
