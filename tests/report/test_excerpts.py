import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.runs import edit, fooled, record

from textward.auditing.records import WordEdit
from textward.report.examples import embedded_examples
from textward.report.excerpts import excerpt
from textward.report.names import foreign_characters, one_line, short_name


@given(st.text("ab 😀<", max_size=30), st.data())
def test_pieces_spell_the_original_and_the_edited_text(text, data):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=8)))
    spans = zip(cuts[::2], cuts[1::2], strict=False)
    edits = [WordEdit(field="text", start=start, end=end, new="new") for start, end in spans][::-1]
    edited = text
    for change in edits:
        edited = edited[: change.start] + change.new + edited[change.end :]
    for side, expected in (("old", text), ("new", edited)):
        assert "".join(piece if isinstance(piece, str) else piece[side] for piece in excerpt(text, edits)) == expected


def test_a_long_text_is_shortened_around_its_edits():
    text = "a" * 5000 + "fine" + "b" * 3000
    assert excerpt(text, [edit(text, "fine", "fien")]) == [
        {"skipped": 4900},
        "a" * 100,
        {"old": "fine", "new": "fien", "characters": ""},
        "b" * 100,
        {"skipped": 2900},
    ]
    assert excerpt(text, []) == ["a" * 1000, {"skipped": 7004}]


def test_edits_beyond_those_shown_are_counted():
    edits = [WordEdit(field="text", start=start, end=start + 1, new="b") for start in range(0, 2000, 2)]
    assert excerpt("a " * 1000, edits)[-1] == {"skipped": 1901, "edits": 950}


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("fine", "good", ""),
        ("fine", "finе", "U+0435 CYRILLIC SMALL LETTER IE"),
        ("fine", "fi\u200bne", "U+200B ZERO WIDTH SPACE"),
        ("fine", "fix\bne", "U+0008 BACKSPACE"),
        ("плохо", "плoхо", "U+006F LATIN SMALL LETTER O"),
        ("плохо", "дурно", ""),
    ],
)
def test_look_alikes_are_named(old, new, named):
    assert foreign_characters(old, new) == named


def test_real_writing_keeps_its_marks_and_piles_are_counted():
    assert one_line("हिन्दी Tiếng ที่นี่") == "हिन्दी Tiếng ที่นี่"
    assert one_line("z" + "\u0301" * 50) == "z" + "\u0301" * 4 + "⟨+46 marks⟩"


def test_all_that_draws_nothing_is_spelled_out_but_emoji_stay():
    assert one_line("a\u200b\u202e\b\u034f\ufe0f\u3164b") == "a⟨U+200B⟩⟨U+202E⟩⟨U+0008⟩⟨U+034F⟩⟨U+FE0F⟩⟨U+3164⟩b"
    assert one_line("\u2764\ufe0f 💰") == "\u2764\ufe0f 💰"


def test_a_long_name_keeps_both_ends():
    assert short_name("runs/" + "x" * 100 + "/after", 12) == "runs/x…/after"


def test_a_cut_keeps_some_of_every_class_and_outcome():
    examples = embedded_examples([fooled()] * 100 + [record(), record(label="rare")], budget=2000)
    held = json.loads(examples.json)
    assert examples.held == len(held) < 102
    assert {(example["outcome"], examples.classes[example["label"]]) for example in held} == {
        ("fooled", "positive"),
        ("survived", "positive"),
        ("survived", "rare"),
    }
