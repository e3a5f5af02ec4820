"""Progress bars with the running figures, on standard error."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from textward.auditing.records import Population, Record
from textward.auditing.statistics import record_weights
from textward.data.dataset import Example
from textward.report.wording import percent


@contextmanager
def audit_progress(
    sample: Sequence[Example], population: Population, show: bool | None
) -> Iterator[Callable[[Record], None]]:
    """The figures cover the finished start of the sample, since the quickest examples are no fair sample."""
    waiting = deque(zip((example.row for example in sample), record_weights(sample, population), strict=True))
    finished: dict[int, Record] = {}
    totals = np.zeros(3)
    with _bar("Auditing", show) as update:

        def advance(record: Record) -> None:
            finished[record.row] = record
            while waiting and waiting[0][0] in finished:
                row, weight = waiting.popleft()
                first = finished[row]
                totals[:] += weight * np.array([1, first.prediction == first.label, first.outcome == "survived"])
            figures = "clean {}, under attack {}".format(*map(percent, totals[1:] / totals[0])) if totals[0] else ""
            update(len(finished) / len(sample), figures)

        yield advance


@contextmanager
def training_progress(method: str, show: bool | None) -> Iterator[Callable[[float, dict[str, float]], None]]:
    with _bar(f"Training {method}", show) as update:
        yield lambda done, figures: update(
            done, f"validation accuracy {percent(figures['accuracy'])}" if figures else ""
        )


@contextmanager
def _bar(title: str, show: bool | None) -> Iterator[Callable[[float, str], None]]:
    """By default it shows only where someone is watching. In a log it is a line for every tenth of the work."""
    console = Console(stderr=True, highlight=False)
    watched = console.is_terminal or console.is_jupyter
    columns = (
        TextColumn(title),
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}"),
    )
    logged = 0
    with Progress(*columns, console=console, disable=show is False or not watched, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)

        def update(done: float, figures: str) -> None:
            nonlocal logged
            bar.update(task, completed=done, description=figures)
            if show and not watched and int(done * 10) > logged:
                logged = int(done * 10)
                console.print(f"{title} {done:.0%} {figures}".rstrip())

        yield update
