"""Results for the terminal. Users' text goes in as `Text`, so that it is never read as markup."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from textward.auditing.folder import REPORT
from textward.auditing.records import Comparison, Figures, Notice, ReplaySource, Run
from textward.models.classifier import Prediction
from textward.report import evaluation, wording
from textward.report.apart import apart_results
from textward.report.comparisons import DETECTION_HEADERS, comparison_caveats, detection_cells, verdict
from textward.report.gates import gate_message
from textward.report.limits import allowed_edits
from textward.report.names import short_name
from textward.report.stages import Turn, turns
from textward.report.survivors import survivor_notes
from textward.report.wording import counted, percent, percent_range
from textward.text.display import printable

_MOST_CLASSES = 10


def audit_summary(run: Run) -> RenderableType:
    blocks: list[list[RenderableType]] = [
        [line(wording.finding(run), "bold"), line(" ".join(wording.particulars(run)))],
        [line(evaluation.evaluation_sentence(run))],
        [_classes(run)],
        [line(sentence) for sentence in wording.certificate(run)],
        _successes(run),
        _detection(run),
        _stages(run),
        _apart(run),
        [
            line(" ".join(allowed_edits(run.settings))),
            line(" ".join([*evaluation.replay_notes(run), *wording.caveats(run)])),
        ],
        [line(note) for note in survivor_notes(run)],
    ]
    spaced = [part for block in blocks if block for part in (*block, line(""))]
    gates = [
        line(gate_message(run, gate), "bold green" if gate.verdict == "passed" else "bold red")
        for gate in run.summary.gates
    ]
    return Group(*spaced, *warning_lines(run.summary.warnings), report_line(run.folder), *gates)


def comparison_summary(comparison: Comparison) -> RenderableType:
    rows = [(run.run, run.evaluation, *_figures(run.figures)) for run in comparison.runs]
    lines = [table(("Run", "Evaluation", *_headers(comparison.replay)), rows), line("")]
    if detected := [(run.run, *detection_cells(run)) for run in comparison.runs if run.detection]:
        lines += [table(("Detector of", *DETECTION_HEADERS), detected), line("")]
    lines.append(line(" ".join(comparison_caveats(comparison))))
    lines += map(line, wording.compared_certificates(comparison))
    for run in comparison.runs:
        lines += warning_lines(run.warnings, f"{run.run}: ")
    return Group(*lines, *(line(f"{run.run}: {verdict(run)}", "bold") for run in comparison.runs[1:]))


def demo_summary(comparison: Comparison, pages: dict[str, Path]) -> RenderableType:
    return Group(comparison_summary(comparison), line(""), *(line(f"{name}: {path}") for name, path in pages.items()))


def predictions_summary(predictions: Sequence[Prediction]) -> str:
    """A line for each text, with tabs between the class, its probability, the text shown and "flagged" if it was."""
    return "\n".join(
        f"{_cell(each.label)}\t{each.scores[each.label]:.4f}\t{_cell(each.text, 200)}" + "\tflagged" * each.flagged
        for each in predictions
    )


def data_summary(described: dict[str, Any]) -> RenderableType:
    facts = [("rows", f"{described['rows']:,}"), ("format", described["format"])]
    facts += [(f"{role} column", column) for role, column in described["columns"].items()]
    facts += [("skipped", f"{rows:,} ({reason})") for reason, rows in described["skipped_reasons"].items()]
    facts += [("first text", described["first_text"])]
    labels = [(label, f"{rows:,}") for label, rows in described["labels"].items()]
    return Group(table((), facts), line(""), table(("Label", "Rows"), labels))


def training_summary(folder: str, method: str | None, training: dict[str, Any]) -> RenderableType:
    before = f" (before: {percent(start['accuracy'])})" if (start := training["validation_before"]) else ""
    return line(
        f"Trained by {method} on {counted(training['rows'], 'row')}; kept epoch {training['best_epoch']} of "
        f"{len(training['epochs'])}. Accuracy on {counted(training['validation_rows'], 'validation row')} is "
        f"{percent(training['validation']['accuracy'])}{before}.\n{wording.saved_in(folder)}"
    )


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> RenderableType:
    drawn = Table(*headers, box=None, pad_edge=False, show_header=bool(headers))
    for row in rows:
        drawn.add_row(*(Text(_cell(cell, 200), overflow="fold") for cell in row))
    return drawn


def _classes(run: Run) -> RenderableType:
    weakest = sorted(run.summary.classes.items(), key=lambda item: item[1].accuracy_under_attack or 0)
    shown = weakest if len(weakest) == 1 else [*weakest[:_MOST_CLASSES], ("all", run.summary)]
    rows = [(name, *_figures(figures)) for name, figures in shown]
    return table(
        ("Class" if len(weakest) <= _MOST_CLASSES else "Weakest classes", *_headers(run.settings.replay)), rows
    )


def _successes(run: Run) -> list[RenderableType]:
    if not (successes := run.summary.replayed_successes):
        return []
    model, attacks = run.settings.model, run.summary.replayed_by_attack
    rows = [(name, *evaluation.successes_cells(each, model)) for name, each in attacks.items()]
    by_attack = [table(("Attack", *evaluation.successes_headers(successes)), rows)] if len(rows) > 1 else []
    return [line(evaluation.successes_sentence(successes)), *by_attack]


def _detection(run: Run) -> list[RenderableType]:
    if not (rows := evaluation.detection_rows(run)):
        return []
    return [table(("Detector", "Value", "From"), rows), line(" ".join(evaluation.detection_notes(run)))]


def _stages(run: Run) -> list[RenderableType]:
    """A single attack's row would only repeat the headline."""
    rows = [(turn.name, *_turn(turn)) for turn in turns(run)]
    after = f"{wording.measure(run.settings)} after"
    return [table(("In turn", "Attacked", "Fooled", after, "Mean queries"), rows)] if len(rows) > 1 else []


def _turn(turn: Turn) -> tuple[str, ...]:
    figures = turn.figures
    if figures.skipped:
        return ("skipped",)
    fooled = "-" if turn.follows_success else f"{figures.fooled:,}"
    queries = "n/a" if figures.mean_queries is None else f"{figures.mean_queries:,.1f}"
    return f"{figures.attacked:,}", fooled, percent(figures.accuracy_after), queries


def _apart(run: Run) -> list[RenderableType]:
    if not (results := apart_results(run)):
        return []
    return [
        table(("Alone", *_headers()), [(result.name, *_figures(result.figures)) for result in results]),
        *(line(f"{short_name(result.name)}: {result.note}") for result in results if result.note),
    ]


def _headers(replay: ReplaySource | None = None) -> tuple[str, ...]:
    return "Examples", "Clean", wording.attacked(replay).capitalize(), "95% interval", "Attack success"


def _figures(figures: Figures) -> tuple[str, ...]:
    return (
        f"{figures.examples:,}",
        percent(figures.clean_accuracy),
        percent(figures.accuracy_under_attack),
        percent_range(figures.interval),
        percent(figures.attack_success_rate),
    )


def report_line(folder: Path | None) -> Text:
    return line(f"Report: {folder / REPORT}" if folder else "Add --out FOLDER to keep the run and get its report.")


def warning_lines(notices: Iterable[Notice], prefix: str = "") -> list[RenderableType]:
    return [line(f"{prefix}Warning ({notice.code}): {notice.message}", "yellow") for notice in notices]


def line(text: str, style: str = "") -> Text:
    return Text(printable(text), style, no_wrap=False)


def _cell(text: str, limit: int = 80) -> str:
    return printable(text, limit).replace("\n", " ").replace("\t", " ")
