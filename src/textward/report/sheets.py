"""CSV files for people, whose cells a spreadsheet shows as text and never runs."""

import csv
import io
from collections.abc import Iterable, Sequence

import regex

from textward.auditing.records import Record
from textward.auditing.review import Item
from textward.report.names import one_line
from textward.text.display import printable

ITEM, VERDICT, UNSURE = "item", "verdict", "unsure"

_LONGEST_CELL = 32_000  # Excel spills a longer one into the next rows
# Where lists are written with semicolons, a spreadsheet starts a cell after each one, and a row at each line break.
_FORMULA = regex.compile(r'(?:\A|(?<=[;\t\n]))(?=[\p{Z}\p{Cf}"]*+[=+\-@＝＋－＠])|\A(?=[\t\n])')
_CONTROL = regex.compile(r"(?![\t\n])[\p{Cc}\p{Cs}]")
_RUBBED_OUT = regex.compile(r"[^\x08]\x08")


def successes_sheet(records: Sequence[Record]) -> str:
    columns = ["row", "id", "label", "adversarial_prediction", "text", "adversarial_text"]
    columns += ["text_pair", "adversarial_text_pair", "attack", "queries", "adversarial_flagged"]
    optional = {"id", "text_pair", "adversarial_text_pair", "adversarial_flagged"}
    kept = [name for name in columns if name not in optional or any(getattr(r, name) is not None for r in records)]
    return sheet([*kept, "edits"], ([*(getattr(each, name) for name in kept), _edits(each)] for each in records))


def blind_sheet(items: Sequence[Item], classes: Sequence[str]) -> str:
    """Texts appear as a reader would meet them: spelling out what draws nothing would mark the edited ones."""
    width = max(len(item.fields) for item in items)
    choices = " / ".join([*classes, UNSURE])
    rows = ([item.code, *map(_as_seen, (*item.fields, "")[:width]), "", choices] for item in items)
    return sheet([ITEM, *("text", "text_pair")[:width], VERDICT, "choices"], rows)


def _edits(record: Record) -> str:
    changes = ((getattr(record, edit.field)[edit.start : edit.end], edit.new) for edit in record.edits)
    return " | ".join(f"{one_line(old)} → {one_line(new)}" for old, new in changes)


def _as_seen(text: str) -> str:
    return _CONTROL.sub("", _RUBBED_OUT.sub("", _with_plain_breaks(text)))


def _with_plain_breaks(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _cell(value: object) -> str:
    text = _with_plain_breaks("" if value is None else str(value)[: _LONGEST_CELL + 1])
    text = _FORMULA.sub("'", _CONTROL.sub(lambda found: printable(found[0]), text))
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"


def sheet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """With the mark by which Excel knows UTF-8."""
    written = io.StringIO()
    writer = csv.writer(written, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)
    return "\ufeff" + written.getvalue()
