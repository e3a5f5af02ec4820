"""JSON: one row a line, an array, rows under a key, and the shapes that pandas writes."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from textward.data.columns import LABEL_NAMES, TEXT_NAMES, Wanted, is_wordy, name_key
from textward.data.decoding import VISIBLE
from textward.data.places import Place
from textward.data.table import Table, from_rows
from textward.errors import InputError

_ARRAY_START = re.compile(r"\s*\[(\s*[\[{\]]|[^\n]*\s*\Z|[ \t\r]*\n)")
_DEEPEST_KEY = 5
_LOOKED_AT = 100


def from_json(text: str, place: Place, wanted: Wanted, lines: bool) -> Table:
    """`lines` says that the file's name promises one row a line."""
    values = _values(text)
    start = list(islice(values, 2))
    names = TEXT_NAMES | LABEL_NAMES | wanted.names
    if _ARRAY_START.match(text):
        if len(start) > 1:
            raise InputError("more follows the JSON array. Use one array, or one object a line.")
        place.refuse_part()
        return _from_list(start[0], "JSON array", names)
    if len(start) == 1 and isinstance(start[0], dict) and (table := _from_document(start[0], place, names, lines)):
        return table
    place.refuse_part()
    return _from_list(chain(start, values), "JSON Lines", names)


def _values(text: str) -> Iterator[Any]:
    decode, end = json.JSONDecoder().raw_decode, 0
    while start := VISIBLE.search(text, end):
        try:
            value, end = decode(text, start.start())
        except (ValueError, RecursionError) as error:
            # An unfinished line is only noticed on the next one, so name the line on which the row starts.
            is_document = not end and (start[0] == "[" or re.match(r"\s*\{\s*[\r\n]", text))
            place = getattr(error, "pos", 0) if is_document else start.start()
            line = 1 + (text.count("\n", 0, place) or text.count("\r", 0, place))
            cause = getattr(error, "msg", "too large or too deeply nested").removesuffix(" at")
            raise InputError(f"line {line} is not valid JSON ({cause}).") from None
        yield value


def _from_document(value: dict[str, Any], place: Place, names: frozenset[str], lines: bool) -> Table | None:
    """None if the object is itself one row. {"message": "ok", "data": [...]} is not, though "message" names a text."""
    plain = {name_key(key) for key, cell in value.items() if not isinstance(cell, list | dict)}
    if (lines and plain & names) or ("text" in plain and plain & LABEL_NAMES):
        return None
    found = dict(_tables(value, names))
    if "" in found:
        place.refuse_part()
        return found[""]
    with_texts = [key for key, table in found.items() if _holds_texts(table)]
    if not found or (plain & names and not with_texts):
        return None
    key = place.choose("key", list(found), [key for key in with_texts if len(found[key].columns) > 1] or with_texts)
    found[key].format += f" under the key {key}"
    return found[key]


def _from_list(rows: Iterable[Any], format: str, names: frozenset[str]) -> Table:
    """Rows that are lists may have a header, and need not start with their text."""
    rows = iter(rows)
    first = list(islice(rows, 1))
    table = from_rows(chain(first, rows), format)
    if _all(first, list) and len(table.columns) > 1:
        if _all(first[0], str) and sum(name_key(cell[:200]) in names for cell in first[0]) > 1:
            table.names = [column.pop(0).strip() for column in table.columns]
        elif not _has_words(table.columns[0]):
            table.names = None
    return table


def _tables(value: Any, names: frozenset[str], keys: tuple[str, ...] = ()) -> Iterator[tuple[str, Table]]:
    """Whatever in `value` is laid out as rows, under its keys joined by dots."""
    if isinstance(value, list) and value:
        yield ".".join(keys), _from_list(value, "JSON array", names)
    elif isinstance(value, dict) and value and len(keys) < _DEEPEST_KEY:
        if table := _from_object(value, names):
            yield ".".join(keys), table
        else:
            for key, inner in value.items():
                yield from _tables(inner, names, (*keys, key))


def _from_object(value: dict[str, Any], names: frozenset[str]) -> Table | None:
    """pandas' orients split, table, columns and index, or a list for each column."""
    rows, header = value.get("data"), value.get("columns")
    if isinstance(rows, list) and isinstance(header, list) and _all(rows, list):
        if any(len(row) != len(header) for row in rows):
            raise InputError(f"'columns' has {len(header)} names, but some rows of 'data' have another length.")
        return Table([list(column) for column in zip(*rows, strict=True)], list(map(str, header)), "JSON rows")
    if isinstance(rows, list) and isinstance(value.get("schema"), dict):
        return from_rows(rows, "JSON rows")
    if columns := _labelled_lists(value, names):
        return Table(list(columns.values()), list(columns), "JSON columns")
    inner = list(value.values())
    is_named = any(name_key(key) in names for key in islice(value, _LOOKED_AT))
    if _all(inner, list):
        if len(inner) > 1 and len(set(map(len, inner))) == 1 and sum(map(_is_flat, inner)) > (not is_named):
            return None if any(_all(cells, dict) for cells in inner) else Table(inner, list(value), "JSON columns")
        return None
    if not _all(inner, dict) or not inner[0] or not any(_is_flat(each.values()) for each in inner):
        return None
    numbered_within = all(key.isdigit() for key in islice(inner[0], _LOOKED_AT))
    if (is_named or (numbered_within and not all(map(str.isdigit, value)))) and _have_the_same_keys(inner):
        return Table([[each[key] for key in inner[0]] for each in inner], list(value), "JSON columns")
    if all(map(str.isdigit, value)) or all(any(name_key(key) in names for key in each) for each in inner[:_LOOKED_AT]):
        return from_rows(({**row, "index": row.get("index", key)} for key, row in value.items()), "JSON rows")
    return None


def _labelled_lists(value: dict[str, Any], names: frozenset[str]) -> dict[str, list[Any]]:
    """A list of labels and the lists as long as it, whatever else the object holds, such as a version."""
    lists = {key: cells for key, cells in value.items() if isinstance(cells, list) and cells and _is_flat(cells)}
    for key, labels in lists.items():
        if name_key(key) in LABEL_NAMES:
            columns = {name: cells for name, cells in lists.items() if len(cells) == len(labels)}
            others = [name for name in columns if name != key]
            has_rows = any(isinstance(cells, list) and not _is_flat(cells) for cells in value.values())
            if not has_rows and any(name_key(name) in names or _has_words(columns[name]) for name in others):
                return columns
    return {}


def _all(values: Iterable[Any], kind: type) -> bool:
    return set(map(type, values)) == {kind}


def _is_flat(cells: Iterable[Any]) -> bool:
    return not any(isinstance(cell, list | dict) for cell in islice(cells, _LOOKED_AT))


def _have_the_same_keys(objects: list[dict[str, Any]]) -> bool:
    return all(each.keys() == objects[0].keys() for each in objects)


def _has_words(cells: Iterable[Any]) -> bool:
    return any(isinstance(cell, str) and is_wordy(cell[:200]) for cell in islice(cells, _LOOKED_AT))


def _holds_texts(table: Table) -> bool:
    is_named = len(table.columns) > 1 and not TEXT_NAMES.isdisjoint(map(name_key, table.names or ()))
    return is_named or any(map(_has_words, table.columns))
