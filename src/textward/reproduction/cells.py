"""Filling tables from results."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from textward.errors import InputError
from textward.report.reproduced import SHARES, Cell, Entry, Figure, FilledTable
from textward.reproduction.cases import Case
from textward.reproduction.job_list import JobList, Place, Table
from textward.reproduction.jobs import Job
from textward.reproduction.planning import Source, Sources, sources
from textward.reproduction.results import Result
from textward.text.display import listed, quoted

Only = Mapping[str, Sequence[str]]

_CHOSEN_BY = ("data", "model", "method", "guard", "attack", "measure")


class PlannedCell(NamedTuple):
    place: Place
    case: Case
    by_seed: list[Sources]

    def jobs(self) -> list[Job]:
        return [source.job for both in self.by_seed for source in both if source]

    def matches(self, only: Only) -> bool:
        return all(_name(self.case, key) in names for key, names in only.items())


def planned_cells(job_list: JobList, table: Table, seeds: Sequence[int]) -> list[PlannedCell]:
    try:
        return [
            PlannedCell(place, job_list.case(place.given), [sources(job_list, place.given, seed) for seed in seeds])
            for place in table.places()
        ]
    except InputError as error:
        raise InputError(f"In the table {table.name}: {error}") from None


def chosen_cells(cells: Sequence[PlannedCell], only: Only) -> list[PlannedCell]:
    for key, names in only.items():
        if key not in _CHOSEN_BY:
            raise InputError(f"--only cannot choose by {quoted(key)}. It takes {listed(_CHOSEN_BY)}.")
        present = dict.fromkeys(_name(cell.case, key) for cell in cells)
        if unknown := [name for name in names if name not in present]:
            raise InputError(f"No cell has the {key} {listed(unknown)}. These tables have {listed(present)}.")
    if not (chosen := [cell for cell in cells if cell.matches(only)]):
        raise InputError("No cell meets every --only at once.")
    return chosen


def filled(table: Table, cells: Iterable[PlannedCell], results: Mapping[str, Result]) -> FilledTable:
    described = table.model_dump(include={"name", "title", "note", "plot"})
    return FilledTable(**described, cells=[_cell(cell, results) for cell in cells])


def _name(case: Case, key: str) -> str:
    return str(getattr(case, key)).lower()


def _cell(planned: PlannedCell, results: Mapping[str, Result]) -> Cell:
    place, case, by_seed = planned
    published = place.published and round(place.published / (100 if case.measure in SHARES else 1), 6)
    found = [results[job.key] for job in planned.jobs() if job.key in results]
    stand_ins = [*case.stand_ins, *(reason for result in found[:1] for reason in _data_stand_ins(case, result))]
    if case.synonyms_stand_in and not case.options.synonyms:
        stand_ins.append(case.synonyms_stand_in)
    return Cell(
        block=place.block,
        row=place.row,
        column=place.column,
        measure=case.measure,
        published=published,
        protocol=_entry([each.protocol for each in by_seed], results),
        audit=_entry([each.audit for each in by_seed], results),
        stand_ins=list(dict.fromkeys(stand_ins)),
    )


def _data_stand_ins(case: Case, result: Result) -> Iterable[str]:
    if case.folder_stand_in and not result.from_hub:
        yield case.folder_stand_in
    if case.protocol and result.available_rows and case.standard_rows:
        used = min(result.available_rows - case.spare_rows, case.train_rows or case.standard_rows)
        if used < 0.75 * case.standard_rows:
            yield f"Models of {case.data} have {used:,} of its {case.standard_rows:,} training rows."


def _entry(by_seed: Sequence[Source | None], results: Mapping[str, Result]) -> Entry | None:
    """A seed that failed fails the cell, since the others alone would flatter the method."""
    wanted = {source.job.key: source.figure for source in by_seed if source}
    if not wanted:
        return None
    found = {key: results[key] for key in wanted if key in results}
    if failure := next((result.failure for result in found.values() if result.failure), None):
        return Entry(status="failed", failure=failure)
    figures = [result.figures[wanted[key]] for key, result in found.items() if wanted[key] in result.figures]
    if not figures:
        return Entry(status="undefined" if found else "not run")
    more: dict[str, Any] = {
        "warnings": sorted({code for result in found.values() for code in result.warnings}),
        "page": next(iter(found.values())).page,
        "source": f"{next(iter(found))} {next(iter(wanted.values()))}",
    }
    return Entry(status="measured", figure=_pooled(figures), by_seed=[each.value for each in figures], **more)


def _pooled(figures: Sequence[Figure]) -> Figure:
    """Seeds share their test texts, so more of them don't narrow the interval. It is widened to hold every seed."""
    values, ends = [each.value for each in figures], [each.interval for each in figures if each.interval]
    interval = None
    if ends:
        interval = min(fmean(end[0] for end in ends), *values), max(fmean(end[1] for end in ends), *values)
    return Figure(value=fmean(values), n=round(fmean(each.n for each in figures)), interval=interval)
