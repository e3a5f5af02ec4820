"""Large CSV and TSV files through Arrow's reader, where it is sure to agree with the strict one.

Arrow forgives stray quotes, so they are checked first. Any doubt leaves the file to `delimited`, which names the line.
"""

from codecs import BOM_UTF8
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textward.data.arrow_column import ArrowColumn
from textward.data.delimited import laid_out, swallowing_line
from textward.data.layout import Layout
from textward.data.table import Table

_QUOTE, _LF, _CR = b'"\n\r'
_BLOCK = 1 << 18  # stays in the processor's cache


def from_large_delimited(content: bytes | mmap, layout: Layout) -> Table | None:
    """`content` is UTF-8, and `layout` that of its start."""
    header = layout.header
    codes = np.frombuffer(content, np.uint8, offset=3 * (content[:3] == BOM_UTF8))
    quotes, ends, returns = _places(codes, [_QUOTE, _LF, _CR])
    if not np.all(codes.take(returns + 1, mode="clip") == _LF):
        return None
    first_line = header.end if header else 0
    if first_line > len(ends):
        return None
    start = ends[first_line - 1] + 1 if first_line else 0
    quoting = _are_around_cells(codes, quotes, layout.separator)
    inner = np.flatnonzero(np.searchsorted(quotes, ends) & 1 if quoting else [])  # line ends inside a cell
    if layout.separator != "\t" and not quoting:
        return None
    # In TSV, quotes that nothing makes necessary may be a part of the texts.
    if layout.separator == "\t" and quoting and len(quotes) and not np.any(quotes[1:-1:2] + 1 == quotes[2::2]):
        return None
    arrow = _parsed(codes[start:], layout, quoting, bool(len(inner)))
    if arrow is None:
        return None
    body = _without_header(arrow, header.cells) if header else arrow
    columns = [ArrowColumn(column) for column in body.columns]
    runs = np.split(inner, np.flatnonzero(np.diff(inner) > 1) + 1) if len(inner) else []
    spans = (range(run[0], run[-1] + 2) for run in runs if run[0] >= first_line)

    def line(at: int) -> str:
        return codes[ends[at - 1] + 1 if at else 0 : ends[at] if at < len(ends) else None].tobytes().decode()

    if swallowing_line(line, layout.separator, spans, columns):
        return None
    return laid_out(columns, layout, {"repeated header": len(arrow) - len(body)} if len(body) < len(arrow) else {})


def _places(codes: NDArray[np.uint8], wanted: list[int]) -> list[NDArray[np.intp]]:
    found: list[list[NDArray[np.intp]]] = [[np.zeros(0, np.intp)] for _ in wanted]
    for at in range(0, len(codes), _BLOCK):
        for code, places in zip(wanted, found, strict=True):
            if (matches := codes[at : at + _BLOCK] == code).any():
                places.append(np.flatnonzero(matches) + at)
    return list(map(np.concatenate, found))


def _are_around_cells(codes: NDArray[np.uint8], quotes: NDArray[np.intp], separator: str) -> bool:
    """Whether every quote opens a cell, closes one, or is one of two inside one."""
    is_edge = np.zeros(256, bool)
    is_edge[[_QUOTE, _LF, _CR, ord(separator)]] = True
    neighbours = (codes.take(places, mode="clip") for places in (quotes[::2] - 1, quotes[1::2] + 1))
    return len(quotes) % 2 == 0 and all(is_edge[each].all() for each in neighbours)


def _parsed(codes: NDArray[np.uint8], layout: Layout, quoting: bool, has_line_breaks: bool) -> Any:
    """None if a row doesn't fit or isn't UTF-8."""
    import pyarrow as pa
    from pyarrow import csv

    names = list(map(str, range(layout.width)))
    try:
        return csv.read_csv(
            pa.BufferReader(pa.py_buffer(codes)),
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(
                delimiter=layout.separator, quote_char=quoting and '"', newlines_in_values=has_line_breaks
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException:
        return None


def _without_header(arrow: Any, names: list[str]) -> Any:
    """Files that were joined end to end repeat it."""
    from pyarrow import compute

    repeats = True
    for column, name in zip(arrow.columns, names, strict=True):
        repeats = compute.and_(repeats, compute.equal(column, name))
        if not compute.any(repeats).as_py():
            return arrow
    return arrow.filter(compute.invert(repeats))
