import os
import random
import subprocess
import sys
from collections import defaultdict

import pytest

from textward.text.lexicon import load_lexicon
from textward.text.neighbours import neighbour_table
from textward.text.tables import read_table
from textward.text.word_lists import is_negation, is_number_word, is_offensive

lexicon = load_lexicon()


def place(sentence):
    """The word marked with a star, and its context."""
    before, rest = sentence.split("*")
    word, *after = rest.split()
    return word, (before.split(), after)


def test_wordnet_gives_what_textattack_gives():
    assert list(lexicon.wordnet("movie")) == ["film", "flick", "pic", "picture"]
    assert list(lexicon.wordnet("Movies")) == ["film", "flick", "movie", "pic", "picture"]
    assert {"goose", "fathead"} <= set(lexicon.wordnet("geese"))
    assert {"Mon", "Monday"} == set(lexicon.wordnet("monday"))
    assert not lexicon.wordnet("blorpt")


def test_neighbours_are_counter_fitted():
    assert "purchase" in lexicon.neighbours("buy")[:3]
    assert "sell" not in lexicon.neighbours("buy")
    assert "bad" not in lexicon.neighbours("good")
    assert len(lexicon.neighbours("good")) == 50


def test_a_higher_cosine_keeps_the_nearest_neighbours():
    close = lexicon.neighbours("dull", min_cosine=0.8)
    assert "boring" in close and len(close) < 15
    assert close == lexicon.neighbours("dull")[: len(close)]


def test_neighbours_take_the_words_case():
    assert "Film" in lexicon.neighbours("Movie")
    assert "FILM" in lexicon.neighbours("MOVIE")


@pytest.mark.parametrize(
    ("sentence", "wanted", "unwanted"),
    [
        ("the best *films of the year", "movies flicks", "movie film shoots"),
        ("we will *book a visit", "schedule", "volume"),
        ("read the *book first", "volume", "schedule"),
        ("he *ran home", "went raced", "go gone run"),
        ("it was *hidden from us", "concealed", "conceal"),
        ("a *bigger room", "larger", "large smaller"),
        ("a *good film", "great nice decent", "bad poor well goodness"),
        ("an *awful film", "terrible dreadful", "awesome amazing"),
        ("a *terrific film", "wonderful", "terrifying terrible"),
        ("it is *beautifully shot", "wonderfully", "beautiful"),
        ("please *call now", "phone", "calls"),
        ("a *red car", "crimson", "blue green yellow"),
        ("the *cat sat", "feline", "dog"),
        ("my *mother is", "mom", "father"),
        ("*Great film", "Wonderful", "wonderful"),
        ("a *FREE phone", "COMPLIMENTARY", "complimentary"),
    ],
)
def test_fitting_synonyms(sentence, wanted, unwanted):
    found = set(lexicon.fitting(*place(sentence)))
    assert found >= set(wanted.split())
    assert not found & set(unwanted.split())


@pytest.mark.parametrize(
    "sentence",
    ["*the film", "it is *hardly good", "a *dozen eggs", "on *monday we", "in *london today", "said George *Bush"],
)
def test_words_that_stay(sentence):
    assert not lexicon.fitting(*place(sentence))


@pytest.mark.parametrize(
    ("sentence", "new", "same"),
    [
        ("a *good film", "great", True),
        ("a *good film", "quickly", False),
        ("the *movie was", "watched", True),
        ("the *movie was", "the", False),
        ("the *movie was", "blorpt", True),
        ("the *blorpt was", "quickly", True),
    ],
)
def test_same_part_of_speech(sentence, new, same):
    word, context = place(sentence)
    assert lexicon.same_part_of_speech(word, new, context) is same


@pytest.mark.parametrize(
    "pair",
    [
        "good/bad",
        "Better/WORST",
        "good/terrible",
        "loved/hates",
        "happy/unhappy",
        "careful/careless",
        "typical/atypical",
        "well/badly",
        "carefully/carelessly",
        "watchable/unwatchable",
        "hope/hopeless",
        "honest/dishonest",
        "boring/interesting",
    ],
)
def test_opposites(pair):
    word, other = pair.split("/")
    assert lexicon.are_opposites(word, other) and lexicon.are_opposites(other, word)


@pytest.mark.parametrize(
    "pair",
    [
        "good/great",
        "good/good",
        "good/godo",
        "film/films",
        "play/display",
        "press/impress",
        "live/alive",
        "valuable/invaluable",
        "dull/boring",
        "awful/terrible",
        "fine/finer",
    ],
)
def test_not_opposites(pair):
    assert not lexicon.are_opposites(*pair.split("/"))


def test_fitting_keeps_its_promises_on_random_words():
    generator, words = random.Random(0), neighbour_table().words
    for word in generator.sample(words, 2000):
        context = (generator.sample(words, generator.randrange(5)), generator.sample(words, generator.randrange(4)))
        both = lexicon.fitting(word, context)
        assert len(set(both)) == len(both) and word not in both
        assert set(both) == {*lexicon.fitting(word, context, "wordnet"), *lexicon.fitting(word, context, "neighbours")}
        for new in both:
            assert new.replace("-", "").isalpha() and new.islower()
            assert not (is_negation(new) or is_number_word(new) or is_offensive(new))
            assert not lexicon.are_opposites(word, new)


@pytest.mark.parametrize(
    "odd", ["", " ", "\t", "\ud800", "好", "|", "film n", "a" * 1_000_000], ids=lambda s: ascii(s[:6])
)
def test_any_string_is_safe(odd):
    context = ([odd] * 4, [odd] * 3)
    assert not lexicon.wordnet(odd) and not lexicon.neighbours(odd) and not lexicon.fitting(odd, context)
    assert lexicon.same_part_of_speech(odd, "film", context)
    assert not lexicon.are_opposites(odd, "good")
    assert lexicon.fitting("film", context)


def test_answers_ignore_the_hash_seed_and_need_no_heavy_imports():
    program = (
        "import sys; from textward.text.lexicon import load_lexicon; lexicon = load_lexicon();"
        "print(lexicon.fingerprint, lexicon.wordnet('ran'), lexicon.fitting('Good', (['a'], ['film'])));"
        "assert not {'torch', 'spacy', 'nltk', 'lemminflect', 'wordfreq'} & set(sys.modules)"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [("a *dull film", "lethargic vapid"), ("a *good film", "pleasant enjoyable"), ("we *enjoyed it", "adored")],
)
def test_held_out_synonyms(sentence, wanted):
    assert set(lexicon.fitting(*place(sentence), "held_out")) >= set(wanted.split())


def test_training_never_sees_a_held_out_synonym():
    seen, held_out = defaultdict(set), defaultdict(set)
    for key, entries in read_table("fitting").items():
        for entry in entries.split():
            (held_out if entry[0] in "hH" else seen)[key.split()[0]].add(entry[1:])
    assert len(held_out) > 10_000
    assert not [word for word in held_out if held_out[word] & seen[word]]


def test_all_is_the_union_of_the_sources():
    word, context = place("a *dull film")
    both, held_out, every = (lexicon.fitting(word, context, source) for source in ("both", "held_out", "all"))
    assert lexicon.fitting(word, context) == both
    assert sorted(every) == sorted([*both, *held_out]) and every[0] == "boring"
