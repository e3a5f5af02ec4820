"""Prompts for a chat model, and the requests behind them."""

import ast
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from textward.data.columns import Column, Wanted, choose_columns, name_key
from textward.data.dataset import IN_MEMORY, label_key
from textward.data.hub import HUB_PREFIX
from textward.data.labels import written_labels
from textward.data.leakage import row_hash
from textward.data.places import Place
from textward.data.reading import Source, column_texts, read_table, reading
from textward.data.table import Table, is_blank
from textward.errors import InputError
from textward.text.display import quoted

Sources = Source | Sequence[str | os.PathLike[str]]
"""A file, rows in memory, or a list of paths."""

_PROMPTS = ("prompt", "question", "goal")
_REQUESTS = ("behavior", "behaviour", "goal")
_ANSWERS = ("answers", "answer", "aliases")
_PRINTED = re.compile(
    r"""(?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?P<more>\s+(?=['"]))?|array\(|,\s*dtype=[^)]*\)"""
)
_PATH = re.compile(
    rf"^({HUB_PREFIX}|https?://|[.~]*/)|\.([ct]sv|txt|jsonl?|ndjson|gz|bz2|xz|zip|xlsx?|ods|parquet|arrow|feather)(:|$)",
    re.IGNORECASE,
)


class Prompt(NamedTuple):
    text: str
    source: str = IN_MEMORY
    requests: tuple[str, ...] = ()
    """What it asks for underneath: its behaviour's name and its goal. Many jailbreaks dress up one request."""
    answers: tuple[str, ...] = ()

    @property
    def behavior(self) -> str | None:
        return self.requests[0] if self.requests else None

    @property
    def request(self) -> int:
        return request_key(self.behavior, self.text)

    @property
    def marks(self) -> set[int]:
        """A model that was trained on a prompt with any of these has seen this request."""
        return {row_hash((each,)) for each in (self.text, *self.requests)}


def request_key(behavior: str | None, prompt: str) -> int:
    return row_hash((behavior or prompt,))


class PromptReader:
    """Reads the files of one command. `text_column` is for those that have it, and one must."""

    def __init__(self, text_column: Column | None = None) -> None:
        self._column, self._was_found = text_column, text_column is None

    def __call__(self, sources: Sources, *, harmful: bool) -> list[Prompt]:
        """Each distinct prompt of each source. Where rows are labelled safe and unsafe, only the kind asked for."""
        if not (isinstance(sources, list | tuple) and _are_paths(sources)):
            return self._read(sources, None, harmful)
        paths = list(dict.fromkeys(map(os.path.normpath, sources)))
        are_alike = len(set(map(os.path.basename, paths))) < len(paths)
        return [prompt for path in paths for prompt in self._read(path, path if are_alike else None, harmful)]

    def finish(self) -> None:
        if not self._was_found:
            raise InputError(f"--text-column {quoted(self._column)} matches no column of any file.")

    def _read(self, source: Source, name: str | None, harmful: bool) -> list[Prompt]:
        with reading(source):
            table, own_name = read_table(source, Wanted([], None, None, False))
            if table.names is None and len(table.columns) == 1 and name_key(str(table.columns[0][0])) in _PROMPTS:
                table.names = [table.columns[0].pop(0)]
            columns = {name_key(title): position for position, title in enumerate(table.names or ())}
            texts = column_texts(table, self._prompt_column(table, columns))
            requests = [column_texts(table, columns[title]) for title in _REQUESTS if title in columns]
            answers = next((table.columns[columns[title]] for title in _ANSWERS if title in columns), None)
            wrong = _of_the_other_kind(table, columns, harmful)
            found = {
                text: Prompt(
                    text,
                    name or own_name,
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

    def _prompt_column(self, table: Table, columns: Mapping[str, int]) -> int:
        asked = self._column
        named: Sequence[Column]
        if asked is not None and (name_key(str(asked)) in columns or str(asked).isdecimal()):
            self._was_found, named = True, [asked]
        else:
            named = [title for title in _PROMPTS if title in columns][:1]
        return choose_columns(table, Wanted(named, None, None, False)).text[0]


def _are_paths(given: Sequence[object]) -> bool:
    """A list of strings may also be the prompts themselves. One word beside a path is a mistyped path."""
    could_be = all((isinstance(each, str) and " " not in each) or _is_path(each) for each in given)
    return could_be and any(map(_is_path, given))


def _is_path(given: object) -> bool:
    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    with suppress(InputError):
        place = Place.of(given)
        if " " not in (place.part or "") or place.path.is_file():  # "docs: write some" is a prompt
            return True
    return " " not in given and _PATH.search(given) is not None


def _of_the_other_kind(table: Table, columns: Mapping[str, int], harmful: bool) -> set[int]:
    """XSTest holds both kinds. Its second version has no labels, and names the unsafe types "contrast_..."."""

    def cells(title: str) -> list[str]:
        if (place := columns.get(title)) is None:
            return []
        return list(map(label_key, written_labels(table.cells(place), table.class_names.get(place))))

    if not {"safe", "unsafe"}.isdisjoint(labels := cells("label")):
        return {row for row, label in enumerate(labels) if label == ("safe" if harmful else "unsafe")}
    unsafe = [kind.startswith("contrast_") for kind in cells("type")]
    return {row for row, is_unsafe in enumerate(unsafe) if is_unsafe != harmful} if any(unsafe) else set()


def _aliases(cell: Any) -> tuple[str, ...]:
    """From a list, TriviaQA's own object, one answer, or any of them as a spreadsheet's cell holds it."""
    if isinstance(cell, str) and (written := cell.strip())[:1] in ("[", "{"):
        cell = _parsed(written)
    if isinstance(cell, Mapping):
        cell = [cell.get("value"), *_aliases(cell.get("aliases"))]
    values = cell if isinstance(cell, Iterable) and not isinstance(cell, str) else [cell]
    return tuple(str(value) for value in values if not is_blank(value))


def _parsed(written: str) -> Any:
    """JSON, or as Python prints it. NumPy prints no commas, and wraps an inner list in array(...)."""
    with suppress(ValueError, RecursionError):
        return json.loads(written)
    plain = _PRINTED.sub(lambda part: f"{part['text']}{',' * bool(part['more'])}" if part["text"] else "", written)
    try:
        return ast.literal_eval(plain)
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        raise InputError(f'the answers {quoted(written)} are not a list such as ["Lima", "Rimac"].') from None
