"""Write docs/tables.md from the results in benchmarks/results/reproduction."""

import argparse
from pathlib import Path

from textward.report.reproduced import FilledTable
from textward.report.reproduced_text import markdown_table
from textward.report.reproduced_wording import KEY
from textward.reproduction.cells import filled, planned_cells
from textward.reproduction.job_list import JobList
from textward.reproduction.results import read_results

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/tables.md"
RESULTS = ROOT / "benchmarks/results/reproduction"

OPENING = f"""\
# The papers' tables

Our cells of [`textward reproduce disib textshield benchmarks/*.toml --data DATA`](reproduce.md),
under [the profile `cpu`](reproduce.md#profiles), with seed 0, on [a processor with AVX2 only](speed.md).
`python scripts/build_tables.py` writes this page from `benchmarks/results/reproduction`.
[Results](results.md#where-our-tables-differ-from-the-papers) traces the gaps,
and [the audit's page](audit.md#warnings) explains the warnings.
BERT-base itself is in [one of these](#bert-base-on-mr), and in [the last table](#at-the-papers-size).

{KEY}"""
FULL_SIZE = """\
## At the papers' size

Our cells of `textward reproduce disib-ward --profile paper --data DATA --only data=mr`, on an H200 with torch 2.11.
The starting weights of BERT-base, and those of the sentence encoder, were copies rounded to 16 bits,
so the command's own figures will differ a little."""


def section(table: FilledTable, opening: str = "") -> str:
    """Rows in which nothing was run are named in one sentence, which keeps the page short."""
    cells, unrun = [], []
    for block, rows in table.blocks().items():
        run = [row for row in rows if any(cell.was_run for cell in row)]
        cells += [cell for row in run for cell in row]
        if others := ", ".join(row[0].row for row in rows if row not in run):
            unrun.append(block if not run else f"{block}: {others}" if block else others)
    shown = markdown_table(table.model_copy(update={"cells": cells}))
    return "\n\n".join([opening or f"## {table.title}", shown, *[f"Not run: {'; '.join(unrun)}."] * bool(unrun)])


def stored_tables(*names: str, profile: str = "cpu") -> list[FilledTable]:
    job_list, results = JobList.read(names, profile), read_results(RESULTS)
    return [filled(table, planned_cells(job_list, table, [0]), results) for table in job_list.tables]


def page() -> str:
    tables = stored_tables("disib", "textshield", *map(str, sorted(ROOT.glob("benchmarks/*.toml"))))
    run = [table for table in tables if any(cell.was_run for cell in table.cells)]
    others = ", ".join(f"`{table.name}`" for table in tables if table not in run)
    [full_size] = stored_tables("disib-ward", profile="paper")
    sections = [*map(section, run), section(full_size, FULL_SIZE), *[f"## Not run\n\n{others}."] * bool(others)]
    return "\n\n".join([OPENING, *sections]) + "\n"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    PAGE.write_text(page(), encoding="utf-8")
