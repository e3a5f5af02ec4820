"""Reproduced tables as a page, with a plot for each column of a table that sweeps a setting."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from textward.report.pages import render
from textward.report.reproduced import SHARES, Cell, Figure, Reproduction
from textward.report.reproduced_wording import KEY, notes, row_lines


class Plot(NamedTuple):
    title: str
    labels: list[str]
    protocol: list[Figure | None]
    audit: list[Figure | None]


def tables_page(found: Reproduction) -> str:
    helpers = {"notes": notes, "row_lines": row_lines, "plots": _plots, "pictures": _pictures, "pairwise": pairwise}
    return render("tables.html", script=None, found=found, key=KEY, **helpers)


def _plots(rows: Sequence[Sequence[Cell]]) -> list[Plot]:
    return [
        Plot(
            column[0].column,
            [cell.row for cell in column],
            [cell.protocol and cell.protocol.figure for cell in column],
            [cell.audit and cell.audit.figure for cell in column],
        )
        for column in zip(*rows, strict=True)
        if all(cell.measure in SHARES for cell in column) and any(cell.was_run for cell in column)
    ]


def _pictures(rows: Sequence[Sequence[Cell]]) -> list[str]:
    """Only pages inside the folder are linked, whatever a results file says."""
    pages = (entry.page for row in rows for cell in row for entry in cell.entries)
    return list(dict.fromkeys(page for page in pages if page and page.startswith("jobs/")))
