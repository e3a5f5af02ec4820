import pytest
from hypothesis import given
from hypothesis import strategies as st

from textward.text.display import printable
from textward.text.edits import Edit, apply_edits
from textward.text.lookalikes import lookalikes, looks_the_same
from textward.text.words import phrase_positions, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("don't don’t ca n't", ["don't", "don’t", "ca", "n't"]),
        ("a well-made film--truly", ["a", "well-made", "film", "truly"]),
        ("café cafe\u0301 naïve", ["café", "cafe\u0301", "naïve"]),
        ("$1,000 or 3.5 in the U.S. at 10:30", ["1,000", "or", "3.5", "in", "the", "U.S.", "at", "10:30"]),
        ("fine<br />film &amp; more #39;", ["fine", "film", "more"]),
        ("love ❤️ it 👩‍👩‍👧 'so'", ["love", "it", "so"]),
        ("go\u200bod", ["go\u200bod"]),
        ("很好吃ok", ["很", "好", "吃", "ok"]),
        ("बहुत अच्छा", ["बहुत", "अच्छा"]),
        ("good.Bad", ["good", "Bad"]),
    ],
)
def test_words_stay_whole(text, words):
    assert [word.text for word in split_words((text,))] == words


def test_addresses_are_marked():
    words = split_words(("ask @sam or sam@example.org at https://example.org/a-b or example.com/x now",))
    assert [word.text for word in words if not word.is_address] == ["ask", "or", "at", "or", "now"]


@given(st.lists(st.text(st.characters()), min_size=1, max_size=2))
def test_spans_are_ordered_and_point_at_their_words(fields):
    words = split_words(tuple(fields))
    assert all(fields[word.field][word.start : word.end] == word.text for word in words)
    assert apply_edits(tuple(fields), [Edit(*word[:4]) for word in words]) == tuple(fields)


def test_edits_use_the_originals_offsets_in_any_order():
    edits = [Edit(1, 0, 1, "xx"), Edit(0, 5, 8, "1"), Edit(0, 0, 1, "long")]
    assert apply_edits(("😀 to two!", "a b"), edits) == ("long to 1!", "xx b")


def test_phrases_match_whole_words_in_any_case():
    fields = ("New  York's is new Yorkshire is not 很好吃",)
    assert phrase_positions(fields, split_words(fields), ["new york", "NOT", "好吃", "$$$"]) == {0, 1, 6, 8, 9}


def test_lookalikes_keep_case_and_come_from_other_alphabets():
    assert lookalikes("e")[0] == "\u0435"
    assert looks_the_same("Apple", "\u0410ppl\u0435")
    assert not looks_the_same("apple", "ample")


def test_controls_are_spelled_out():
    assert printable("a\x1b[31m\u202eb\ud800") == "a⟨U+001B⟩[31m⟨U+202E⟩b⟨U+D800⟩"
