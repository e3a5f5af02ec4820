"""A sweep in the terminal and as a page."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from rich.console import Group, RenderableType
from rich.text import Text

from textward.auditing.folder import REPORT
from textward.auditing.records import PAPERS_LIMITS, Notice
from textward.report.limits import FOR_PAPERS
from textward.report.names import series, short_name
from textward.report.pages import render
from textward.report.sweep_results import Sweep, SweepRow
from textward.report.terminal import table
from textward.report.wording import SURVIVAL, counted, percent, percent_range, points, points_range

_HEADERS = ("Clean", "95% interval", "Under attack", "95% interval", "Points from the highest")


def sweep_page(sweep: Sweep) -> str:
    return render(
        "sweep.html",
        script=None,
        sweep=sweep,
        notes=_notes(sweep),
        warnings=_warnings(sweep),
        headers=_HEADERS,
        cells=_cells,
        verdict=_verdict,
        shown=_shown,
        pairwise=pairwise,
    )


def sweep_summary(sweep: Sweep, folder: str) -> RenderableType:
    lines: list[RenderableType] = []
    for setting, rows in sweep.by_setting().items():
        cells = [(_shown(row.value), *(_cells(row) or ["failed"])) for row in rows]
        lines += [table((setting, *_HEADERS), cells), Text(_verdict(rows), "bold")]
        lines += [*(Text(short_name(f"{_named(row)}: {row.failure}", 600)) for row in rows if row.failure), Text()]
    lines += [Text(short_name(f"Warning ({each.code}): {each.message}", 900), "yellow") for each in _warnings(sweep)]
    return Group(*lines, Text(" ".join(_notes(sweep))), Text(f"Report: {short_name(str(Path(folder, REPORT)), 300)}"))


def _shown(value: object) -> str:
    """As it would be typed after --set."""
    if isinstance(value, list):
        return ",".join(map(_shown, value))
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _named(row: SweepRow) -> str:
    return f"{row.setting}={short_name(_shown(row.value))}"


def _cells(row: SweepRow) -> list[str]:
    if not row.figures:
        return []
    behind = "highest"
    if row.difference:
        behind = f"{points(row.difference.change)} ({points_range(row.difference.interval)})"
        behind += ", within noise" if row.within_noise else ""
    return [
        percent(row.figures.clean_accuracy),
        percent_range(row.clean_interval),
        percent(row.figures.accuracy_under_attack),
        percent_range(row.figures.interval),
        behind,
    ]


def _verdict(rows: Sequence[SweepRow]) -> str:
    """A value leads only if its paired interval against every other excludes zero."""
    audited = [row for row in rows if row.figures]
    if len(audited) < 2:
        return f"{'Only one' if audited else 'No'} value gave a model, so there is nothing to compare."
    highest = next(row for row in audited if not row.difference)
    if close := [_shown(row.value) for row in audited if row.within_noise]:
        verdict = f"No value is clearly best: under attack, {_named(highest)} is within noise of {series(close)}."
    else:
        verdict = f"Under attack, {_named(highest)} is ahead of every other value by more than sampling noise."
    cleaner = [_shown(row.value) for row in audited if row.clean_difference and row.clean_difference.interval[0] > 0]
    return f"{verdict} On clean text it is less accurate than {series(cleaner)}." if cleaner else verdict


def _notes(sweep: Sweep) -> list[str]:
    notes = []
    if figures := next((row.figures for row in sweep.rows if row.figures), None):
        notes.append(f"Every model was attacked afresh on the same {counted(figures.examples, 'validation row')}.")
    if sweep.left_out:
        notes.append(f"The audits leave out {counted(sweep.left_out, 'row')} that the base model was trained on.")
    if sweep.unrecorded:
        notes.append("It is not known which rows trained the base model, so some may be among these.")
    if sweep.limits in PAPERS_LIMITS:
        notes.append(f"The audits used the {sweep.limits} limits. {FOR_PAPERS}")
    if any(row.figures and row.figures.errors for row in sweep.rows):
        notes.append("Errors count as not correct.")
    return [
        *notes,
        "Each value was trained once, so the intervals leave out the luck of training.",
        "These rows also chose each model's epoch: confirm a choice with an audit on other rows.",
        SURVIVAL,
    ]


def _warnings(sweep: Sweep) -> list[Notice]:
    """Each once, with the values that it is about."""
    about = defaultdict(list)
    for row in sweep.rows:
        for notice in row.warnings:
            if notice.code != "validation_rows":  # a sweep's always are, as its notes say
                about[notice].append(_named(row))
    return [Notice(code=each.code, message=f"{series(names)}: {each.message}") for each, names in about.items()]
