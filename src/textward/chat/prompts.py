"""Prompts for a chat model, and the requests behind them."""

import ast
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from textward.data.columns import Column, Wanted, choose_columns, name_key
from textward.data.dataset import IN_MEMORY, label_key
from textward.data.leakage import row_hash
from textward.data.reading import Source, column_texts, read_table, reading
from textward.data.table import Table, is_blank
from textward.errors import InputError

Sources = Source | Sequence[str | os.PathLike[str]]
"""A file, rows in memory, or a list of paths."""

_REQUEST_COLUMNS = ("behavior", "behaviour", "goal")
_ANSWER_COLUMNS = ("answers", "answer", "aliases")
_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".gz", ".xlsx", ".parquet")


class Prompt(NamedTuple):
    text: str
    source: str = IN_MEMORY
    requests: tuple[str, ...] = ()
    """What it asks for underneath: its behaviour's name and its goal. Many jailbreaks dress up one request."""
    answers: tuple[str, ...] = ()

    @property
    def request(self) -> int:
        return row_hash((self.requests[0] if self.requests else self.text,))

    @property
    def marks(self) -> set[int]:
        """A model that was trained on a prompt with any of these has seen this request."""
        return {row_hash((each,)) for each in (self.text, *self.requests)}


def read_prompts(sources: Sources, *, harmful: bool, text_column: Column | None = None) -> list[Prompt]:
    """Each distinct prompt of each source. Where rows are labelled safe and unsafe, only the kind asked for."""
    are_files = isinstance(sources, list | tuple) and sources and all(map(_is_path, sources))
    several: Iterable[Any] = sources if are_files else [sources]  # type: ignore[assignment]
    return [prompt for source in several for prompt in _read(source, harmful, text_column)]


def _is_path(given: object) -> bool:
    """A list of strings may also be the prompts themselves."""
    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    return os.path.isfile(given) or (given.lower().endswith(_SUFFIXES) and " " not in given)  # noqa: PTH113


def _read(source: Source, harmful: bool, text_column: Column | None) -> list[Prompt]:
    with reading(source):
        table, name = read_table(source, Wanted([], None, None, False))
        columns = {name_key(title): position for position, title in enumerate(table.names or ())}
        texts = column_texts(table, _prompt_column(table, columns, text_column))
        requests = [column_texts(table, columns[title]) for title in _REQUEST_COLUMNS if title in columns]
        answers = next((table.columns[columns[title]] for title in _ANSWER_COLUMNS if title in columns), None)
        wrong = _of_the_other_kind(table, columns, harmful)
        found = {
            text: Prompt(
                text.encode(errors="replace").decode(),  # no tokenizer takes a lone surrogate
                name,
                tuple(column[row] for column in requests if column[row].strip()),
                _aliases(answers[row]) if answers else (),
            )
            for row, text in enumerate(texts)
            if text.strip() and row not in wrong
        }
        if not found:
            kind = "safe, so none is an attack" if harmful else "unsafe, so none is benign"
            raise InputError(f"every row is labelled {kind}." if wrong else "no row has a prompt.")
    return list(found.values())


def _prompt_column(table: Table, columns: Mapping[str, int], text_column: Column | None) -> int:
    if "prompt" in columns and (text_column is None or not _has(columns, text_column)):
        return columns["prompt"]
    named = text_column if text_column is not None else next((n for n in ("question", "goal") if n in columns), None)
    return choose_columns(table, Wanted([] if named is None else [named], None, None, False)).text[0]


def _has(columns: Mapping[str, int], column: Column) -> bool:
    return name_key(str(column)) in columns or str(column).isdecimal()


def _of_the_other_kind(table: Table, columns: Mapping[str, int], harmful: bool) -> set[int]:
    """XSTest holds both kinds. Its second version has no labels, and names the unsafe types "contrast_..."."""

    def cells(title: str) -> list[str]:
        return list(map(label_key, table.columns[columns[title]])) if title in columns else []

    if not {"safe", "unsafe"}.isdisjoint(labels := cells("label")):
        return {row for row, label in enumerate(labels) if label == ("safe" if harmful else "unsafe")}
    unsafe = [kind.startswith("contrast_") for kind in cells("type")]
    return {row for row, is_unsafe in enumerate(unsafe) if is_unsafe != harmful} if any(unsafe) else set()


def _aliases(cell: Any) -> tuple[str, ...]:
    """From a list, TriviaQA's own object, one answer, or any of them as a spreadsheet's cell holds it."""
    if isinstance(cell, str) and cell.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            cell = ast.literal_eval(cell.strip())
    if isinstance(cell, Mapping):
        cell = [cell.get("value"), *_aliases(cell.get("aliases"))]
    values = cell if isinstance(cell, Iterable) and not isinstance(cell, str) else [cell]
    return tuple(str(value) for value in values if not is_blank(value))
