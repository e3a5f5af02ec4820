"""How a file of separated values is laid out, judged from its first rows: the separator, and where the header is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from textward.data.columns import LABEL_NAMES, TEXT_NAMES, Wanted, is_number, is_wordy, name_key
from textward.data.dataset import label_key
from textward.data.table import Table

# On a tie the earlier one wins: a text is likelier to hold a comma than a tab.
SEPARATORS = {"\t": "tab", "|": "pipe", ";": "semicolon", ",": "comma"}
_BLOCK = re.compile(r"(?s:.{1,65536})[^\n]*\n?")  # whole lines; StringIO takes four bytes a character
_NO_NAME = re.compile(r"^(#.*|-?inf(inity)?|n/?a|nan|none|null|unknown|\W+)$|\s\d+$", re.IGNORECASE)  # a spoilt number
_HEAD_CHARACTERS = 2_000_000
HEAD_LINES = 1000
_MOST_TITLE_ROWS = 20


class Row(NamedTuple):
    start: int  # lines before it
    end: int  # lines up to its end
    cells: list[str]


class Layout:
    """The start of a file, as it looks when cut at one separator."""

    def __init__(self, text: str, separator: str, wanted: Wanted) -> None:
        self.separator = separator
        self.rows = _first_rows(text, separator)
        self.width = _usual_width(self.rows)
        self.header, self.has_known_names = find_header(self.rows, self.width, wanted)
        named = self.header if self.has_known_names else None
        if self.header:
            self.rows = [row for row in self.rows if row.start >= self.header.start]
            self.width = len(self.header.cells)
        elif self.rows and name_key(separator.join(self.rows[0].cells)) in TEXT_NAMES | wanted.names:
            self.width = 1  # under a header of one name, separators can only be punctuation
        self.evenness = _evenness(self.rows) if self.width > 1 else 0.0
        self.fit = (-named.start if named else -HEAD_LINES, self.evenness)  # known names first, the higher the better

    def is_table(self, spreadsheet: bool) -> bool:
        """Whether these are columns, rather than one text a line with punctuation in it."""
        if self.has_known_names or self.width == 1:
            return self.width > 1
        split = [row.cells for row in self.rows if len(row.cells) == self.width]
        if self.evenness < 0.8 or 2 * sum(cells[1].startswith(" ") for cells in split) >= len(split):
            return False
        repeats = any(len(set(column)) < len(column) for column in zip(*split, strict=True))
        return spreadsheet or repeats or self.separator == "\t"

    @property
    def has_labels_at_an_edge(self) -> bool:
        """Whether the lines all start, or all end, with one of a few short cells, however they go on."""
        split = [row.cells for row in self.rows[1:] if len(row.cells) > 1]
        if len(split) < max(2, 0.9 * (len(self.rows) - 1)):
            return False
        edges = ({label_key(cells[place]) for cells in split} for place in (0, -1))
        return any(
            len(edge) > 1
            and all(len(cell.split()) < 3 for cell in edge)
            and (2 * len(edge) <= len(split) or all(map(is_number, edge)))
            for edge in edges
        )


def find_layout(text: str, separators: list[str], wanted: Wanted) -> Layout:
    head = text[:_HEAD_CHARACTERS]
    layouts = [Layout(head, separator, wanted) for separator in separators]
    return max(layouts, key=lambda each: each.fit)


def find_header(rows: list[Row], width: int, wanted: Wanted) -> tuple[Row | None, bool]:
    """The header if there is one, and whether it has the usual names or those asked for."""
    named = _named_header(rows, wanted)
    return named or _unnamed_header(rows, width), named is not None


def one_column(texts: list[str], wanted: Wanted, kind: str, spreadsheet: bool) -> Table:
    """Texts, under a header if they start with one, or with a title, a gap and then one."""
    names = wanted.names | (TEXT_NAMES | LABEL_NAMES if spreadsheet else set())
    filled = list(islice((at for at, cell in enumerate(texts) if cell.strip()), 3))
    for at in filled:
        if name_key(texts[at]) in names and (at == filled[0] or not texts[at - 1].strip()):
            return Table([texts[at + 1 :]], [texts[at].strip()], f"{kind}, header on line {at + 1}")
    return Table([texts], None, kind)


def lines_of(text: str) -> Iterator[str]:
    """Lines with their endings. A bare CR ends a line only if the first line ends so; U+0085 and U+2028 never do."""
    newline = "" if re.match(r"[^\r\n]*+\r(?!\r*\n)", text) else "\n"
    return chain.from_iterable(io.StringIO(block[0], newline) for block in _BLOCK.finditer(text))


def _first_rows(head: str, separator: str) -> list[Row]:
    reader = csv.reader(lines_of(head), delimiter=separator)
    rows, start = [], 0
    with suppress(csv.Error):  # the full reading reports it
        for cells in islice(reader, HEAD_LINES):
            rows.append(Row(start, reader.line_num, cells))
            start = reader.line_num
    readings = [rows]
    if separator == "\t" or head.count('"') % 2:  # quotes may be mere text, and would then hide the rows
        lines = enumerate(islice(lines_of(head), HEAD_LINES))
        readings.append(
            [Row(at, at + 1, [cell.strip('"\r\n') for cell in line.split(separator)]) for at, line in lines]
        )
    return max(([row for row in rows if _filled(row)] for rows in readings), key=_evenness)


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return widths.most_common(1)[0][0] if 2 * widths.total() >= len(rows) > 0 else 1


def _evenness(rows: list[Row]) -> float:
    """The share of rows that have the usual number of cells."""
    width = _usual_width(rows)
    return sum(len(row.cells) == width for row in rows) / len(rows) if width > 1 else 0.0


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _named_header(rows: list[Row], wanted: Wanted) -> Row | None:
    """The row that holds the usual names, or those asked for. What stands above it is a title."""
    usual = TEXT_NAMES | LABEL_NAMES
    below_data = False
    for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        keys = [name_key(cell[:200]) for cell in row.cells]
        if len(keys) > 1:
            if TEXT_NAMES.intersection(keys) and LABEL_NAMES.intersection(keys):
                return row
            if wanted.names and wanted.names <= set(keys):
                return row
            # One usual name is weaker: "question" or "review" may be a label, and "Comment, please" a text.
            known = [place for place, key in enumerate(keys) if key in usual]
            alone = _filled(row) == 1 and row.cells[0].strip()
            prose = known == [0] and row.cells[1].startswith(" ") and not wanted.labelled
            like_data = below_data and _unnamed_header(rows[at:], len(keys)) is not row
            doubtful = like_data or alone or prose or (at > 0 and _usual_width(rows) == 1)
            if known and not doubtful and _could_be_names(row) and _stands_out(rows[at:], known[0]):
                return row
        below_data |= _filled(row) > 1
    return None


def _could_be_names(row: Row) -> bool:
    spaced_like_prose = row.cells[1].startswith(" ") and any(map(is_wordy, row.cells))
    return not spaced_like_prose and all(
        len(cell.split()) <= 4 and not re.search(r"[.!?。]$", cell) for cell in row.cells
    )


def _below(rows: list[Row], place: int) -> list[str]:
    """A column's cells under the first row, leaving out copies of that row."""
    cells = (row.cells[place] for row in rows[1:] if place < len(row.cells) and row.cells != rows[0].cells)
    return [cell for cell in cells if cell.strip()]


def _stands_out(rows: list[Row], place: int) -> bool:
    return label_key(rows[0].cells[place]) not in map(label_key, _below(rows, place))


def _unnamed_header(rows: list[Row], width: int) -> Row | None:
    """The first full row, if it is unlike the rows under it."""
    full = (at for at, row in enumerate(rows[:_MOST_TITLE_ROWS]) if _filled(row) > 1 and len(row.cells) >= width)
    at = next(full, None)
    if at is None or width == 1:
        return None
    rows, first = rows[at:], rows[at]
    names = [cell for cell in first.cells if cell]
    if names == [str(place) for place in range(len(names))]:  # pandas writes these for unnamed columns
        return first
    places = [place for place, cell in enumerate(first.cells) if cell.strip()]
    if any(map(is_number, names)) or not all(_stands_out(rows, place) for place in places):
        return None
    for place in places:
        column = _below(rows, place)
        if not column:
            return first if len(rows) > 2 and _could_be_names(first) else None
        counts = Counter(map(label_key, column))
        labels_all_repeat = len(column) >= 6 and min(counts.values()) > 1
        texts_under_words = not any(map(is_wordy, names)) and 4 * sum(map(is_wordy, column)) >= 3 * len(column) > 3
        numbers = all(map(is_number, column))
        if _could_be_names(first) and (numbers or labels_all_repeat or texts_under_words):
            return first
        if numbers and not _NO_NAME.search(first.cells[place].strip()):  # beside a long name, such as a survey's
            return first
    return None
