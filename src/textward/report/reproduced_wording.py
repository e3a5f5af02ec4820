"""How a reproduced table's cells and notes are put in words, for every form that it takes."""

from collections.abc import Sequence

from textward.auditing.records import Interval
from textward.report.reproduced import SHARES, Cell, Entry, FilledTable

KEY = (
    "In a cell, paper is the published figure, ours is under the paper's protocol, and audit is under the default "
    "audit. Shares are in %, with a 95% interval and the number of texts. A figure after ≈ rests on a stand-in."
)


def number(value: float, measure: str, rough: bool = False) -> str:
    if measure in SHARES:
        return f"{100 * value:.{0 if rough else 1}f}"
    return f"{value:.2f}" if measure == "silhouette" else f"{value:,.0f}"


def interval_text(interval: Interval, measure: str) -> str:
    return "–".join(number(end, measure, rough=True) for end in interval)


def entry_text(entry: Entry, measure: str) -> str:
    if not (found := entry.figure):
        return entry.status
    details = [interval_text(found.interval, measure)] if found.interval else []
    details += [f"n={found.n:,}", *[f"{len(entry.by_seed)} seeds"] * (len(entry.by_seed) > 1)]
    return f"{number(found.value, measure)} ({', '.join(details)})"


def row_lines(row: Sequence[Cell]) -> list[list[str]]:
    """The lines of each cell. One default audit often serves a whole row, and is spelt out once."""
    found, audited = [], None
    for cell in row:
        lines = [] if cell.published is None else [f"paper {number(cell.published, cell.measure)}"]
        if not cell.was_run:
            found.append([*lines, "not run"])
            continue
        mark = "≈" * bool(cell.stand_ins)
        if cell.protocol:
            text = mark * bool(cell.protocol.figure) + entry_text(cell.protocol, cell.measure)
            lines.append("ours " * bool(lines or cell.audit) + text)
        if cell.audit:
            is_same = cell.protocol and cell.audit.figure and cell.audit.figure == cell.protocol.figure
            is_repeat = cell.audit.source and cell.audit.source == audited
            spelt = mark * bool(cell.audit.figure) + entry_text(cell.audit, cell.measure)
            text = "the same" if is_same else "as to the left" if is_repeat else spelt
            lines.append(f"{'audit ' * bool(lines)}{text}")
            audited = cell.audit.source
        found.append(lines)
    return found


def notes(table: FilledTable) -> list[str]:
    cells = [cell for cell in table.cells if cell.was_run]
    stand_ins = dict.fromkeys(reason for cell in cells for reason in cell.stand_ins)
    failures = {
        f"Failed, {' '.join(filter(None, (cell.block, cell.row)))}: {entry.failure}": None
        for cell in cells
        for entry in cell.entries
        if entry.failure
    }
    warnings = sorted({code for cell in cells for entry in cell.entries for code in entry.warnings})
    remarks = [
        table.note,
        stand_ins and "≈ " + " ".join(stand_ins),
        warnings and f"Runs warned of {', '.join(warnings)}.",
    ]
    return [*(remark for remark in remarks if remark), *failures]
