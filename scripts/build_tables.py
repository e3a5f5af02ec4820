"""Write docs/tables.md and docs/leaderboard.md from the results in benchmarks/results/reproduction."""

import argparse
from pathlib import Path

from textward.report.reproduced import FilledTable
from textward.report.reproduced_text import markdown_table
from textward.report.reproduced_wording import KEY
from textward.reproduction.cells import filled, planned_cells
from textward.reproduction.job_list import JobList
from textward.reproduction.results import read_results

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks/results/reproduction"
SEEDS = (0, 1, 2)

WRITTEN = "`python scripts/build_tables.py` writes this page from `benchmarks/results/reproduction`."
TABLES = f"""\
# The papers' tables

From `textward reproduce disib textshield --data DATA`, under [the profile `cpu`](reproduce.md) unless a title says
otherwise. [Results](results.md#the-papers-tables) has the machine, and traces the gaps.
{WRITTEN}

{KEY}"""
LEADERBOARD = f"""\
# Leaderboard

From `textward reproduce leaderboard ward-ablation ward-elsewhere ward-survivors --data DATA --seeds 0,1,2`:
all-MiniLM-L6-v2 with each method's defaults and at most 9,000 training rows, under the default audit.
Figures are in %, with a 95% interval and the number of texts, and are from seed 0 unless they say otherwise.
Rows whose intervals overlap may well be in another order. [`ward`](ward.md) says what they mean.
{WRITTEN}"""


def tables(names: str, profile: str = "cpu") -> list[FilledTable]:
    job_list, results = JobList.read(names.split(), profile), read_results(RESULTS)
    return [filled(table, planned_cells(job_list, table, SEEDS), results) for table in job_list.tables]


def section(table: FilledTable, title: str | None = None, ranked: bool = False) -> str:
    """Rows in which nothing was run are named in one sentence, which keeps the page short."""
    kept, unrun = [], []
    for block, rows in table.blocks().items():
        run = [row for row in rows if any(cell.was_run for cell in row)]
        kept += sorted(run, key=accuracy_under_attack, reverse=True) if ranked else run
        if others := ", ".join(row[0].row for row in rows if row not in run):
            unrun.append(block if block and not run else f"{block}: {others}" if block else others)
    shown = table.model_copy(update={"cells": [cell for row in kept for cell in row]})
    parts = [f"## {title or table.title}", markdown_table(shown), *[f"Not run: {'; '.join(unrun)}."] * bool(unrun)]
    return "\n\n".join(filter(None, map(str.strip, parts)))


def accuracy_under_attack(row: list) -> float:
    figure = next(cell for cell in row if cell.measure == "attacked").audit.figure
    return figure.value if figure else -1


def pages() -> dict[Path, str]:
    [bert] = tables("disib-ward", "paper")
    papers = [section(bert, "At the paper's size: BERT-base, under the profile `paper`")]
    papers += map(section, tables("disib textshield"))
    board, *others = tables("leaderboard ward-ablation ward-elsewhere ward-survivors")
    return {
        ROOT / "docs/tables.md": "\n\n".join([TABLES, *papers]) + "\n",
        ROOT / "docs/leaderboard.md": "\n\n".join([LEADERBOARD, section(board, ranked=True), *map(section, others)])
        + "\n",
    }


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    for path, page in pages().items():
        path.write_text(page, encoding="utf-8")
