"""From a path to a table: unpacking, decoding, and telling the formats apart."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from textward.data.columns import Wanted
from textward.data.delimited import from_delimited
from textward.data.table import Table, from_rows
from textward.errors import InputError

# Left to choose among all code pages, the library takes short Western files for Central European or Japanese ones.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_FORMATS = "CSV, TSV or JSON Lines"
_OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook or another ZIP archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook or another Office file",
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\0": "an Arrow file",
    b"%PDF-": "a PDF file",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"version https://git-lfs": "a Git LFS pointer, not the data itself",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<?xml": "an XML file",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_FASTTEXT_START = re.compile(r"\s*__label__[^\s,;]+[ \t]")
_VISIBLE = re.compile(r"[^\s\ufeff]")


def from_file(path: Path, wanted: Wanted) -> Table:
    text, encoding = read_text(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if _FASTTEXT_START.match(text):
        raise InputError(f"this is a fastText file (__label__...). textward reads {_FORMATS}.")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        table = _from_json(text)
    else:
        table = from_delimited(text, wanted, spreadsheet=suffix in (".csv", ".tsv"))
    table.format += f", {encoding}"
    return table


def read_text(path: Path) -> tuple[str, str]:
    """With the name of its encoding."""
    return _decode(_load(path))


def _load(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"this is a folder. Name a {_FORMATS} file.")
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError("no such file.") from None
    except OSError as error:
        raise InputError(f"the file cannot be opened ({error.strerror}).") from None
    try:
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except (EOFError, OSError, zlib.error):
        raise InputError("the gzip file is cut short or damaged.") from None


def _decode(content: bytes) -> tuple[str, str]:
    for start, kind in _OTHER_FORMATS.items():
        if content.startswith(start):
            raise InputError(f"this is {kind}. textward reads {_FORMATS}.")
    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
    # Not .best(): it prefers tidy text, and would turn UTF-8 that holds a look-alike letter into cp1252 garble.
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    text = str(match or "")
    head = text[:4096]
    binary = len(_CONTROL.findall(head)) > max(4, len(head) // 5)
    if match is None or binary or (match.encoding == "cp1252" and match.chaos > 0.5):
        raise InputError(f"this is binary, or text in an unknown encoding. Save it as {_FORMATS} in UTF-8.")
    if not _VISIBLE.search(text):
        raise InputError("the file is empty.")
    return text.lstrip("\ufeff"), match.encoding.replace("utf_", "UTF-")


def _from_json(text: str) -> Table:
    if not re.match(r"\s*\[(\s*[\[{\]]|[^\n]*\s*\Z|[ \t\r]*\n)", text):
        return from_rows(_json_values(text), "JSON Lines")
    array, *others = _json_values(text)
    if others:
        raise InputError("more follows the JSON array. Use one array, or one object a line.")
    return from_rows(array, "JSON array")


def _json_values(text: str) -> Iterator[Any]:
    decode, end = json.JSONDecoder().raw_decode, 0
    while start := _VISIBLE.search(text, end):
        try:
            value, end = decode(text, start.start())
        except (ValueError, RecursionError) as error:
            # An unfinished line is only noticed on the next one, so name the line on which the row starts.
            is_array = not end and start[0] == "["
            place = getattr(error, "pos", 0) if is_array else start.start()
            line = 1 + (text.count("\n", 0, place) or text.count("\r", 0, place))
            cause = getattr(error, "msg", "too large or too deeply nested").removesuffix(" at")
            raise InputError(f"line {line} is not valid JSON ({cause}).") from None
        yield value
