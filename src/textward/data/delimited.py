"""CSV, TSV and plain lines, read strictly: a row that doesn't fit stops the reading and is named."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from textward.data.columns import Wanted, is_wordy
from textward.data.dataset import label_key
from textward.data.label_lines import from_label_lines
from textward.data.layout import SEPARATORS, Layout, find_layout, lines_of, one_column
from textward.data.table import Table
from textward.errors import InputError
from textward.text.display import quoted

_DECLARED_SEPARATOR = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_ALL_QUOTED = re.compile(r'"[^\t\r\n]*"\t"')
_QUOTING_RULE = 'Put such a text in double quotes, and write a quote inside it twice ("").'
_limit_lock = threading.Lock()


class _StrayQuote(InputError):
    def __init__(self, line: int) -> None:
        super().__init__(f"a double quote in the row at line {line} is not closed where its cell ends. {_QUOTING_RULE}")


def from_delimited(text: str, wanted: Wanted, spreadsheet: bool) -> Table:
    """`spreadsheet` says that the file's name promises cells, which may be quoted."""
    separators = list(SEPARATORS)
    if declared := _DECLARED_SEPARATOR.match(text):
        text, separators = text[declared.end() :], [declared[1]]
    with _cells_as_long_as(len(text)):
        layout = find_layout(text, separators, wanted)
        if not _is_table(text, layout, spreadsheet):
            lines = _whole_lines(text, layout, wanted) if spreadsheet else text
            if table := from_label_lines(lines, wanted):
                return table
        if wanted.labelled is None and not wanted.ignore_labels and layout.has_labels_at_an_edge:
            wanted = wanted._replace(labelled=True)  # or labels would pass for a part of the text
            layout = find_layout(text, separators, wanted)
        expects_columns = wanted.labelled or wanted.columns
        if layout.width == 1 or not (expects_columns or layout.is_table(spreadsheet)):
            return _one_column(text, wanted, spreadsheet)
        if layout.separator != "\t":
            return _cut(text, layout, quoting=True)
        if _has_quoted_cells(text):
            if _ALL_QUOTED.match(text):
                return _cut(text, layout, quoting=True)
            with suppress(_StrayQuote):
                return _cut(text, layout, quoting=True)
        return _cut(text, layout, quoting=False)


def plain_layout(head: str, wanted: Wanted, spreadsheet: bool) -> Layout | None:
    """That of a file whose start shows beyond doubt that it is a table."""
    with _cells_as_long_as(len(head)):
        layout = find_layout(head, list(SEPARATORS), wanted)
    is_plain = _is_table(head, layout, spreadsheet) and layout.width > 1 and not _DECLARED_SEPARATOR.match(head)
    return layout if is_plain and not any(cell.startswith(" ") for cell in layout.rows[0].cells[1:2]) else None


def _is_table(text: str, layout: Layout, spreadsheet: bool) -> bool:
    return layout.has_known_names or (layout.is_table(spreadsheet) and " ||| " not in text[:100])


def _whole_lines(text: str, layout: Layout, wanted: Wanted) -> str:
    """A spreadsheet's lines without their quotes, if it has one unnamed column. Otherwise nothing."""
    starts_in_prose = 2 * sum(is_wordy(row.cells[0]) for row in layout.rows) > len(layout.rows)
    if layout.width > 1 and (layout.has_labels_at_an_edge or not starts_in_prose):
        return ""
    table = _one_column(text, wanted, spreadsheet=True)
    is_named = table.names or "0" in map(label_key, wanted.text)
    return "" if is_named or any("\n" in line for line in table.cells(0)) else "\n".join(table.cells(0))


@contextmanager
def _cells_as_long_as(length: int) -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is put back afterwards."""
    with _limit_lock:
        before = csv.field_size_limit(max(csv.field_size_limit(), min(length, 2**31 - 1)))
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _has_quoted_cells(text: str) -> bool:
    """Whether a TSV file's quotes are a writer's: all around cells, and either needed or on every row."""
    if '"' not in text:
        return False
    whole_cell = re.compile(r'"(?<![^\t\r\n]")((?:[^"]++|"")*+)"(?![^\t\r\n])')
    cells = whole_cell.findall(text)
    if sum(cell.count('"') + 2 for cell in cells) != text.count('"'):
        return False
    if any(re.search(r'["\t\r\n]', cell) for cell in cells):
        return True
    like_excel = all("," in cell for cell in cells) and "," not in whole_cell.sub("", text)  # it also quotes commas
    return like_excel or len(cells) >= max(2, len(re.findall(r"\S[^\r\n]*", text)) - 1)


def _cut(text: str, layout: Layout, quoting: bool) -> Table:
    separator, width, header = layout.separator, layout.width, layout.header
    first_line = header.end if header else 0
    padded = bool(header and all(name.startswith(" ") for name in header.cells[1:]))  # "label, text"
    lines = islice(lines_of(text), first_line, None)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=padded)
    rows = reader if quoting else (line.rstrip("\r\n").split(separator) for line in lines)
    names = header.cells if header else None
    cells: list[str | None] = []  # one flat list: a million small ones would keep the garbage collector busy
    spans: list[range] = []  # the rows that take several lines
    skipped: Counter[str] = Counter()
    line = first_line
    try:
        for row in rows:
            start, line = line, first_line + reader.line_num if quoting else line + 1
            if line > start + 1:
                spans.append(range(start, line))
            if row == names:
                skipped["repeated header"] += 1
            elif len(row) == width:
                cells += row
            elif any(map(str.strip, row)):
                cells += _fitted(row, layout, start + 1)
    except csv.Error as error:
        if "new-line" in str(error):
            raise InputError(f"line {line + 1} has a carriage return inside a cell. {_QUOTING_RULE}") from None
        raise _StrayQuote(line + 1) from None
    columns = [cells[place::width] for place in range(width)]
    written = list(lines_of(text)) if spans else []
    if stray := swallowing_line(written.__getitem__, separator, spans, columns):
        raise _StrayQuote(stray)
    return laid_out(columns, layout, dict(skipped))


def laid_out(columns: Sequence[Any], layout: Layout, skipped: dict[str, int]) -> Table:
    kind, header = SEPARATORS.get(layout.separator, quoted(layout.separator)), layout.header
    where = f"header on line {header.start + 1}" if header else "no header"
    names = [name.strip().strip('"') for name in header.cells] if header else None
    return Table(columns, names, f"{kind}-separated, {where}", skipped)


def _fitted(row: list[str], layout: Layout, line: int) -> list[str | None]:
    """A row without its surplus empty cells, or with those it left out at its end."""
    overflows = any(map(str.strip, row[layout.width :]))
    # Without a header, the short rows may be the right ones and the usual width the mistake.
    if overflows or (layout.header is None and 1 < len(row) < layout.width):
        others = "the header has" if layout.header else "other rows have"
        name = SEPARATORS.get(layout.separator, "separator")
        raise InputError(
            f"line {line} has {len(row)} cells but {others} {layout.width}, so a text probably holds an unquoted "
            f"{name}: {quoted(layout.separator.join(row), 60)}. {_QUOTING_RULE}"
        )
    return [*row[: layout.width], *[None] * (layout.width - len(row))]


def swallowing_line(
    line: Callable[[int], str], separator: str, spans: Iterable[range], columns: Sequence[Iterable[str | None]]
) -> int | None:
    """Two stray quotes make one valid cell of all that lies between. Its lines then look like rows, labels and all."""
    seen: list[set[str | None]] = []
    for span in spans:
        rows = [each.rstrip("\r\n").split(separator) for each in map(line, span) if each.strip()]
        if all(len(row) == len(columns) for row in rows):
            seen = seen or [set(column) - {""} for column in columns]
            if any(sum(row[place] in values for row in rows) > 1 for place, values in enumerate(seen)):
                return span.start + 1
    return None


def _one_column(text: str, wanted: Wanted, spreadsheet: bool) -> Table:
    """One text a line. An empty line between texts is a row, so that answers line up with the file."""
    text = text.rstrip("\r\n")
    texts = [line.rstrip("\r\n") for line in lines_of(text)]
    if spreadsheet:
        with suppress(csv.Error):  # quotes that are not a writer's belong to the texts
            texts = [",".join(row) for row in csv.reader(lines_of(text), strict=True)]
    return one_column(texts, wanted, "one text a line", spreadsheet)
