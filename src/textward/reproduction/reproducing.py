"""`reproduce`: run the jobs that tables ask for, and fill the tables."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from textward.auditing.folder import REPORT
from textward.errors import InputError
from textward.options import several, split_names, whole_number
from textward.report.progress import duration
from textward.report.reproduced import Reproduction
from textward.report.reproduced_page import tables_page
from textward.report.reproduced_text import as_csv, as_latex, as_markdown
from textward.report.wording import counted
from textward.reproduction.cells import chosen_cells, filled, planned_cells
from textward.reproduction.estimate import estimated_seconds
from textward.reproduction.job_list import JobList
from textward.reproduction.jobs import Job
from textward.reproduction.results import RESULTS, Result, read_results, write_results
from textward.reproduction.schedule import carried_out, pending
from textward.reproduction.workers import hired
from textward.reproduction.workshop import Workshop
from textward.storage import LOCK, folder_path, held_alone, refuse_unwritable, replace_file
from textward.text.display import listed, printable, quoted

OUT = "runs/reproduction"

_log = logging.getLogger("textward")
_File = str | os.PathLike[str]


def reproduce(
    tables: _File | Sequence[_File],
    *,
    data: _File | None = None,
    profile: str = "cpu",
    out: _File = OUT,
    seeds: int | str | Iterable[int] = 0,
    only: Mapping[str, Any] | str | Iterable[str] = (),
    estimate: bool = False,
    no_run: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    device: str | None = None,
) -> Reproduction:
    """Rebuild tables, named as in `available("tables")` or given as a job list, and keep all that it takes in `out`.

    Repeating the call resumes it, and other tables reuse its models. `estimate` stops once the time is estimated, and
    `no_run` fills the tables from the results that `out` has. The options are those of `textward reproduce`.
    """
    job_list = JobList.read(several(tables), profile)
    numbers = [whole_number("--seeds", seed, least=0) for seed in split_names(",".join(several(seeds))) or [0]]
    workers = None if workers is None else whole_number("--workers", workers, least=1)
    planned = [planned_cells(job_list, table, list(dict.fromkeys(numbers))) for table in job_list.tables]
    chosen = chosen_cells([cell for cells in planned for cell in cells], _choices(only))
    folder = folder_path(out)
    if no_run and not (folder / RESULTS).is_file():
        raise InputError(f"{quoted(folder, 300)} has no {RESULTS} to fill the tables from. Name its folder with --out.")
    if not estimate:
        _check_destination(folder)

    def tabled(results: Mapping[str, Result], seconds: float | None = None) -> Reproduction:
        found = [filled(table, cells, results) for table, cells in zip(job_list.tables, planned, strict=True)]
        return Reproduction(profile=profile, tables=found, estimated_seconds=seconds)

    if no_run:
        return _written(folder, tabled(read_results(folder)))
    workshop = Workshop(folder, None if data is None else folder_path(data), device)
    wanted = [job for cell in chosen for job in cell.jobs()]
    results = read_results(folder)
    workshop.inputs.refuse_changed(wanted, results, folder)
    todo = pending(wanted, results, workshop)
    measured = "auto" if ray else device  # this machine may lack the cluster's GPU
    seconds = estimated_seconds(todo, workshop.data_sets, measured, workers or 1) if todo else 0.0
    _log.info(f"{counted(len(todo), 'job')} to do" + f", in very roughly {duration(seconds)} here" * bool(todo) + ".")
    if estimate:
        return tabled(results, seconds)
    with held_alone(folder, f"Another process is writing to {quoted(folder, 300)}."):
        run_jobs(todo, workshop, workers, ray)
        results = read_results(folder)
        found = _written(folder, tabled(results, seconds))
    if all(results[job.key].failure for job in wanted):
        raise InputError(f"Every job failed. The first: {results[wanted[0].key].failure}")
    return found


def run_jobs(todo: Sequence[Job], workshop: Workshop, workers: int | None, ray: str | None) -> None:
    """Each result is stored as it comes."""
    results = read_results(workshop.out)
    write_results(workshop.out, results)
    if not todo:
        return
    with hired(workshop, workers, ray, len(todo)) as (submit, at_once):
        for number, (job, result) in enumerate(carried_out(todo, submit, at_once), 1):
            results[job.key] = result
            write_results(workshop.out, results)
            ending = f"failed: {result.failure}" if result.failure else f"took {duration(result.seconds)}"
            _log.info(f"{number} of {len(todo)}: {printable(job.title)} {ending}")


def _choices(only: Mapping[str, Any] | str | Iterable[str]) -> dict[str, list[str]]:
    pairs = only.items() if isinstance(only, Mapping) else [each.partition("=")[::2] for each in several(only)]
    found: dict[str, list[str]] = {}
    for key, names in pairs:
        found.setdefault(key.strip(), []).extend(split_names(",".join(several(names))))
    return found


def _check_destination(folder: Path) -> None:
    refuse_unwritable(folder)
    foreign = {path.name for path in folder.glob("*")} - {LOCK, f".{RESULTS}.draft"}
    if foreign and RESULTS not in foreign:
        raise InputError(f"The folder {quoted(folder, 300)} holds {listed(sorted(foreign))}. Choose another --out.")


def _written(folder: Path, found: Reproduction) -> Reproduction:
    forms = {REPORT: tables_page, "tables.csv": as_csv, "tables.tex": as_latex, "tables.md": as_markdown}
    for name, form in forms.items():
        replace_file(folder / name, form(found))
    return found
