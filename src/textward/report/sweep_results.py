"""What a sweep finds, and how its rows are made from audits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from textward.auditing.comparison import compare_runs
from textward.auditing.records import Difference, Figures, Frozen, Interval, Notice, Run
from textward.auditing.statistics import record_weights, wilson_interval


class SweepRow(Frozen):
    """One value of one setting."""

    setting: str
    value: Any
    folder: str
    """Inside the sweep's. It holds `model` and `audit`."""
    failure: str | None = None
    """Why there is no model worth auditing. The row then has no figures."""
    figures: Figures | None = None
    clean_interval: Interval | None = None
    difference: Difference | None = None
    """Of the accuracy under attack, paired, from the value of this setting that has the highest; None for that one."""
    clean_difference: Difference | None = None
    warnings: tuple[Notice, ...] = ()

    @property
    def within_noise(self) -> bool:
        """Whether these examples cannot tell it from the highest."""
        return self.difference is not None and self.difference.interval[1] >= 0


class Sweep(Frozen):
    model: str
    method: str
    data: str
    """Where the validation rows are from."""
    settings: dict[str, Any]
    """Those that were set for every value."""
    seed: int
    attacks: list[str]
    limits: str
    left_out: int
    """Validation rows that the model had been trained on before the sweep."""
    unrecorded: bool
    """Whether it was trained before, and keeps no record of those rows."""
    rows: list[SweepRow]

    def by_setting(self) -> dict[str, list[SweepRow]]:
        return {row.setting: [each for each in self.rows if each.setting == row.setting] for row in self.rows}


class Outcome(NamedTuple):
    folder: str
    result: Run | str
    """An audit, or why training failed."""
    warnings: Sequence[str] = ()
    """From training."""


def sweep_rows(setting: str, outcomes: Sequence[tuple[Any, Outcome]]) -> list[SweepRow]:
    runs = [outcome.result for _, outcome in outcomes if isinstance(outcome.result, Run)]
    highest = max(runs, key=lambda run: run.summary.accuracy_under_attack or 0, default=None)
    rows = []
    for value, (folder, run, warnings) in outcomes:
        if isinstance(run, str):
            rows.append(SweepRow(setting=setting, value=value, folder=folder, failure=run))
            continue
        paired = compare_runs([highest, run]).runs[1] if highest and run is not highest else None
        clean, weights = run.summary.clean_accuracy, record_weights(run.records, run.population)
        rows.append(
            SweepRow(
                setting=setting,
                value=value,
                folder=folder,
                figures=Figures.model_validate(run.summary.model_dump()),
                clean_interval=None if clean is None else wilson_interval(clean, weights),
                difference=paired.difference if paired else None,
                clean_difference=paired.clean_difference if paired else None,
                warnings=(*(Notice(code="training", message=each) for each in warnings), *run.summary.warnings),
            )
        )
    return rows
