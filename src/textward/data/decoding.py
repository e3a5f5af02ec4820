"""From a file's bytes to text: unpacking and decoding."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from pathlib import Path

import charset_normalizer

from textward.errors import InputError
from textward.text.display import listed

ZIP = b"PK\x03\x04"
PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zip)$")
VISIBLE = re.compile(r"[^\s\ufeff]")

# Left to choose among all code pages, the library takes short Western files for Central European or Japanese ones.
_ENCODINGS = ["utf_16", "utf_32", "cp1252"]
_LOOKED_AROUND = 1_000_000
_OTHER_FORMATS = {
    b"%PDF-": "a PDF file",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"SQLite format 3\0": "an SQLite database",
    b"\x80\x04\x95": "a pickle, which could run code",
    b"\x80\x05\x95": "a pickle, which could run code",
    b"version https://git-lfs": "a Git LFS pointer, not the data itself",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<?xml": "an XML file",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")


def load(path: Path) -> bytes:
    """A file's content, unpacked."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError("no such file.") from None
    except OSError as error:
        raise InputError(f"the file cannot be opened ({error.strerror}).") from None
    try:
        if content.startswith(b"\x1f\x8b"):
            return gzip.decompress(content)
        if re.match(rb"BZh\d1AY", content):
            return bz2.decompress(content)
        if content.startswith(b"\xfd7zXZ"):
            return lzma.decompress(content)
        return _unzipped(content) if content.startswith(ZIP) else content
    except InputError:
        raise
    except EOFError, OSError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile:
        raise InputError("the file is cut short, damaged or locked with a password.") from None


def _unzipped(content: bytes) -> bytes:
    """The only file of an archive. A workbook is an archive too, and stays whole."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
        if "[Content_Types].xml" in names or "content.xml" in names:
            return content
        if len(names) != 1:
            raise InputError(f"this is a ZIP archive of {listed(names) or 'nothing'}. Unpack it first.")
        return archive.read(names[0])


def decode(content: bytes) -> tuple[str, str]:
    """With the name of the encoding."""
    for start, kind in _OTHER_FORMATS.items():
        if content.startswith(start):
            raise InputError(f"this is {kind}. Save the data as CSV, Excel, JSON or Parquet.")
    text, encoding = _decoded(content)
    head = (text or "")[:4096]
    if text is None or len(_CONTROL.findall(head)) > max(4, len(head) // 5):
        raise InputError("this is binary, or text in an unknown encoding. Save it as CSV or JSON in UTF-8.")
    return text.lstrip("\ufeff"), encoding


def decode_filled(content: bytes) -> tuple[str, str]:
    text, encoding = decode(content)
    if not VISIBLE.search(text):
        raise InputError("the file is empty.")
    return text, encoding


def _decoded(content: bytes) -> tuple[str | None, str]:
    # The library prefers tidy text, and would turn UTF-8 that holds a look-alike letter into cp1252 garble.
    try:
        return content.decode("utf-8-sig"), "UTF-8"
    except UnicodeDecodeError as error:
        _refuse_damaged_utf8(error.object, error.start, is_marked=content.startswith(BOM_UTF8))
    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos > 0.5):
        return None, ""
    return str(match), match.encoding.replace("utf_", "UTF-")


def _refuse_damaged_utf8(content: bytes, first: int, is_marked: bool) -> None:
    """Taken for Windows-1252 on account of a few bytes, it would have all its other accents garbled."""
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)):
        return
    around = content[max(0, first - _LOOKED_AROUND) : first + _LOOKED_AROUND].decode(errors="replace")
    damaged = around.count("\ufffd")
    sound = len(around) - len(around.encode("ascii", "ignore")) - damaged
    if is_marked or (sound > damaged and b"\0" not in content[:4096]):
        line = content.count(b"\n", 0, first) + 1
        raise InputError(f"line {line} is not UTF-8, though most of the file is. Correct it, and save it as UTF-8.")
