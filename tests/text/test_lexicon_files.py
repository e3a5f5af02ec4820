import gzip
import json

import pytest

from textward.errors import InputError
from textward.text.lexicon import load_lexicon

NO_CONTEXT = ((), ())
VECTORS = "film 1 0 0\npicture 3 2 0\nmovie 2 0.1 0\nbanana 0 0 1\n. . . 1 0 0\nat home 1 0 0\nFilm 0 1 0\nnil 0 0 0\n"


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        path = tmp_path / "mine.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_lexicon(path)

    return write_and_load


@pytest.mark.parametrize(
    "encode", [str.encode, lambda text: gzip.compress(text.encode()), lambda text: text.encode("utf-16")]
)
@pytest.mark.parametrize(
    "content",
    [
        '{\n"Film": ["movie", "film", "motion picture", "picture"],\n"br": []\n}',
        "film movie picture\n",
        "film movie \r\nfilm picture \r\n\r\nfilm movie\r\n",
        "# a comment\nfilm\tmovie\tmotion picture\tpicture\n",
        "film\tmovie picture\n",
        "film, movie, picture\n",
        VECTORS,
        "8 3\n" + VECTORS,
    ],
)
def test_formats(load, encode, content):
    lexicon = load(encode(content))
    assert list(lexicon.neighbours("Film")) == ["Movie", "Picture"]
    assert list(lexicon.wordnet("film")) == list(lexicon.fitting("film", (["the"], []))) == ["movie", "picture"]
    assert not (lexicon.wordnet("good") or lexicon.neighbours("good") or lexicon.fitting("good", NO_CONTEXT))


def test_vectors_give_cosines(load):
    assert list(load(VECTORS).neighbours("film", min_cosine=0.9)) == ["movie"]


def test_fitting_screens_the_files_words(load):
    lexicon = load(json.dumps({"good": ["bad", "not", "two", "shitty", "quickly", "fine", "blorpt"], "not": ["knot"]}))
    assert list(lexicon.fitting("good", (["a"], ["film"]))) == ["fine", "blorpt"]
    assert not lexicon.fitting("not", NO_CONTEXT)
    assert len(lexicon.neighbours("good")) == 7


def test_other_languages_pass(load):
    lexicon = load("\ufeffgeschichte erzählung\n好 棒 不\n")
    assert list(lexicon.fitting("Geschichte", (["die"], []))) == ["Erzählung"]
    assert list(lexicon.fitting("好", NO_CONTEXT)) == ["棒"]


def test_the_fingerprint_follows_the_content(load):
    first = load("film movie\n")
    assert first.name == "mine.txt"
    assert first.fingerprint == load(gzip.compress(b"film movie\n")).fingerprint
    assert len({first.fingerprint, load("film flick\n").fingerprint, load_lexicon().fingerprint}) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "empty"),
        ("film\nmovie\n", "no word a one-word synonym"),
        ('{"film": ', "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ('["film"]', "JSON object"),
        ('{"film": "movie"}', "list of words.*'film'"),
        ("film 1 0\nmovie 1\n", "line 2"),
        ("film 1 0\nmovie 1 0 0\n", "line 2"),
        ("film 1 0\nmovie 1 nan\n", "line 2"),
        ("film 1 0\n", "fewer than two"),
        (b"\x80\x04\x95", "not UTF-8"),
        (b"film\0movie", "binary"),
        (gzip.compress(b"film movie\n", mtime=0)[:-6], "damaged gzip"),
    ],
)
def test_bad_files_name_the_cause(load, content, cause):
    with pytest.raises(InputError, match=f"mine.txt.*{cause}"):
        load(content)


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "absent.json", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            load_lexicon(path)
