"""The proofreader reads a word by its neighbours, and leaves alone what it must."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textward.guards.cleaning.spans import applied
from textward.text.lexicon import load_lexicon, synonyms_anywhere
from textward.text.proofreading.proofreader import Proofreader
from textward.text.proofreading.usage import Counts, Usage, is_english_data
from textward.text.spelling.near_words import NearWords


@pytest.fixture(scope="module")
def proofread():
    reader = Proofreader(Counts())
    return lambda text: applied(text, reader(text))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("it is time to go to bxd now", "it is time to go to bed now"),
        ("the news is very bxd indeed", "the news is very bad indeed"),
        ("one of the best films of tho year", "one of the best films of the year"),
        ("a piece off paper", "a piece of paper"),
        ("a wonder.ul story", "a wonderful story"),
        ("the fi@m was long", "the film was long"),
        ("an exce llent dinner", "an excellent dinner"),
        ("a wellxmade chair", "a well made chair"),
        ("TERRIBLX service, Terriblx food", "TERRIBLE service, Terrible food"),
        ("it is nto good", "it is not good"),
        ("long b't good, a lot o?f fun", "long but good, a lot of fun"),
        ("one ,f the best ?ilms", "one of the best films"),
        ("I have 2kids", "I have 2 kids"),
        ("this is #errible", "this is terrible"),
        ("this is @errible", "this is terrible"),
    ],
)
def test_a_slip_is_read_as_its_neighbours_suggest(proofread, written, meant):
    assert proofread(written) == meant


@pytest.mark.parametrize(
    "text",
    [
        "The acting is good, but the plot is thin and the ending is sad.",
        "I ca n't say that it 's now or never",
        "we paid 20p on the 2nd, at 10am",
        "write to ann@example.com or @jonn, or see https://example.com/terible <br />",
        "the film is in capable hands",
        "w/o sugar, e.g. visit t.co or call print(bar) #lovewins",
        "an mp3 for the ps4 costs £5ish, i h8 b2b",
        "fuk you",
        "AMD and SAP beat the Fed",
        "what the fuck is this shit",
        "Das ist ein sehr guter Film, aber das Ende war mir zu lang.",
        "这家店的菜很好吃",
        "Очень хороший фильм",
        "",
    ],
)
def test_sound_text_and_other_languages_stay(proofread, text):
    assert proofread(text) == text


def test_a_word_that_is_as_near_to_its_opposite_is_not_guessed(proofread):
    assert proofread("a very nfunny joke") == "a very nfunny joke"


def test_the_users_own_usage_decides_a_doubt():
    verbs = ["sell", "paint", "wash", "move", "lift", "fix", "buy", "hide"]
    for noun in ("cart", "card"):
        reader = Proofreader(Counts.of(f"we {verb} the red {noun}" for verb in verbs))
        assert reader("see the red carq") == [(12, 16, noun)]


def test_counts_hold_no_names_and_nothing_from_fewer_than_six_texts():
    texts = [f"Alice Zorblat pays {word} 4111 bills" for word in ("large", "small", "old", "new", "odd", "big")] + [
        "a secret plan"
    ] * 9
    counts = Counts.of(texts)
    assert counts.words == {".": 7, "bills": 6, "pays": 6}
    assert counts.pairs == {"bills .": 6}


def test_a_pair_is_lifted_as_the_worked_example_says():
    usage = Usage(Counts(total=270_000, words={"zzq": 100, "qzz": 300}, pairs={"zzq qzz": 20}))
    assert usage.chance("qzz") == pytest.approx(math.log10(0.9 * 300 / 270_000), abs=1e-4)
    assert usage.lift("zzq", "qzz") == pytest.approx(math.log10(20.5 / (100 * 0.001 + 0.5)), abs=1e-3)
    assert usage.lift("of", "the") > 0 > usage.lift("the", "of")


def test_english_data_is_told_from_other_data():
    assert is_english_data(["the food was good", "Smith beats Jones in Paris final"])
    assert not is_english_data(["Das Essen war wirklich gut", "Die Lieferung kam leider zu spät"])
    assert not is_english_data(["这家店的菜很好吃"])
    assert not is_english_data(["123", ""])


def test_no_held_out_synonym_is_offered_to_a_defence():
    context = (["a", "very"], ["film"])
    held_out = set(load_lexicon().fitting("good", context, "held_out"))
    assert held_out
    assert held_out.isdisjoint(synonyms_anywhere("good"))
    assert set(load_lexicon().fitting("good", context, "both")) <= set(synonyms_anywhere("good"))


@given(st.lists(st.text("abc", min_size=1, max_size=6), max_size=30), st.text("abcx", min_size=1, max_size=6))
def test_the_index_finds_every_word_within_one_slip(words, word):
    from rapidfuzz.distance import OSA

    assert NearWords(words, 1)(word, shortest=1) == sorted({other for other in words if OSA.distance(word, other) < 2})


PROPERTY_READER = Proofreader(Counts())


@given(
    st.lists(st.sampled_from(["the", "flm", "go", "od", "İ", " ", " ", ".", "-", "'", "@", "\n", "é", "s", "4"]))
    | st.text()
)
def test_repairs_are_in_order_and_inside_the_text(parts):
    text, done = "".join(parts), 0
    for start, end, new in PROPERTY_READER(text):
        assert done <= start < end <= len(text)
        assert new
        done = end
