"""Progress bars with the running figures, on standard error."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from textward.auditing.records import Record
from textward.report.wording import percent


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
