"""From a file to a table: telling the formats apart, by content before name."""

import re
from pathlib import Path

from textward.data.arrow import ARROW_STARTS, from_arrow_files
from textward.data.columns import Wanted
from textward.data.decoding import PACKED_SUFFIX, ZIP, decode_filled, load
from textward.data.delimited import from_delimited
from textward.data.json_files import from_json
from textward.data.label_lines import from_fasttext, is_fasttext
from textward.data.places import Place
from textward.data.table import Table
from textward.data.workbooks import from_workbook

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


def from_file(place: Place, wanted: Wanted) -> Table:
    content = load(place.path)
    if content.startswith((ZIP, _OLD_EXCEL)):
        return from_workbook(content, place, wanted)
    if content.startswith(ARROW_STARTS):
        place.refuse_part()
        return from_arrow_files([content])
    text, encoding = decode_filled(content)
    del content  # as large as the text
    suffix = Path(PACKED_SUFFIX.sub("", place.path.name.lower())).suffix
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        table = from_json(text, place, wanted, lines=suffix in (".jsonl", ".ndjson"))
    else:
        place.refuse_part()
        spreadsheet = suffix in (".csv", ".tsv")
        table = from_fasttext(text) if is_fasttext(text) else from_delimited(text, wanted, spreadsheet)
    table.format += f", {encoding}"
    return table


def read_text(path: Path) -> tuple[str, str]:
    """With the name of its encoding."""
    return decode_filled(load(path))
