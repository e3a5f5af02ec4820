"""What `reproduce` gives: tables whose cells set our figures beside a paper's."""

from itertools import groupby
from typing import Literal

from pydantic import BaseModel

from textward.auditing.records import Interval

SHARES = ("clean", "attacked", "success", "replayed", "f1", "false_alarms", "jailbroken", "answered")
"""The measures that run from 0 to 1, and are shown in %."""


class Figure(BaseModel, frozen=True):
    value: float
    n: int
    interval: Interval | None = None


class Entry(BaseModel, frozen=True):
    status: Literal["measured", "not run", "failed", "undefined"]
    figure: Figure | None = None
    by_seed: list[float] = []
    failure: str | None = None
    warnings: list[str] = []
    page: str | None = None
    """Of pictures, from the folder of the results."""
    source: str | None = None
    """The same in entries that show one measurement."""


class Cell(BaseModel, frozen=True):
    block: str
    row: str
    column: str
    measure: str
    published: float | None
    protocol: Entry | None
    """Under the paper's protocol, or the attack that the table names. None where the cell has no such figure."""
    audit: Entry | None
    """Under the default audit."""
    stand_ins: list[str]
    """If there are any, the comparison with the paper is approximate."""

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in (self.protocol, self.audit) if entry]

    @property
    def was_run(self) -> bool:
        return any(entry.status != "not run" for entry in self.entries)


class FilledTable(BaseModel, frozen=True):
    name: str
    title: str
    note: str
    plot: bool
    cells: list[Cell]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(cell.column for cell in self.cells))

    def blocks(self) -> dict[str, list[list[Cell]]]:
        """The rows of each block."""
        found: dict[str, list[list[Cell]]] = {}
        for (block, _), cells in groupby(self.cells, lambda cell: (cell.block, cell.row)):
            found.setdefault(block, []).append(list(cells))
        return found

    def cell(self, row: str, column: str, block: str = "") -> Cell:
        return {(each.block, each.row, each.column): each for each in self.cells}[block, row, column]


class Reproduction(BaseModel, frozen=True):
    profile: str
    tables: list[FilledTable]
    estimated_seconds: float | None = None
    """For the jobs that were still to do."""
