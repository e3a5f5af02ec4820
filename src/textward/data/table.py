"""The form that every source takes before its columns are chosen: cells, column by column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from textward.data.arrow_column import ArrowColumn
from textward.data.dataset import Example
from textward.errors import InputError
from textward.text.display import listed, printable, quoted

_MOST_KEYS = 1000  # rows that each bring keys of their own would take quadratic memory
_TUPLE_ROLES = {1: ["text"], 2: ["text", "label"], 3: ["text", "text_pair", "label"]}


@dataclass
class Table:
    columns: Sequence[list[Any] | ArrowColumn]
    names: list[str] | None  # None without a header
    format: str
    skipped: dict[str, int] = field(default_factory=dict)
    class_names: dict[int, list[str]] = field(default_factory=dict)  # column -> what its integers stand for

    def cells(self, position: int) -> list[Any]:
        column = self.columns[position]
        return column.data if isinstance(column, ArrowColumn) else column

    def title(self, position: int) -> str:
        """What to call a column when speaking to the user. Errors quote it, as a supposed name may be a text."""
        return printable(self.names[position], 40) if self.names and self.names[position] else f"column {position}"


def is_blank(cell: object) -> bool:
    """Whether a cell holds nothing. "NA", "None" and "null" are text."""
    if isinstance(cell, str):
        return not cell.strip()
    if type(cell).__name__ in ("NAType", "NaTType"):  # pandas' own missing values
        return True
    return cell is None or (not hasattr(cell, "__len__") and bool(cell != cell))


def from_memory(source: Any) -> Table:
    """A DataFrame, a datasets.Dataset, a dict of columns or an iterable of rows."""
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        columns = [source.iloc[:, position].tolist() for position in range(len(source.columns))]
        return Table(columns, [str(name).strip() for name in source.columns], "DataFrame")
    if isinstance(source, Mapping):
        return _from_columns(source)
    if isinstance(source, bytes) or not isinstance(source, Iterable) or hasattr(source, "readline"):
        raise InputError(f"expected a path, (text, label) pairs, dicts or a DataFrame, not {type(source).__name__}.")
    table = from_rows(source, "Python rows")
    features = getattr(source, "features", None)
    if isinstance(features, Mapping):
        table.format = "datasets.Dataset"
        for position, name in enumerate(table.names or []):
            if class_names := getattr(features.get(name), "names", None):
                table.class_names[position] = list(class_names)
    return table


def from_rows(rows: Iterable[Any], format: str) -> Table:
    """Rows that are all dicts or named tuples, all plain sequences, or all bare texts."""
    rows = iter(rows)
    for first in rows:
        if isinstance(first, Mapping | Example):
            return _from_dicts(chain([first], rows), format)
        return _from_sequences([first, *rows], format)
    return Table([], None, format)


def _from_columns(source: Mapping[Any, Any]) -> Table:
    names = [str(name) for name in source]
    if any(hasattr(value, "features") for value in source.values()):
        raise InputError(f"this is a set of splits ({listed(names)}). Pass one of them.")
    lists = all(hasattr(value, "__len__") and not isinstance(value, str | Mapping) for value in source.values())
    if not lists or len({len(value) for value in source.values()}) > 1:
        raise InputError("a dict must hold columns of one length, such as {'text': [...], 'label': [...]}.")
    return Table([list(value) for value in source.values()], names, "Python columns")


def _from_dicts(rows: Iterable[Any], format: str) -> Table:
    columns: dict[Any, list[Any]] = {}
    for count, row in enumerate(rows):
        if isinstance(row, Example):
            row = {"text": row.text, "text_pair": row.text_pair, "label": row.label}
        elif type(row) is not dict and not isinstance(row, Mapping):
            raise InputError(f"row {count + 1} is {quoted(row)}, but the rows before it have named fields.")
        if not row.keys() <= columns.keys():
            columns |= {key: [None] * count for key in row if key not in columns}
            if len(columns) > _MOST_KEYS:
                raise InputError(f"the rows have over {_MOST_KEYS} different keys. Each needs a text and a label.")
        for key, column in columns.items():
            column.append(row.get(key))
    return Table(list(columns.values()), [str(key).strip() for key in columns], format)


def _from_sequences(rows: list[Any], format: str) -> Table:
    rows = [row if hasattr(row, "__len__") and not isinstance(row, str | bytes) else (row,) for row in rows]
    width = len(rows[0])
    for number, row in enumerate(rows, 1):
        if len(row) != width or isinstance(row, dict | set):
            raise InputError(f"row {number} is {quoted(row)}, but each row should be a sequence of {width}.")
    columns = [list(column) for column in zip(*rows, strict=True)]
    fields = list(getattr(rows[0], "_fields", ()))
    return Table(columns, fields or _TUPLE_ROLES.get(width), format)
