"""Excel and OpenDocument workbooks."""

import io
from collections import Counter
from typing import Any, NamedTuple

from textward.data.columns import Wanted, name_key
from textward.data.layout import HEAD_LINES, Row, find_header, one_column
from textward.data.places import Place
from textward.data.table import Table
from textward.errors import InputError
from textward.text.display import printable

_MOST_NOTE_ROWS = 10


class _Sheet(NamedTuple):
    table: Table
    has_known_names: bool


def from_workbook(content: bytes, place: Place, wanted: Wanted) -> Table:
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        listed = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [each.name for each in listed]
        visible = [each.name for each in listed if each.visible == calamine.SheetVisibleEnum.Visible]
        sheets = {
            name: _sheet(book.get_sheet_by_name(name, load_merged_cells=False), wanted)
            for name in (visible if place.part is None else [place.choose("sheet", names)])
        }
    except calamine.PasswordError:
        raise InputError("the workbook is locked with a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        if "Cell limit" in str(error):
            raise InputError(
                f"a sheet is too large ({error}). Delete any stray cell far from the data, or save it as CSV."
            ) from None
        raise InputError(f"this is no Excel workbook, or a damaged one ({printable(str(error), 200)}).") from None
    likely = _likely(sheets, wanted)
    if not likely:
        raise InputError("there are no rows of data.")
    return sheets[place.choose("sheet", names, likely)].table


def _likely(sheets: dict[str, _Sheet], wanted: Wanted) -> list[str]:
    """Leaves out empty sheets, those that lack the columns asked for, and a few lines of notes beside a real table."""
    filled = {name: sheet for name, sheet in sheets.items() if sheet.table.columns and sheet.table.columns[0]}
    filled = {
        name: sheet for name, sheet in filled.items() if wanted.names <= set(map(name_key, sheet.table.names or ()))
    } or filled
    rows = {name: len(sheet.table.columns[0]) for name, sheet in filled.items()}
    longest = max((rows[name] for name, sheet in filled.items() if sheet.has_known_names), default=0)
    most_notes = min(_MOST_NOTE_ROWS, longest)
    return [name for name, sheet in filled.items() if sheet.has_known_names or rows[name] > most_notes]


def _sheet(sheet: Any, wanted: Wanted) -> _Sheet:
    above = sheet.start[0] if sheet.start else 0
    rows = [list(map(_shown, row)) for row in sheet.to_python()]
    filled = [Row(above + at, above + at + 1, row) for at, row in enumerate(rows) if any(map(str.strip, row))]
    kind = f"sheet {sheet.name}"
    used = [place for place in range(sheet.width) if any(row.cells[place].strip() for row in filled)]
    if len(used) < 2:
        cells = [""] * above + [row[used[0]] for row in rows[: filled[-1].end - above]] if used else []
        table = one_column(cells, wanted, kind, spreadsheet=True)
        return _Sheet(table, table.names is not None)
    header, is_known = find_header(filled[:HEAD_LINES], sheet.width, wanted)
    names = header.cells if header else None
    body = [row.cells for row in filled if not header or row.start > header.start]
    skipped = Counter("repeated header" for cells in body if cells == names)
    columns = [list(column) for column in zip(*(cells for cells in body if cells != names), strict=True)]
    where = f"header on row {header.end}" if header else "no header"
    return _Sheet(Table(columns, names and list(map(str.strip, names)), f"{kind}, {where}", dict(skipped)), is_known)


def _shown(cell: object) -> str:
    """A spreadsheet keeps every number as a float, and shows 1.0 as 1."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
