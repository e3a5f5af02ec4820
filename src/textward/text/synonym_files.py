"""Reading a user's own synonyms (JSON, lines of words, or word vectors as text), or the vectors themselves."""

import codecs
import gzip
import hashlib
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textward.errors import InputError
from textward.text.neighbours import LOWEST_COSINE, MOST_NEIGHBOURS
from textward.text.word_lists import LONGEST_WORD

Nearest = Callable[[str], list[tuple[str, float]]]
"""From a lower-case word to its synonyms, best first, with cosines (1 where a file gives none)."""

Wanted = Callable[[str, int], bool]
"""Whether to keep a word's vector, given how many are kept already."""

_Lines = Iterator[tuple[int, str]]
_GZIP_MAGIC = b"\x1f\x8b"
_TAB_OR_COMMA = re.compile("[\t,]")


class SynonymFile(NamedTuple):
    nearest: Nearest
    digest: str


class _FormatError(Exception):
    """What is wrong with the file's content."""


def read_synonym_file(path: Path) -> SynonymFile:
    """Read a file in any of the formats, gzipped or not. The content decides the format, not the name."""
    digest = hashlib.sha256()
    with _reading(path, "synonyms") as stream:
        nearest = _parse(_numbered_lines(stream, digest.update))
    return SynonymFile(nearest, digest.hexdigest())


def read_word_vectors(path: Path, wanted: Wanted) -> tuple[list[str], NDArray[np.float32]]:
    """Words in lower case and their vectors, from GloVe's or word2vec's text format, gzipped or not."""
    with _reading(path, "vectors") as stream:
        lines, width = _without_header(_numbered_lines(stream, lambda _: None))
        if not width:
            raise _FormatError("does not hold a word and its numbers on each line")
        return _vectors(lines, width, wanted)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[io.TextIOWrapper]:
    try:
        with _open_text(path) as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"The {kind} file {path} is a damaged gzip file: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read the {kind} file {path}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InputError(f"The {kind} file {path} is not UTF-8 text. Binary word vectors are not read.") from error
    except _FormatError as error:
        raise InputError(f"The {kind} file {path} {error}.") from error


def _open_text(path: Path) -> io.TextIOWrapper:
    with path.open("rb") as file:
        zipped = file.read(2) == _GZIP_MAGIC
    binary = gzip.GzipFile(path) if zipped else path.open("rb")
    try:
        wide = binary.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    except BaseException:
        binary.close()
        raise
    return io.TextIOWrapper(binary, encoding="utf-16" if wide else "utf-8-sig")


def _numbered_lines(stream: Iterable[str], record: Callable[[bytes], None]) -> _Lines:
    for number, line in enumerate(stream, 1):
        if "\0" in line:
            raise _FormatError("is binary, not text")
        record(line.encode())
        if line.strip():
            yield number, line.strip(" \t\n")


def _without_header(lines: _Lines) -> tuple[_Lines, int]:
    """Also the width of the word vectors, or 0 if the lines hold something else."""
    head = list(islice(lines, 2))
    if not head:
        raise _FormatError("is empty")
    if len(head) == 2 and re.fullmatch(r"\d+\s+\d+", head[0][1]) and _vector_width(head[1][1]):  # word2vec's header
        del head[0]
    return chain(head, lines), _vector_width(head[0][1])


def _parse(lines: _Lines) -> Nearest:
    lines, width = _without_header(lines)
    if width:
        return _WordVectors(*_vectors(lines, width, lambda word, _: _is_one_word(word))).nearest
    texts = [line for _, line in lines]
    return _look_up_in(_json_entries("\n".join(texts)) if texts[0].startswith(("{", "[")) else _line_entries(texts))


def _json_entries(text: str) -> list[list[str]]:
    try:
        table = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _FormatError(f"is not valid JSON: {error}") from error
    if not isinstance(table, dict):
        raise _FormatError('must hold a JSON object such as {"film": ["movie"]}')
    for word, synonyms in table.items():
        if not isinstance(synonyms, list) or not all(isinstance(synonym, str) for synonym in synonyms):
            raise _FormatError(f"must give a list of words for each word, but does not for {word[:LONGEST_WORD]!r}")
    return [[word, *synonyms] for word, synonyms in table.items()]


def _line_entries(lines: list[str]) -> list[list[str]]:
    lines = [line for line in lines if not line.startswith("# ")]
    entries = [_TAB_OR_COMMA.split(line) if _TAB_OR_COMMA.search(line) else line.split() for line in lines]
    spaced = sum(len(entry) == 2 and " " in entry[1].strip() for entry in entries)
    if 2 * spaced > len(entries):  # word<TAB>synonym synonym; elsewhere a space within a cell marks a phrase
        entries = [[entry[0], *" ".join(entry[1:]).split()] for entry in entries]
    return [[cell.strip().strip('"') for cell in entry] for entry in entries if entry]


def _look_up_in(entries: list[list[str]]) -> Nearest:
    table: dict[str, list[str]] = {}
    for word, *synonyms in entries:
        usable = [new.lower() for new in synonyms if _is_one_word(new) and new.lower() != word.lower()]
        if usable and _is_one_word(word):
            table.setdefault(word.lower(), []).extend(usable)
    if not table:
        raise _FormatError("gives no word a one-word synonym; put a word and its synonyms on each line")
    return lambda word: [(new, 1.0) for new in dict.fromkeys(table.get(word, ()))]


def _is_one_word(text: str) -> bool:
    return len(text) <= LONGEST_WORD and text.split() == [text] and text.isprintable() and any(map(str.isalnum, text))


def _vector_width(line: str) -> int:
    """How many numbers follow the word, or 0 if the line is not a word vector."""
    try:
        width = len([float(cell) for cell in line.split()[1:]])
    except ValueError:
        return 0
    return width if width > 1 else 0


def _vector(cells: list[str]) -> NDArray[np.float32] | None:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(cells, dtype=np.float32)
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None


def _vectors(lines: _Lines, width: int, wanted: Wanted) -> tuple[list[str], NDArray[np.float32]]:
    words: dict[str, None] = {}
    packed = bytearray()
    for number, line in lines:
        if not wanted(first := line.split(maxsplit=1)[0], len(words)):
            continue
        word, *cells = line.rsplit(maxsplit=width)
        if word != first and _vector_width(line) <= width:  # a few of GloVe's "words" hold spaces
            continue
        vector = _vector(cells)
        if vector is None or len(vector) != width or word != first:
            raise _FormatError(f"holds word vectors, but line {number} is not a word and {width} finite numbers")
        if word.lower() not in words:  # vector files put the commonest spelling first
            words[word.lower()] = None
            packed += vector.tobytes()
    if len(words) < 2:
        raise _FormatError("holds fewer than two word vectors")
    return list(words), np.frombuffer(packed, dtype=np.float32).reshape(-1, width)


class _WordVectors:
    def __init__(self, words: list[str], vectors: NDArray[np.float32]) -> None:
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
        self._vectors = np.divide(vectors, lengths, out=vectors, where=lengths > 0)
        self._words = words
        self._rows = {word: row for row, word in enumerate(words)}

    def nearest(self, word: str) -> list[tuple[str, float]]:
        row = self._rows.get(word)
        if row is None:
            return []
        cosines = self._vectors @ self._vectors[row]
        cosines[row] = -1
        near = np.flatnonzero(cosines >= LOWEST_COSINE)
        best = near[np.argsort(-cosines[near], kind="stable")[:MOST_NEIGHBOURS]]
        return [(self._words[other], float(cosines[other])) for other in best]
