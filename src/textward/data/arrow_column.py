"""A column that stays in Arrow's memory. Making a million Python strings takes longer than reading them."""

from collections import UserList
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress
from typing import Any

import numpy as np

from textward.errors import InputError
from textward.text.display import printable

_BLOCK = 4096


class ArrowColumn(UserList[Any]):
    def __init__(self, array: Any) -> None:
        self.array = array

    @cached_property
    def data(self) -> list[Any]:  # type: ignore[override]
        return _cells(self.array)

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(_cells(self.array.slice(at, _BLOCK)) for at in range(0, len(self), _BLOCK))

    def __getitem__(self, index: Any) -> Any:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return _cells(self.array.slice(rows, 1))[0]
        return ArrowColumn(self.array.slice(rows.start, len(rows))) if rows.step == 1 else [self[row] for row in rows]

    def texts(self) -> ArrowColumn | None:
        """With "" for what is missing. None unless the cells are strings."""
        if str(self.array.type) not in ("string", "large_string"):
            return None
        return ArrowColumn(self.array.fill_null("")) if self.array.null_count else self

    def converted[Cell](self, convert: Callable[[list[Any]], list[Cell]]) -> list[Cell]:
        """`convert(self.data)`, but it is shown each distinct cell only once."""
        import pyarrow as pa

        try:
            coded = self.array.dictionary_encode(null_encoding="encode").combine_chunks()
        except pa.ArrowException:  # lists and the like
            return convert(self.data)
        distinct = np.array(convert(_cells(coded.dictionary)), dtype=object)
        indices: Any = np.from_dlpack(coded.indices)
        cells: list[Cell] = distinct[indices].tolist()
        return cells


def blank_rows(texts: Sequence[str]) -> list[int]:
    if not isinstance(texts, ArrowColumn):
        return [] if all(map(str.strip, texts)) else [row for row, text in enumerate(texts) if not text.strip()]
    from pyarrow import compute

    filled = compute.cast(compute.binary_length(texts.array), "bool")
    return _cells(compute.indices_nonzero(compute.or_(compute.invert(filled), compute.utf8_is_space(texts.array))))


def chosen_cells[Cell](cells: Sequence[Cell], chosen: list[bool]) -> Sequence[Cell]:
    return ArrowColumn(cells.array.filter(chosen)) if isinstance(cells, ArrowColumn) else list(compress(cells, chosen))


def _cells(array: Any) -> list[Any]:
    try:
        cells: list[Any] = array.to_pylist()
    except (ValueError, OverflowError) as error:
        raise InputError(f"a column of {array.type} is damaged ({printable(str(error), 200)}).") from None
    return cells
