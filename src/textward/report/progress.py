"""Progress bars with the running figures, on standard error."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from textward.auditing.records import Record
from textward.report.wording import counted, percent
from textward.text.display import printable

_TIMED_SECONDS, _TIMED_STEPS, _TIMED_SHARE = 10, 5, 0.1
_UNITS = (86400, "day"), (3600, "hour"), (60, "minute"), (1, "second")


@contextmanager
def audit_progress(examples: int, show: bool | None) -> Iterator[Callable[[Record], None]]:
    """Counts, not shares: survivors finish last, so an early share would mislead."""
    outcomes = Counter(fooled=0, survived=0, misclassified=0)
    with _bar("Auditing", show) as update:

        def advance(record: Record) -> None:
            outcomes[record.outcome] += 1
            update(outcomes.total() / examples, ", ".join(f"{count} {name}" for name, count in outcomes.items()))

        yield advance


@contextmanager
def training_progress(method: str, show: bool | None) -> Iterator[Callable[[float, dict[str, float]], None]]:
    estimate = _Estimate()
    with _bar(f"Training {printable(method)}", show) as update:

        def advance(done: float, figures: dict[str, float]) -> None:
            accuracy = f"validation accuracy {percent(figures['accuracy'])}" if "accuracy" in figures else ""
            update(done, accuracy, estimate.once(done))

        yield advance


@contextmanager
def counting_progress(title: str, show: bool | None) -> Iterator[Callable[[int, int], None]]:
    """Takes how many are done, and of how many."""
    with _bar(title, show) as update:
        yield lambda done, total: update(done / total, f"{done:,} of {total:,}")


class _Estimate:
    """From the pace after the first step, which is slow, and which a resumed run doesn't take at the start."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None
        self._steps, self._given = 0, False

    def once(self, done: float) -> str:
        self._first = self._first or (time.monotonic(), done)
        seconds, share = time.monotonic() - self._first[0], done - self._first[1]
        self._steps += 1
        timed = share >= _TIMED_SHARE or (seconds >= _TIMED_SECONDS and self._steps > _TIMED_STEPS)
        if self._given or not timed:
            return ""
        self._given = True
        return f"At this pace the training steps will take about {duration((1 - done) * seconds / share)} more."


def duration(seconds: float) -> str:
    size, unit = next((size, unit) for size, unit in _UNITS if seconds >= 2 * size or size == 1)
    return counted(max(1, round(seconds / size)), unit)


@contextmanager
def _bar(title: str, show: bool | None) -> Iterator[Callable[..., None]]:
    """By default it shows only where someone is watching. In a log it is a line for every tenth of the work."""
    # The stream is fixed now, as --no-text sends standard error nowhere while the model runs.
    console = Console(file=sys.stderr, stderr=True, highlight=False, markup=False)
    watched = console.is_terminal or console.is_jupyter
    columns = (
        TextColumn(title.replace("{", "{{").replace("}", "}}"), markup=False),
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}"),
    )
    logged = 0
    with Progress(*columns, console=console, disable=show is False or not watched, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)

        def update(done: float, figures: str, remark: str = "") -> None:
            nonlocal logged
            if remark and (watched if show is None else show):
                console.print(remark)
            bar.update(task, completed=done, description=figures)
            if show and not watched and int(done * 10) > logged:
                logged = int(done * 10)
                console.print(f"{title} {done:.0%} {figures}".rstrip())

        yield update
