"""`compare` and `load_run`."""

import os

from textward.api.page_files import page_destination, write_page
from textward.auditing.comparison import compare_runs
from textward.auditing.folder import read_run
from textward.auditing.records import Comparison, Run
from textward.report.pages import comparison_page
from textward.storage import folder_path

RunOrFolder = Run | str | os.PathLike[str]


def load_run(folder: str | os.PathLike[str]) -> Run:
    """Read a finished run."""
    return read_run(folder_path(folder))


def compare(*runs: RunOrFolder | list[RunOrFolder], out: str | os.PathLike[str] | None = None) -> Comparison:
    """Compare each run with the first, on the same examples. `out` names an HTML file for the result."""
    given = [each for run in runs for each in (run if isinstance(run, list | tuple) else [run])]
    comparison = compare_runs([run if isinstance(run, Run) else load_run(run) for run in given])
    if out is not None:
        write_page(page_destination("comparison", out), comparison_page(comparison))
    return comparison
