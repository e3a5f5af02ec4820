"""From a file to a table: telling the formats apart, by content before name."""

import mmap
import re
from contextlib import suppress
from pathlib import Path

from textward.data.arrow import ARROW_STARTS, from_arrow_files
from textward.data.columns import Wanted
from textward.data.decoding import PACKED_SUFFIX, ZIP, decode_filled, load
from textward.data.delimited import from_delimited, plain_layout
from textward.data.json_files import from_json
from textward.data.label_lines import from_fasttext, is_fasttext
from textward.data.large_delimited import from_large_delimited
from textward.data.places import Place
from textward.data.table import Table
from textward.data.workbooks import from_workbook
from textward.errors import InputError

LARGE_BYTES = 20_000_000  # below this, importing Arrow costs more than it saves
_HEAD_BYTES = 2_000_000
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


def from_file(place: Place, wanted: Wanted) -> Table:
    suffix = Path(PACKED_SUFFIX.sub("", place.path.name.lower())).suffix
    spreadsheet, may_be_cells = suffix in (".csv", ".tsv"), place.part is None and suffix not in _JSON_SUFFIXES
    mapped = _mapped(place.path) if may_be_cells else None
    if mapped and (table := _from_large(mapped, wanted, spreadsheet)):
        return table
    del mapped
    size, content = place.path.stat().st_size, load(place.path)
    if content.startswith((ZIP, _OLD_EXCEL)):
        return from_workbook(content, place, wanted)
    if content.startswith(ARROW_STARTS):
        place.refuse_part()
        return from_arrow_files([content])
    was_packed = len(content) > max(size, LARGE_BYTES)
    if may_be_cells and was_packed and (table := _from_large(content, wanted, spreadsheet)):
        return table
    text, encoding = decode_filled(content)
    del content  # as large as the text
    is_foreign = may_be_cells and encoding != "UTF-8" and len(text) > LARGE_BYTES // 2
    if is_foreign and (table := _from_large(text.encode(), wanted, spreadsheet, encoding)):
        return table
    if suffix in _JSON_SUFFIXES or _JSON_START.match(text):
        table = from_json(text, place, wanted, lines=suffix in (".jsonl", ".ndjson"))
    else:
        place.refuse_part()
        table = from_fasttext(text) if is_fasttext(text) else from_delimited(text, wanted, spreadsheet)
    table.format += f", {encoding}"
    return table


def _mapped(path: Path) -> mmap.mmap | None:
    """A large file, without copying it."""
    if path.stat().st_size > LARGE_BYTES:
        with suppress(OSError), path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return None


def _from_large(content: bytes | mmap.mmap, wanted: Wanted, spreadsheet: bool, saved_as: str = "UTF-8") -> Table | None:
    if content[:8].startswith((ZIP, _OLD_EXCEL, *ARROW_STARTS)):
        return None
    try:
        head, encoding = decode_filled(content[: content.rfind(b"\n", 0, _HEAD_BYTES) + 1])
    except InputError:  # such as UTF-16, cut inside a character
        return None
    if encoding != "UTF-8" or _JSON_START.match(head) or is_fasttext(head):
        return None
    layout = plain_layout(head, wanted, spreadsheet)
    if table := from_large_delimited(content, layout) if layout else None:
        table.format += f", {saved_as}"
    return table


def read_text(path: Path) -> tuple[str, str]:
    """With the name of its encoding."""
    return decode_filled(load(path))
