"""Reproduced tables for the terminal, and as Markdown, CSV and LaTeX."""

import re
from collections.abc import Iterator
from pathlib import Path

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from textward.auditing.folder import REPORT
from textward.models import markdown
from textward.report.names import one_line, short_name
from textward.report.reproduced import Cell, FilledTable, Reproduction
from textward.report.reproduced_wording import KEY, notes, row_lines
from textward.report.sheets import sheet

_CSV_COLUMNS = "table block row column measure kind status value low high n seeds stand_ins failure"
_MARKUP = re.compile(r"[\\`*_\[\]<>&#!~]|:(?=//)|(?<=www)\.")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "≈": r"$\approx$",
    "–": "--",
}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}


def tables_summary(found: Reproduction, folder: str) -> RenderableType:
    parts: list[RenderableType] = []
    for table in found.tables:
        drawn = Table("", *(Column(Text(one_line(name))) for name in table.columns), show_lines=True)
        for label, cells in _rows(table):
            drawn.add_row(Text(one_line(label)), *(Text("\n".join(lines)) for lines in cells))
        parts += [
            Text(one_line(table.title), "bold"),
            drawn,
            *(Text(short_name(n, 2000)) for n in notes(table)),
            Text(),
        ]
    return Group(*parts, Text(KEY), Text(f"Report: {short_name(str(Path(folder, REPORT)), 300)}"))


def as_markdown(found: Reproduction) -> str:
    return (
        "\n\n".join([KEY, *(f"## {_plain(table.title)}\n\n{markdown_table(table)}" for table in found.tables)]) + "\n"
    )


def markdown_table(table: FilledTable) -> str:
    rows = [[_plain(label), *("<br>".join(lines) for lines in cells)] for label, cells in _rows(table)]
    header = ["", *(_plain(name).replace("|", "\\|") for name in table.columns)]
    return "\n\n".join([markdown.table(header, rows), *map(_plain, notes(table))])


def as_latex(found: Reproduction) -> str:
    lines = ["% Needs the packages booktabs and graphicx."]
    for table in found.tables:
        lines += [r"\begin{table*}", r"\centering", r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{l{'l' * len(table.columns)}}}", r"\toprule"]
        lines += [" & ".join(["", *map(_latex, table.columns)]) + r" \\", r"\midrule"]
        for label, cells in _rows(table):
            stacked = (r"\shortstack[l]{" + r"\\".join(map(_latex, cell)) + "}" for cell in cells)
            lines.append(" & ".join([f"{{{_latex(label)}}}", *stacked]) + r" \\")
        caption = _latex(" ".join([f"{table.title}.", KEY, *notes(table)]))
        lines += [r"\bottomrule", r"\end{tabular}}", rf"\caption{{{caption}}}", r"\end{table*}", ""]
    return "\n".join(lines)


def as_csv(found: Reproduction) -> str:
    """A line for each figure, with shares from 0 to 1."""
    rows = (
        [table.name, cell.block, cell.row, cell.column, cell.measure, *figure]
        for table in found.tables
        for cell in table.cells
        for figure in _figures(cell)
    )
    return sheet(_CSV_COLUMNS.split(), rows)


def _figures(cell: Cell) -> Iterator[list[object]]:
    if cell.published is not None:
        yield ["paper", "published", cell.published, *[None] * 6]
    for kind, entry in {"ours": cell.protocol, "audit": cell.audit}.items():
        if entry:
            found = entry.figure
            numbers = [found.value, *(found.interval or (None, None)), found.n] if found else [None] * 4
            rounded = [None if each is None else round(each, 4) for each in numbers]
            yield [kind, entry.status, *rounded, len(entry.by_seed), " ".join(cell.stand_ins), entry.failure]


def _rows(table: FilledTable) -> Iterator[tuple[str, list[list[str]]]]:
    for block, rows in table.blocks().items():
        for row in rows:
            yield f"{block}: {row[0].row}" if block else row[0].row, row_lines(row)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def _latex(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in one_line(text))
