"""Results for the terminal. Users' text goes in as `Text`, so that it is never read as markup."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from textward.auditing.folder import REPORT
from textward.auditing.records import Comparison, Figures, Notice, Run
from textward.models.classifier import Prediction
from textward.report import wording
from textward.report.wording import counted, percent, percent_range
from textward.text.display import printable

_MOST_CLASSES = 10
_FIGURES = ("Examples", "Clean", "Under attack", "95% interval", "Attack success")


def audit_summary(run: Run) -> RenderableType:
    weakest = sorted(run.summary.classes.items(), key=lambda item: item[1].accuracy_under_attack or 0)
    rows = [(name, *_figures(figures)) for name, figures in [*weakest[:_MOST_CLASSES], ("all", run.summary)]]
    where = f"Report: {run.folder / REPORT}" if run.folder else "Add --out FOLDER to keep the run and get its report."
    return Group(
        _line(wording.finding(run), "bold"),
        _line(" ".join([*wording.particulars(run), *wording.caveats(run)]) + "\n"),
        table(("Class" if len(weakest) <= _MOST_CLASSES else "Weakest classes", *_FIGURES), rows),
        _line(""),
        *_warnings(run.summary.warnings),
        _line(where),
    )


def comparison_summary(comparison: Comparison) -> RenderableType:
    lines = [table(("Run", *_FIGURES), [(run.run, *_figures(run.figures)) for run in comparison.runs]), _line("")]
    if comparison.unpaired:
        lines.append(_line(f"Set aside, since a model was trained on them: {counted(comparison.unpaired, 'example')}."))
    for run in comparison.runs:
        lines += _warnings(run.warnings, f"{run.run}: ")
    return Group(*lines, *(_line(f"{run.run}: {wording.verdict(run)}", "bold") for run in comparison.runs[1:]))


def demo_summary(comparison: Comparison, pages: dict[str, Path]) -> RenderableType:
    return Group(comparison_summary(comparison), _line(""), *(_line(f"{name}: {path}") for name, path in pages.items()))


def predictions_summary(predictions: Sequence[Prediction]) -> str:
    """A line for each text, with tabs between the class, its probability and the text."""
    return "\n".join(
        f"{_cell(each.label)}\t{each.scores[each.label]:.4f}\t{_cell(each.text, 200)}" for each in predictions
    )


def data_summary(described: dict[str, Any]) -> RenderableType:
    facts = [("rows", f"{described['rows']:,}"), ("format", described["format"])]
    facts += [(f"{role} column", column) for role, column in described["columns"].items()]
    facts += [("skipped", f"{rows:,} ({reason})") for reason, rows in described["skipped_reasons"].items()]
    facts += [("first text", described["first_text"])]
    labels = [(label, f"{rows:,}") for label, rows in described["labels"].items()]
    return Group(table((), facts), _line(""), table(("Label", "Rows"), labels))


def training_summary(folder: str, method: str | None, training: dict[str, Any]) -> RenderableType:
    before = f" (before: {percent(start['accuracy'])})" if (start := training["validation_before"]) else ""
    return _line(
        f"Trained by {method} on {counted(training['rows'], 'row')}; kept epoch {training['best_epoch']} of "
        f"{len(training['epochs'])}. Accuracy on {counted(training['validation_rows'], 'validation row')} is "
        f"{percent(training['validation']['accuracy'])}{before}.\n"
        f"Saved in {folder}. Only an audit shows whether it is harder to fool: textward audit {folder} DATA"
    )


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> RenderableType:
    drawn = Table(*headers, box=None, pad_edge=False, show_header=bool(headers))
    for row in rows:
        drawn.add_row(*(Text(_cell(cell, 200), overflow="fold") for cell in row))
    return drawn


def _figures(figures: Figures) -> tuple[str, ...]:
    return (
        f"{figures.examples:,}",
        percent(figures.clean_accuracy),
        percent(figures.accuracy_under_attack),
        percent_range(figures.interval),
        percent(figures.attack_success_rate),
    )


def _warnings(notices: Iterable[Notice], prefix: str = "") -> list[RenderableType]:
    return [_line(f"{prefix}Warning ({notice.code}): {notice.message}", "yellow") for notice in notices]


def _line(text: str, style: str = "") -> Text:
    return Text(printable(text), style, no_wrap=False)


def _cell(text: str, limit: int = 80) -> str:
    return printable(text, limit).replace("\n", " ").replace("\t", " ")
