"""Ids, and reading labels only where there clearly are some."""

import pytest

from textward.data.classes import in_model_classes
from textward.data.reading import read
from textward.errors import InputError

ROWS = [
    {"ticket": "007", "text": "good film", "label": 1},
    {"ticket": None, "text": " ", "label": 1},
    {"ticket": 12.0, "text": "bad film", "label": 0},
    {"ticket": " x-9 ", "text": "fine film", "label": 1},
]


def test_ids_follow_their_rows():
    data = read(ROWS, id_column="Ticket")
    assert (data.ids, data.columns["id"], read(ROWS).ids) == (["007", "12", "x-9"], "ticket", None)
    for part in (data[1:], read(data[1:], label_map="0=a", id_column=0), in_model_classes(data[1:], ["a", "b"])):
        assert [part.ids[example.row] for example in part] == ["12", "x-9"]


def test_the_id_column_is_neither_text_nor_label():
    rows = [{"label": "a", "text": "first ticket", "body": f"good film {at}", "kind": "x"} for at in range(2)]
    assert read(rows, id_column="label")[0].label == "x"
    assert read(rows, id_column="text")[0].text == "good film 0"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([*ROWS, {"text": "a", "label": 0}], {}, "row 5 of the data has no id"),
        (ROWS, {"text_column": "ticket"}, "also the text"),
        (read(ROWS), {}, "without ids"),
    ],
)
def test_bad_ids(source, options, message):
    with pytest.raises(InputError, match=message):
        read(source, id_column=0, **options)


@pytest.mark.parametrize(
    ("name", "content", "rows", "skipped"),
    [
        ("a.csv", "text,label\ngood,1\nbad,\n", [("good", "1")], {"no label": 1}),
        ("a.csv", "id,text\n1,good\n2,\n3,bad\n", [("good", None), ("bad", None)], {"no text": 1}),
        ("a.csv", "text,label\ngood,\nbad,\n", [("good", None), ("bad", None)], {}),
        ("a.txt", "Well, fine\n\nBad, really\n", [("Well, fine", None), ("Bad, really", None)], {}),
        ("a.txt", "so good, 1\nso bad, 0\nso fine, 1\n", [("so good", "1"), ("so bad", "0"), ("so fine", "1")], {}),
    ],
)
def test_labels_if_there_are_some(tmp_path, name, content, rows, skipped):
    (tmp_path / name).write_text(content)
    data = read(tmp_path / name, labelled=None)
    assert ([(example.text, example.label) for example in data], data.skipped) == (rows, skipped)
    assert ("label" in data.columns) == bool(rows[0][1])
    assert read(data, labelled=None).examples == data.examples


def test_labels_in_a_broken_file_do_not_pass_for_text(tmp_path):
    (tmp_path / "a.csv").write_text("bad, really,0\nwell, fine,1\ngood,1\nno, no, no,0\n")
    with pytest.raises(InputError, match="unquoted comma"):
        read(tmp_path / "a.csv", labelled=None)


def test_doubt_is_asked_about_and_none_settles_it():
    rows = [{"text": text, "shop": "north", "country": "de"} for text in ("good film", "bad film")]
    with pytest.raises(InputError, match=r"any of 'shop', 'country'.*'none'"):
        read(rows, labelled=None)
    for source in (rows, read(ROWS)):
        assert read(source, labelled=None, label_column="none").label_counts() == {}


@pytest.mark.parametrize(("name", "classes"), [("label_id", 2), ("Category index", 3), ("intent", 150)])
def test_a_column_named_for_labels_is_not_passed_over(name, classes):
    rows = [{"user_id": at % 2, "text": f"good film {at}", name: at % classes} for at in range(200)]
    assert [example.label for example in read(rows, labelled=None)] == [str(at % classes) for at in range(200)]


def test_a_decimal_comma_makes_no_label_of_its_own(tmp_path):
    (tmp_path / "a.csv").write_text("text;label\ngut;1,0\nmies;0,00\nfein;1\nnaja;0,5\n")
    assert read(tmp_path / "a.csv").label_counts() == {"0": 1, "0,5": 1, "1": 2}
    with pytest.raises(InputError, match="is a list"):
        read([("a", "1,0"), ("b", "1"), ("c", "0")])


@pytest.mark.parametrize("labelled", [True, None])
@pytest.mark.parametrize(("text", "line"), [("a film", "{} {}"), ("a film, yes", "{} {}"), ("a film, yes", '"{} {}"')])
def test_a_label_then_its_text_may_be_saved_as_csv(tmp_path, labelled, text, line):
    rows = [(label, f"{text} {at}") for at, label in enumerate(["pos", "neg"] * 4)]
    (tmp_path / "lines.csv").write_text("".join(line.format(*row) + "\n" for row in rows))
    assert [(row.label, row.text) for row in read(tmp_path / "lines.csv", labelled=labelled)] == rows


@pytest.mark.parametrize(
    ("header", "options"), [("text\n", {}), ("", {"text_column": 0}), ("", {"label_column": "none"})]
)
def test_a_csv_column_that_is_said_to_be_text_stays_whole(tmp_path, header, options):
    texts = [f"{at % 2} star film {at}" for at in range(30)]
    (tmp_path / "lines.csv").write_text(header + "\n".join(texts))
    assert [row.text for row in read(tmp_path / "lines.csv", labelled=None, **options)] == texts
