"""Files as people save them give the same examples as a clean file, or a message that names the cause."""

import csv
import gzip
import io
import json
import random

import pytest

from textward.data.reading import read
from textward.errors import InputError

ROWS = [
    ("A fine, warm café film", "pos"),
    ("Dull; slow at £5", "neg"),
    ('She said "wow" twice ', "pos"),
    ("Never again", "neg"),
]
HEADER = ("text", "label")


def written(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def pairs(data):
    return [(example.text, example.label) for example in data]


@pytest.fixture
def load(tmp_path):
    def load(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, **options)

    return load


CLEAN = written([HEADER, *ROWS])
OBJECTS = [{"text": text, "label": label} for text, label in ROWS]
JSON_LINES = "".join(json.dumps(row) + "\n" for row in OBJECTS)
SAME = {
    "clean.csv": CLEAN,
    "semicolons.csv": written([HEADER, *ROWS], delimiter=";"),
    "pipes.txt": written([HEADER, *ROWS], delimiter="|"),
    "quoted.tsv": written([HEADER, *ROWS], delimiter="\t"),
    "all-quoted.tsv": written(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "literal.tsv": "".join(f"{text}\t{label}\n" for text, label in ROWS),
    "declared.csv": "sep=;\r\n" + written([HEADER, *ROWS], delimiter=";"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf-16.csv": CLEAN.encode("utf-16"),
    "cp1252.csv": CLEAN.encode("cp1252"),
    "bare-cr.csv": CLEAN.replace("\r\n", "\r"),
    "doubled-cr.csv": ("Reviews\r\nMarch\r\n" + CLEAN).replace("\r\n", "\r\r\n"),
    "PACKED.CSV.GZ": gzip.compress(CLEAN.encode()),
    "capitals.csv": written([(" Review", "SENTIMENT "), *ROWS]),
    "empty-rows.csv": "\n,\n" + CLEAN.replace("neg\r\n", "neg\r\n\r\n , \r\n") + ",,,\n",
    "title.csv": "Reviews, March\nExported by:,Ann\n\n" + CLEAN,
    "title-and-other-names.csv": "Kritiken,\n" + written([("Beitrag", "Urteil"), *ROWS]),
    "index.csv": written([("", *HEADER), *[(at, *row) for at, row in enumerate(ROWS)]]),
    "index-no-header.csv": written([(at, *row) for at, row in enumerate(ROWS)]),
    "numbered-header.csv": written([(0, 1), *ROWS]),
    "two-headers.csv": written([("Given", "Found"), ("Review", "Liked"), *ROWS]),
    "no-header.csv": written(ROWS),
    "label-first.csv": written([row[::-1] for row in ROWS]),
    "spare-columns.csv": written([("v1", "v2", "", ""), *[(label, text, "", "") for text, label in ROWS]]),
    "spaced.csv": "label, text\n" + "".join(f"{label}, {written([[text]])}" for text, label in ROWS),
    "lines.jsonl": JSON_LINES,
    "lines.txt": "\ufeff\n" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "array.json": json.dumps(OBJECTS, indent=2),
    "lists.jsonl": "\n".join(map(json.dumps, ROWS)),
}


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_saving_gives_the_same_data(load, name):
    data = load(SAME[name], name)
    assert (pairs(data), data.skipped, data.name) == (ROWS, {}, name)
    assert data.fingerprint() == read(ROWS).fingerprint()


@pytest.mark.parametrize("seed", range(40))
def test_what_a_writer_wrote_comes_back(load, seed):
    rng = random.Random(seed)
    pieces = [*',;|\t\n"\0\x85\u2028\u200b\\é雨😀', "\r\n", " ", "NA", *["word ", "other"] * 5]
    texts = ["".join(rng.sample(["x", *rng.choices(pieces, k=5)], 6)) for _ in range(rng.randint(1, 30))]
    rows = [(text, rng.choice(["ham", "None", "0"])) for text in texts]
    order = rng.choice([1, -1])
    dialect = {"delimiter": rng.choice(",;\t|"), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    content = written([row[::order] for row in [HEADER, *rows]], **dialect)
    assert pairs(load(content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))) == rows
    lines = (json.dumps({"text": text, "label": label}, ensure_ascii=False) for text, label in rows)
    assert pairs(load("\n".join(lines), "data.jsonl")) == rows


@pytest.mark.parametrize("text", ["a tеrrible film", "win £100", "x\u200by z", "Ü coming"])
def test_utf8_with_one_odd_letter_stays_utf8(load, text):
    assert load(f"text,label\n{text},1\n")[0].text == text


def test_a_huge_cell_leaves_the_process_as_it_was(load):
    limit, text = csv.field_size_limit(), "long, long\n" * 300_000
    assert pairs(load(written([HEADER, (text, "a"), *ROWS]))) == [(text, "a"), *ROWS]
    assert csv.field_size_limit() == limit


def test_lone_surrogates_survive(load):
    data = load('{"text": "cut \\ud83d", "label": 1}', "data.jsonl")
    assert data[0].text == "cut \ud83d"
    assert data.fingerprint() != read([("cut \ud83e", 1)]).fingerprint()


@pytest.mark.parametrize(
    "texts",
    [
        ['"Opens here', "in between", 'closes here"', "after it"],
        ['"Never closed', "second one", "third one", "fourth one"],
        ['"A whole quotation"', "second one", "third one", "fourth one"],
        ['"Jaws" is good', 'a 5" screen', "a\rb c", "c\x85d e"],
    ],
)
def test_quotes_in_plain_tsv_are_text(load, texts):
    rows = list(zip(texts, "0101", strict=True))
    assert pairs(load("".join(f"{text}\t{label}\n" for text, label in rows), "data.tsv")) == rows


def test_a_label_that_is_also_a_column_name_makes_no_header(load):
    rows = [("Why so", "question"), ("It is so", "answer"), ("How so", "question"), ("Like so", "answer")]
    assert pairs(load(written(rows))) == rows


def test_a_spoilt_first_label_makes_no_header_and_a_closing_sum_no_class(load):
    rows = [("What a very good film.", "n/a"), ("a bad one", "0"), ("a fine one", "1"), ("a good one", "１")]
    data = load(written([*rows, *rows[1:] * 3, ("Total", "8")]))
    assert (data.label_counts(), data.skipped) == ({"0": 4, "1": 8, "n/a": 1}, {"no label": 1})


def test_skipped_rows_are_counted_and_kept_rows_numbered(load):
    data = load("text,label\nNA,null\n ,a\nunlabelled,\ncut short\ntext,label\nNone,NA\n")
    assert [tuple(example) for example in data] == [(0, "NA", None, "null"), (1, "None", None, "NA")]
    assert data.describe() == {
        "rows": 2,
        "labels": {"NA": 1, "null": 1},
        "skipped": 4,
        "first_text": "NA",
        "skipped_reasons": {"no text": 1, "no label": 2, "repeated header": 1},
        "columns": {"text": "text", "label": "label"},
        "format": "comma-separated, header on line 1, UTF-8",
    }


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", 'Well, fine\n\n"Bad", I say\nok\n\n', ["Well, fine", "", '"Bad", I say', "ok"]),
        ("a.txt", "Well, fine\nBad, really\n", ["Well, fine", "Bad, really"]),
        ("a.txt", "costs 1,000 now\nwas 2,500 then\n", ["costs 1,000 now", "was 2,500 then"]),
        ("a.txt", "Comment, please\nNo, thanks\n", ["Comment, please", "No, thanks"]),
        ("a.txt", "good film\t1\nbad film\t0\n", ["good film", "bad film"]),
        ("a.csv", 'text\n"Well, fine"\n""\nBad, really\n', ["Well, fine", "", "Bad, really"]),
        ("a.csv", "text\na,b\nc,d\ne,f\ng,h\ni,j\n", ["a,b", "c,d", "e,f", "g,h", "i,j"]),
        ("a.csv", "id,text\n1,good\n2,\n\n3,bad\n", ["good", "", "bad"]),
        ("a.csv", ",text\n0,good\n1,bad\n", ["good", "bad"]),
        ("a.csv", "text,label\ngood,\n,1\n", ["good", ""]),
        ("a.jsonl", '{"text": "good"}\n{"text": null}\n{}\n', ["good", "", ""]),
    ],
)
def test_without_labels_every_row_is_kept(load, name, content, texts):
    assert [example.text for example in load(content, name, labelled=False)] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "text,label\na,\nb,\n", "no label: 2"),
        ("a.csv", "text\nWell, fine\nBad, really\n", "--label-column"),
        ("a.csv", "text,label\ngood,1\nwell, fine,1\n", "line 3 has 3 cells.*unquoted comma"),
        ("a.csv", "text,label\nbad, really,0\nwell, fine,1\n", "line 2 has 3 cells"),
        ("a.csv", "bad, really,0\nwell, fine,1\ngood,1\n", "line 3 has 2 cells"),
        ("a.csv", 'text,label\ngood,1\n"bad,0\nfine,1\n', "quote in the row at line 3"),
        ("a.csv", '"bad one,0\nfine one,1\ngood one,1\n', "quote in the row at line 1"),
        ("a.csv", 'text,label\ngood,1\n"bad,0\nfine,1\nten inches 10",0\n', "quote in the row at line 3"),
        ("a.csv", "text,label\ngood\rfilm,1\n", "line 2 has a carriage return"),
        ("a.csv", "premise,hypothesis,label\nA man is here,He is in,1\nA man is here,He is out,0\n", "--pair-column"),
        ("a.csv", "text,toxic,rude\na,0,1\nb,1,1\nc,0,0\n", "any of 'toxic', 'rude'.*--label-column"),
        ("a.csv", "text,label\na,\"['x', 'y']\"\n", "Multi-label"),
        ("a.csv", "text,label\na,x\nb,y\nc,x|y\n", "Multi-label"),
        ("a.jsonl", '{"text": "a", "label": ["x"]}', "Multi-label"),
        ("a.jsonl", '{"text": {"en": "a"}, "label": 1}', "row 1 holds a dict"),
        ("a.jsonl", JSON_LINES + '\n{"text": "cut"\n' + JSON_LINES, "line 6 is not valid JSON"),
        ("a.json", '[\n{"text": "a"},\n{"text" "b"}\n]', "line 3 is not valid JSON"),
        pytest.param("a.json", "[" * 100_000, "too deeply nested", id="deep"),
        pytest.param("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cut short", id="gzip"),
        pytest.param("a.csv", random.Random(0).randbytes(3000), "binary", id="noise"),
        pytest.param("a.csv", bytes(100), "binary", id="zeros"),
        ("a.csv", "text,label\nотличный фильм,1\nужасно скучно,0\n".encode("cp1251"), "UTF-8"),
        ("a.xlsx", b"PK\x03\x04", "cut short"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Excel"),
        ("a.parquet", b"PAR1\x15\x04", "Parquet"),
        ("a.txt", "__label__a __label__b good film\n", "Multi-label"),
    ],
)
def test_bad_files_are_refused_with_the_cause(load, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load(content, name)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(InputError, match="folder"):
        read(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read(str(tmp_path / "gone.csv"))


def test_an_unknown_column_lists_the_others_safely(load):
    with pytest.raises(
        InputError, match=r"--text-column 'body' matches no column.*0: 'text', 1: 'label', 2: '⟨U\+001B⟩x'"
    ):
        load("text,label,\x1bx\na,b,c\n", text_column="body")
