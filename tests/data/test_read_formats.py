"""Workbooks, JSON in other shapes, Parquet, lines with labels, and archives."""

import bz2
import datetime
import hashlib
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from textward.data.attempts import read_attempts
from textward.data.classes import in_model_classes
from textward.data.reading import read
from textward.errors import InputError

ROWS = [("A fine, warm café film", "1"), ("Dull and slow", "0"), ('She said "wow" twice', "1"), ("Never again", "0")]
NUMBERED = [(text, float(label)) for text, label in ROWS]
OBJECTS = [{"text": text, "label": int(label)} for text, label in ROWS]
HEADER = ("text", "label")
NOTES = [("Author", "Ann"), ("Made on", "Monday")]


def pairs(data):
    return [(example.text, example.label) for example in data]


def workbook(folder, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    "sheets",
    [
        {"a": [HEADER, *NUMBERED]},
        {"a": NUMBERED},
        {"a": [("Reviews, March",), ("Exported on", datetime.date(2024, 3, 1)), (), HEADER, *ROWS]},
        {"a": [("Kritiken",), (), ("Beitrag", "Urteil"), *NUMBERED]},
        {
            "a": [
                (),
                (None, "Nr", "Review", "Liked"),
                *[(None, at, *row) for at, row in enumerate(NUMBERED)],
                (),
                (" ",),
            ]
        },
        {"notes": NOTES, "empty": [], "a": [HEADER, *ROWS]},
        {"old": [HEADER, *ROWS[:2]], "a": [HEADER, *ROWS], "hidden": ["old"]},
    ],
)
def test_workbooks(tmp_path, sheets):
    data = read(workbook(tmp_path, **sheets), labelled=None)
    assert (pairs(data), data.skipped) == (ROWS, {})
    assert data.format.startswith("sheet a, ")


def test_a_sheet_is_asked_for_by_name(tmp_path):
    path = workbook(tmp_path, train=[HEADER, *ROWS[:2]], Test=[("body", "gold"), *ROWS[2:]])
    with pytest.raises(InputError, match=r"several sheets: 'train', 'Test'.*book\.xlsx:train"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'dev', only 'train', 'Test'"):
        read(f"{path}:dev")
    data = read(f"{path}:test")
    assert (pairs(data), data.name) == (ROWS[2:], "book.xlsx:test")
    assert pairs(read(path, label_column="gold")) == ROWS[2:]
    with pytest.raises(InputError, match="several sheets"):
        read(workbook(tmp_path, a=[HEADER, *ROWS], b=ROWS * 3))


def test_cells_of_a_workbook(tmp_path):
    rows = [("id", *HEADER), (7, 1984, True), (8, "#N/A", False), ("id", *HEADER), ("09", "two\nlines", False)]
    data = read(workbook(tmp_path, a=rows), id_column="id")
    assert (pairs(data), data.ids) == ([("1984", "True"), ("two\nlines", "False")], ["7", "09"])
    assert data.skipped == {"no text": 1, "repeated header": 1}
    path = workbook(tmp_path, a=[("March",), (), ("Review",), ("good",), (), ("bad",)])
    assert pairs(read(path, labelled=False)) == [("good", None), ("", None), ("bad", None)]


def test_an_opendocument_sheet(tmp_path):
    def cell(value):
        if isinstance(value, float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [HEADER, *NUMBERED])
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="a">{rows}</table:table></office:body>')
    assert pairs(read(tmp_path / "a.ods")) == ROWS


@pytest.mark.parametrize("orient", ["records", "split", "table", "columns", "index", "values"])
@pytest.mark.parametrize("names", [HEADER, ("Beitrag", "Urteil")])
@pytest.mark.parametrize("step", [1, -1])
def test_what_pandas_writes_as_json(tmp_path, orient, names, step):
    frame = pd.DataFrame(NUMBERED, columns=names, index=[9, 3, 5, 1]).iloc[:, ::step]
    assert pairs(read(saved(tmp_path, "a.json", frame.to_json(orient=orient)), labelled=None)) == ROWS


@pytest.mark.parametrize(
    "value",
    [
        {"data": OBJECTS},
        {"message": "all is well", "classes": ["very bad", "very good"], "result": {"count": 4, "items": OBJECTS}},
        {"errors": [], "features": [{"name": "text", "at": 0}], "data": OBJECTS},
        {"labels": ["neg", "pos", "a", "b"], "data": OBJECTS},
        {"text": [text for text, _ in ROWS], "label": [1, 0, 1, 0]},
        {"data": {"text": [text for text, _ in ROWS], "label": [1, 0, 1, 0]}},
        {f"r{at}": row for at, row in enumerate(OBJECTS)},
        {"values": [HEADER, *ROWS]},
        [[at, *row] for at, row in enumerate(ROWS)],
    ],
)
def test_json_shapes(tmp_path, value):
    data = read(saved(tmp_path, "a.json", json.dumps(value, indent=1)))
    assert [example[1:] for example in data] == [(text, None, label) for text, label in ROWS]


def test_a_key_is_asked_for_by_name(tmp_path):
    path = saved(tmp_path, "a.json", json.dumps({"sets": {"train": OBJECTS[:2], "test": OBJECTS[2:]}}))
    with pytest.raises(InputError, match=r"several keys.*a\.json:sets\.train"):
        read(path)
    assert pairs(read(f"{path}:sets.test")) == ROWS[2:]
    assert pairs(read(saved(tmp_path, "a.json", json.dumps(OBJECTS[0] | {"spans": [{}, {}]})))) == ROWS[:1]
    with pytest.raises(InputError, match="line 3 is not valid JSON"):
        read(saved(tmp_path, "a.json", '{\n"data": [\n{"text" "a"}]}'))


def test_a_colon_in_a_name_is_part_of_it(tmp_path):
    path = saved(tmp_path, "at 10:30.csv", "text,label\ngood,1\n")
    assert read(path).name == "at 10:30.csv"
    with pytest.raises(InputError, match="leave out ':test'"):
        read(f"{path}:test")


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
@pytest.mark.parametrize("copies", [1, 300])
def test_parquet_and_arrow(tmp_path, write, copies):
    rows = [*ROWS, (None, "1"), ("no label", None)] * copies
    table = pa.table(
        {
            "seen": pa.array(range(len(rows)), pa.timestamp("ns")),
            "review": pa.array([text for text, _ in rows], pa.binary()),
            "label": pa.array([label for _, label in rows]).dictionary_encode(),
        }
    )
    write(table, tmp_path / "data")
    for source in (tmp_path / "data", table):
        data = read(source)
        assert (pairs(data), data.skipped) == (ROWS * copies, {"no text": copies, "no label": copies})
    with pytest.raises(InputError, match="cut short"):
        read(saved(tmp_path, "cut", (tmp_path / "data").read_bytes()[:-20]))


def test_a_replay_reads_the_same_formats(tmp_path):
    pd.DataFrame({"original": ["good"], "perturbed": ["g00d"], "label": [1]}).to_parquet(tmp_path / "a.parquet")
    assert read_attempts(tmp_path / "a.parquet").attempts[0][:3] == (("good",), ("g00d",), "1")


@pytest.mark.parametrize(
    "line",
    ["__label__{1} {0}", "__label__{1}\t{0}", "__label__{1} , {0}", "{0} __label__{1}", "{0}\t__label__{1}",
     "{1} {0}", "{1}: {0}", "{1}, {0}", "{1} ||| {0}"],
)  # fmt: skip
@pytest.mark.parametrize("labelled", [True, None, False])
def test_lines_with_labels(tmp_path, line, labelled):
    path = saved(tmp_path, "a.txt", "".join(line.format(*row) + "\r\n" for row in ROWS))
    assert pairs(read(path, labelled=labelled)) == ROWS


def test_fasttext_labels_match_classes_with_or_without_the_prefix(tmp_path):
    data = read(saved(tmp_path, "a.txt", "__label__ham see you\nno tag here\n__label__spam\n__label__spam win\n"))
    assert (pairs(data), data.skipped) == ([("see you", "ham"), ("win", "spam")], {"no label": 1, "no text": 1})
    assert list(in_model_classes(data, ["__label__ham", "Spam"]).label_counts()) == ["__label__ham", "Spam"]


@pytest.mark.parametrize(
    ("lines", "labels"),
    [
        (["DESC:manner How so ?", "HUM:ind Who is it ?"] * 2, {"DESC:manner": 2, "HUM:ind": 2}),
        (["sport Rain stops play", "world Talks go on"] * 3, {"sport": 3, "world": 3}),
        (["Reviews of March", *["5 so good", "2 so bad"] * 5], {"2": 5, "5": 5}),
        (["label text", "sport rain stops play"], {"sport": 1}),
        (["What is it?", "How is it?"] * 9, {}),
        ([f"{number} is a line's number" for number in range(9)], {}),
        (["Rain stops play", "Talks go on", "Shares fall"], {}),
    ],
)
def test_first_words_are_labels_only_when_that_is_clear(tmp_path, lines, labels):
    data = read(saved(tmp_path, "a.txt", "\n".join(lines)), labelled=None)
    assert data.label_counts() == labels
    assert labels or [example.text for example in data] == lines


def test_first_words_that_may_be_labels_are_asked_about(tmp_path):
    path = saved(tmp_path, "a.txt", "play some jazz\nbook a table\n" * 3)
    with pytest.raises(InputError, match=r"--label-column 0.*--label-column none"):
        read(path, labelled=None)
    assert pairs(read(path, label_column="0"))[0] == ("some jazz", "play")
    for options in ({"labelled": None, "label_column": "none"}, {"labelled": False}):
        assert pairs(read(path, **options))[0] == ("play some jazz", None)


def test_archives(tmp_path):
    content, packed = "\n".join(map(json.dumps, OBJECTS)).encode(), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.jsonl", content)
    for name, each in {"bz2": bz2.compress(content), "xz": lzma.compress(content), "zip": packed.getvalue()}.items():
        assert pairs(read(saved(tmp_path, f"a.jsonl.{name}", each))) == ROWS
    with zipfile.ZipFile(tmp_path / "a.jsonl.zip", "a") as archive:
        archive.writestr("b.jsonl", content)
    with pytest.raises(InputError, match=r"'b\.jsonl'\. Unpack"):
        read(tmp_path / "a.jsonl.zip")


def test_fingerprints_are_those_of_earlier_runs():
    expected = json.dumps(['é "x"\n', "b", 0]) + json.dumps(["c", "", 1])
    data = read([('é "x"\n', "b", "y"), ("c", "", "x")])
    assert data.fingerprint() == hashlib.sha256(expected.encode()).hexdigest()
    assert read([("c", "x")]).fingerprint() == hashlib.sha256(b'["c", null, 0]').hexdigest()


def test_choosing_and_renaming_classes_keeps_rows_and_shares_texts():
    data = read(ROWS)
    assert in_model_classes(data, ["neg", "pos"]).examples.texts is data.examples.texts
    assert list(data.only({"0"})) == [data[1], data[3]] == list(data.only({"0"})[:2])
    assert data.only({"0", "1"}) is data


@pytest.mark.parametrize("names", [("texts", "labels"), ("data", "target")])
def test_lists_of_texts_and_labels_beside_other_keys(tmp_path, names):
    value = {"version": 2, "target_names": ["neg", "pos"]} | dict(zip(names, zip(*ROWS, strict=True), strict=True))
    assert pairs(read(saved(tmp_path, "a.json", json.dumps(value)), labelled=None)) == ROWS


@pytest.mark.parametrize("lines", [["No way is this good", "Real garbage"], ["spam win now"] * 3])
def test_a_first_word_is_neither_cut_off_nor_left_in_on_a_guess(tmp_path, lines):
    path = saved(tmp_path, "a.txt", "\n".join(lines))
    assert pairs(read(path, labelled=False)) == [(line, None) for line in lines]
    with pytest.raises(InputError, match="--label-column 0"):
        read(path, labelled=None)


def test_a_line_without_a_label_stays_whole(tmp_path):
    path = saved(tmp_path, "a.txt", "Great film indeed\n" + "1 so good\n0 so bad\n" * 10)
    assert pairs(read(path, labelled=False))[:2] == [("Great film indeed", None), ("so good", "1")]
    with pytest.raises(InputError, match="no rows"):
        read(saved(tmp_path, "a.txt", "sep=;\n"), labelled=None)


def test_one_bad_byte_does_not_garble_the_other_rows(tmp_path):
    rows = "text,label\n" + "Der Film war wirklich sehr schön gemacht,1\n" * 5
    with pytest.raises(InputError, match="line 7 is not UTF-8"):
        read(saved(tmp_path, "a.csv", rows.encode() + b"caf\xe9,0\n"))
    with pytest.raises(InputError, match="line 2 is not UTF-8"):
        read(saved(tmp_path, "a.csv", b"\xef\xbb\xbftext,label\n\xe9,0\n"))
    assert "schön" in read(saved(tmp_path, "a.csv", rows.encode("cp1252")))[0].text
