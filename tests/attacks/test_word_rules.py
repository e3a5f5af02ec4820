import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textward.attacks.word_rules import AnyChange, SmallChanges
from textward.text.lexicon import load_lexicon
from textward.text.tones import tones
from textward.text.words import Word

STANDARD, STRICT = (SmallChanges(load_lexicon(), strict) for strict in (False, True))
BOTH = pytest.mark.parametrize("rules", [STANDARD, STRICT], ids=["standard", "strict"])
ENGLISH = (["it", "is", "a"], ["film"])
GERMAN = (["eine", "wirklich", "sehr"], ["erzählt"])
SOURCES = ["wordnet", "neighbours", "both", "held_out", "all"]


def pairs(text):
    return pytest.mark.parametrize(("word", "new"), [pair.split(">") for pair in text.split(", ")], ids=ascii)


@BOTH
@pytest.mark.parametrize(("text", "may"), [("film", True), ("not", False), ("two", False), ("3d", False)])
def test_which_words_may_change(rules, text, may):
    assert rules.may_edit(Word(0, 0, len(text), text, is_address=False)) is may


@BOTH
@pairs("good>godo, good>goood, great>greqt, Great>great, good>gооd, funny>fu nny, fine>fi ne, awful>dreadful")
def test_what_both_limits_allow(rules, word, new):
    assert rules.allows(word, new, ENGLISH)


@pairs(
    "then>than, film>file, fun>fu, good>gopd, great>treat, good>goo d, charm>c harm, good>superb, well-made>well-mode"
)
def test_what_only_standard_allows(word, new):
    assert STANDARD.allows(word, new, ENGLISH) and not STRICT.allows(word, new, ENGLISH)


@BOTH
@pairs(
    "fun>dun, best>pest, Best>Pest, warm>worm, bland>blend, dull>doll, well-made>hell-made, charm> harm, "
    "waste>disposal, sad>worthless, woman>prostitute, film>flmi"
)
def test_changes_that_mislead(rules, word, new):
    assert not rules.allows(word, new, ENGLISH)


@BOTH
@pairs(
    "notable>not able, now>no w, now>no-w, now>no'w, now>no😀w, often>of ten, class>cl ass, unhappy>un happy, "
    "good>not good, good>very bad, not-so-good>nt-so-good, five-star>fiv-star, good-looking>bad-looking, "
    "now>n0t, now>nοt, now>n o t, now>n.o.t, now>no\u200bt, now>ｎｏｔ, now>nót, shot>sh1t, shot>sh!t, shot>sh*t, "
    "good>b4d, tea>t3n, nichte>nicht e, good>good"
)
def test_no_piece_or_disguise_alters_the_meaning(rules, word, new):
    assert not rules.harmless(word, new)


@BOTH
@pairs(
    "good>g00d, note>n0t3, now>n0w, now>n o w, notable>n.o.t.a.b.l.e, notable>not\u200bable, class>cl@ss, so>50, "
    "love>❤️, good>good👍, good>ｇｏｏｄ, good>góód, free>FREE, film>motion picture, shit>sh1t, shit>s h i t, "
    "not-so-good>not-so-g00d, five-star>five star, non-stop>non-st0p, по>пo, 好>棒"
)
def test_kinds_that_a_source_vouches_for_are_harmless(rules, word, new):
    assert rules.harmless(word, new)


def test_names_stay_under_strict():
    for name, slip in [("london", "lonodn"), ("Spielberg's", "Spielbreg's")]:
        assert STANDARD.allows(name, slip, ENGLISH) and not STRICT.allows(name, slip, ENGLISH)
    assert STRICT.allows("Geschichte", "Geschihcte", GERMAN)
    after_a_name = (["said", "George"], [])
    assert STANDARD.allows("Bush", "Bsuh", after_a_name) and not STRICT.allows("Bush", "Bsuh", after_a_name)


@BOTH
def test_english_words_do_not_bind_other_languages(rules):
    assert not rules.allows("warm", "worm", ENGLISH)
    assert rules.allows("tier", "tiger", GERMAN)
    assert rules.allows("хороший", "хорошый", (["очень"], ["фильм"]))


@BOTH
def test_every_synonym_is_allowed(rules):
    generator, words = random.Random(0), sorted(tones())
    for word in generator.sample(words, 1000):
        word = generator.choice([word, word.title(), word.upper()])
        context = (generator.sample([*words[:50], "at", "George"], 2), generator.sample(words, 2))
        for source in SOURCES:
            assert all(rules.allows(word, new, context) for new in rules.synonyms(word, context, source))


def test_strict_keeps_the_close_synonyms():
    close, fitting = (rules.synonyms("dull", ENGLISH) for rules in (STRICT, STANDARD))
    assert "boring" in close and set(close) < set(fitting)


@BOTH
def test_a_users_synonyms(rules, tmp_path):
    path = tmp_path / "synonyms.json"
    path.write_text(json.dumps({"gut": ["prima", "nicht", "nicht-schlecht"], "好": ["棒"]}))
    own, nowhere = SmallChanges(load_lexicon(path), rules.strict), ([], [])
    assert list(own.synonyms("gut", GERMAN)) == ["prima"] and own.allows("gut", "prima", GERMAN)
    assert own.allows("好", "棒", nowhere) and not own.allows("好", "不", nowhere)
    assert not own.synonyms("gut", GERMAN, "held_out") and not own.lexicon.has_held_out


def test_strict_takes_only_the_nearest_of_a_users_vectors(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("aaa 1.0 0.0\nbbb 0.9 0.1\nccc 0.6 0.8\n")
    assert list(SmallChanges(load_lexicon(path), strict=True).synonyms("aaa", ([], []))) == ["bbb"]
    assert list(SmallChanges(load_lexicon(path), strict=False).synonyms("aaa", ([], []))) == ["bbb", "ccc"]


def test_the_papers_rules_allow_any_change():
    rules = AnyChange(load_lexicon())
    assert rules.allows("good", "not bad", ENGLISH) and not rules.allows("good", "good", ENGLISH)


@BOTH
@given(st.text(max_size=6), st.text(max_size=6))
def test_any_string_is_safe(rules, word, new):
    assert rules.harmless(word, new) or not rules.allows(word, new, ([word], [new]))
