"""Arrow's reader of large files must give what the strict reader gives, errors included."""

import csv
import io
import pickle
import random

import pytest

from textward.data import files
from textward.data.arrow_column import ArrowColumn
from textward.data.reading import read
from textward.errors import InputError


def outcome(path):
    try:
        data = read(path, labelled=None)
    except InputError as error:
        return str(error), False
    return (list(data), data.describe()), isinstance(data.examples.texts, ArrowColumn)


def random_file(rng):
    pieces = [*rng.sample([*',;|\t\n"\0\x85\x1c\u2028\\é雨', "\r\n", '""', "\r", ",a\n"], 3), *["word ", "other "] * 3]
    texts = ["".join(rng.choices(pieces, k=rng.choice([0, 1, 4, 4, 4, 4]))) for _ in range(12)]
    rows = [(text, rng.choice(["a", "a", "b", "b", " B", ""])) for text in texts]
    rows = [("text", "label")] * (rng.random() < 0.8) + rows + [("text", "label")] * (rng.random() < 0.1)
    out, order = io.StringIO(), rng.choice([1, -1])
    separator, ending = rng.choice(",;\t"), rng.choice(["\n", "\r\n"])
    csv.writer(out, delimiter=separator, lineterminator=ending).writerows(row[::order] for row in rows)
    content = rng.choice(["", "", "\ufeff", "Title\n\n"]) + out.getvalue()[: rng.choice([None, -len(ending)])]
    for _ in range(rng.choice([0, 0, 1, 2])):
        at = rng.randrange(len(content))
        content = content[:at] + rng.choice(['"', '"', "\n", separator]) + content[at:]
    return content + "\n" * ("\n" not in content[-3:] and rng.random() < 0.5)


def test_both_readers_agree(tmp_path, monkeypatch):
    path, through_arrow = tmp_path / "a.csv", 0
    for seed in range(300):
        path.write_bytes(random_file(random.Random(seed)).encode())
        monkeypatch.setattr(files, "LARGE_BYTES", 10**9)
        strict, _ = outcome(path)
        monkeypatch.setattr(files, "LARGE_BYTES", 0)
        quick, was_quick = outcome(path)
        assert quick == strict, path.read_bytes()
        through_arrow += was_quick
    assert through_arrow > 50


def test_swallowed_rows_are_found(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGE_BYTES", 0)
    (tmp_path / "a.csv").write_text('text,label\ngood,1\n"bad,0\nfine,1\nten inches 10",0\n')
    with pytest.raises(InputError, match="quote in the row at line 3"):
        read(tmp_path / "a.csv")


def test_rows_kept_in_arrow_act_as_others(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("id,text,text_pair,label\n07,a,b,x\n8, ,c,x\n9,d,,y\n10,e,f,x\n")
    plain = read(tmp_path / "a.csv", id_column="id")
    monkeypatch.setattr(files, "LARGE_BYTES", 0)
    data = read(tmp_path / "a.csv", id_column="id")
    assert isinstance(data.examples.texts, ArrowColumn)
    assert (data.ids, data[-1], data.fingerprint()) == (["07", "9", "10"], (2, "e", "f", "x"), plain.fingerprint())
    for part in (slice(1, None), slice(None, None, -2), slice(5, 9)):
        assert list(data[part]) == list(plain)[part]
    assert list(pickle.loads(pickle.dumps(data.only({"x"})))) == [plain[0], plain[2]]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_joined_files_and_other_encodings_go_through_arrow(tmp_path, monkeypatch, encoding):
    path = tmp_path / "a.csv"
    path.write_text('text,label\n"Ein schöner, ruhiger Film",1\ntext,0\n' * 3, encoding)
    strict, _ = outcome(path)
    monkeypatch.setattr(files, "LARGE_BYTES", 0)
    assert outcome(path) == (strict, True)
    assert (strict[1]["rows"], strict[1]["skipped_reasons"]) == (6, {"repeated header": 2})
