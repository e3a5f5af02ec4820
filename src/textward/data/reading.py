"""`read`: from a file or from rows in memory to a Dataset."""

import os
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

from textward.data.arrow_column import ArrowColumn, blank_rows, chosen_cells
from textward.data.columns import NO_LABELS, Chosen, Column, Wanted, choose_columns
from textward.data.dataset import Dataset, Examples, label_key, label_spelling
from textward.data.labels import LabelMap, refuse_several_labels, unified_labels, written_labels
from textward.data.sources import Source, read_table
from textward.data.table import Table, is_blank
from textward.errors import InputError
from textward.text.display import printable, quoted

__all__ = ["Source", "column_texts", "read", "read_table", "reading"]

_TOTALS = {"total", "totals", "grand total", "sum"}


def read(
    source: Source,
    *,
    text_column: Column | Sequence[Column] | None = None,
    pair_column: Column | None = None,
    label_column: Column | None = None,
    label_map: LabelMap | None = None,
    id_column: Column | None = None,
    labelled: bool | None = True,
) -> Dataset:
    """Read texts and labels from a file, a folder, `hf:NAME:SPLIT`, rows in memory, a DataFrame or a datasets.Dataset.

    A sheet, key or split is named after a colon, as in `book.xlsx:Sheet2`.
    A column is a name or a position from 0, and is found automatically where that is clear. Several text columns
    are joined with a space. `label_map` renames labels. Rows with no text or no label are skipped and counted,
    unless `labelled` is false: then no labels are needed and every row is kept. If it is None, labels are read when
    there clearly are some, and otherwise every label is None; `label_column="none"` says that there are none.
    """
    several = isinstance(text_column, Sequence) and not isinstance(text_column, str)
    text_columns: Any = text_column if several else [text_column]
    texts = [column for column in text_columns if column is not None]
    wanted = Wanted(texts, pair_column, label_column, labelled, id_column)
    if not labelled and label_column is not None and label_key(label_column) == NO_LABELS:
        wanted = wanted._replace(label=None, ignore_labels=True)
    with reading(source):
        if isinstance(source, Dataset):
            return _relabelled(source, wanted, label_map)
        return _dataset(*read_table(source, wanted), wanted, label_map)


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Names the source in any error."""
    try:
        yield
    except InputError as error:
        where = os.fspath(source) if isinstance(source, str | os.PathLike) else "the data"
        raise InputError(f"Cannot read {printable(where, 300)}: {error}") from None


def _relabelled(data: Dataset, wanted: Wanted, label_map: LabelMap | None) -> Dataset:
    if wanted.id is not None and data.ids is None:
        raise InputError("it was read without ids. Give id_column to the call of textward.read that made it.")
    if wanted.ignore_labels:
        data = replace(data, examples=[example._replace(label=None) for example in data])
    if wanted.labelled is None and (empty := sum(not example.text.strip() for example in data)):
        skipped = dict(Counter(data.skipped) + Counter({"no text": empty}))
        data = replace(data, examples=[example for example in data if example.text.strip()], skipped=skipped)
    labels = [example.label for example in data]
    labelled = any(labels) if wanted.labelled is None else wanted.labelled
    if not labels or (labelled and None in labels):
        raise InputError("some of its rows have no label." if labels else "there are no rows of data.")
    return data.relabelled(unified_labels(Counter(labels), label_map)) if label_map else data


def _dataset(table: Table, name: str, wanted: Wanted, label_map: LabelMap | None) -> Dataset:
    chosen = choose_columns(table, wanted)
    texts = _joined([_texts(table, position) for position in chosen.text])
    pairs = None if chosen.pair is None else _texts(table, chosen.pair)
    labels: list[str | None] = [None] * len(texts) if chosen.label is None else _labels(table, chosen.label)
    if _ends_in_a_sum(texts, labels):
        labels[-1] = None  # a spreadsheet's total is no class
    labelled = wanted.labelled
    if labelled is None:
        labelled = wanted.label is not None or any(labels)
        chosen = chosen if labelled else chosen._replace(label=None, label_guessed=False)
    skipped = Counter(table.skipped)
    kept: Sequence[int] = range(len(texts))
    counts = Counter(labels)
    blank = set() if wanted.labelled is False else set(blank_rows(texts))
    if blank or (labelled and None in counts):
        usable = list(map(bool, labels)) if labelled else [True] * len(labels)
        for row in blank:
            usable[row] = False
        skipped += _skip_reasons(table, blank, usable)
        kept, labels = array("q", compress(kept, usable)), list(compress(labels, usable))
        texts, pairs, counts = chosen_cells(texts, usable), pairs and chosen_cells(pairs, usable), Counter(labels)
    if not texts:
        reasons = ", ".join(f"{reason}: {rows}" for reason, rows in skipped.items()) or "all are empty"
        if labelled:
            raise InputError(f"no row has both a text and a label ({reasons}). Check --text-column and --label-column.")
        raise InputError(f"no row has a text ({reasons}). Check --text-column.")
    if labelled:
        refuse_several_labels(counts)
    examples = Examples(range(len(texts)), texts, pairs, labels)
    ids = None if chosen.id is None else _ids(table, chosen.id, kept)
    data = Dataset(examples, name, dict(skipped), _roles(table, chosen), table.format, ids, chosen.label_guessed)
    return data.relabelled(unified_labels(counts, label_map))


def _texts(table: Table, position: int) -> Sequence[str]:
    column = table.columns[position]
    return (column.texts() if isinstance(column, ArrowColumn) else None) or column_texts(table, position)


def _labels(table: Table, position: int) -> list[str | None]:
    column, written = table.columns[position], partial(written_labels, class_names=table.class_names.get(position))
    return column.converted(written) if isinstance(column, ArrowColumn) else written(column)


def _ends_in_a_sum(texts: Sequence[str], labels: list[str | None]) -> bool:
    return len(texts) > 2 and label_key(texts[-1][:20]).rstrip(":") in _TOTALS and labels.count(labels[-1]) == 1


def _ids(table: Table, position: int, rows: Sequence[int]) -> list[str]:
    """Written ids stay as they are ("007"), and the 7.0 of a spreadsheet is 7."""
    cells, texts = table.cells(position), column_texts(table, position)
    ids = [label_spelling(texts[row]) if isinstance(cells[row], float) else texts[row].strip() for row in rows]
    if "" in ids:
        raise InputError(
            f"row {rows[ids.index('')] + 1} of the data has no id in {quoted(table.title(position))} "
            f"(rows without one: {ids.count('')}). Fill them in, or name another --id-column."
        )
    return ids


def column_texts(table: Table, position: int) -> list[str]:
    cells = table.cells(position)
    kinds = set(map(type, cells))
    if kinds <= {str, type(None)}:
        return cells if kinds == {str} else [cell or "" for cell in cells]
    for number, cell in enumerate(cells, 1):
        if hasattr(cell, "__len__") and not isinstance(cell, str):
            raise InputError(
                f"row {number} holds a {type(cell).__name__} in {quoted(table.title(position))}, "
                f"not a text: {quoted(cell)}."
            )
    return [str(cell) if isinstance(cell, str) or not is_blank(cell) else "" for cell in cells]


def _joined(columns: list[Sequence[str]]) -> Sequence[str]:
    return columns[0] if len(columns) == 1 else [" ".join(filter(None, row)) for row in zip(*columns, strict=True)]


def _skip_reasons(table: Table, blank: set[int], usable: list[bool]) -> Counter[str]:
    """Wholly empty rows are not data, so they aren't counted."""
    unusable = (row for row, is_usable in enumerate(usable) if not is_usable)
    filled = (row for row in unusable if not all(is_blank(column[row]) for column in table.columns))
    return Counter("no text" if row in blank else "no label" for row in filled)


def _roles(table: Table, chosen: Chosen) -> dict[str, str]:
    others = {"text_pair": chosen.pair, "label": chosen.label, "id": chosen.id}
    text = " + ".join(map(table.title, chosen.text))
    return {"text": text} | {role: table.title(position) for role, position in others.items() if position is not None}
