"""`audit`'s gates: checked before the work, and judged on the finished run."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

from textward.api.comparing import RunOrFolder, load_run
from textward.api.page_files import write_page
from textward.api.result_files import file_destination
from textward.auditing.comparison import incomparable
from textward.auditing.folder import INFO, RECORDS, REPORT
from textward.auditing.gates import DOUBTS, accuracy_gate, fall_gate
from textward.auditing.records import Run
from textward.auditing.runner import Work
from textward.errors import InputError
from textward.options import several, split_names
from textward.report.junit import is_junit, junit_xml
from textward.storage import LOCK
from textward.text.display import listed, quoted


@dataclass(frozen=True)
class Gates:
    """None of this is among a run's settings, so a finished run can be judged again by other gates."""

    min_accuracy: float | None
    baseline: Run | None
    max_fall: float | None
    accept: list[str]
    junit: Path | None

    @classmethod
    def read(
        cls,
        min_accuracy: float | None,
        baseline: RunOrFolder | None,
        max_fall: float | None,
        accept: str | Iterable[str],
        junit: str | os.PathLike[str] | None,
        out: Path | None,
    ) -> Gates:
        least, most = _share("--min-accuracy", min_accuracy, "0.6"), _share("--max-fall", max_fall, "0.05")
        if (baseline is None) != (most is None):
            raise InputError("--baseline RUN and --max-fall SHARE go together. Give both, as in --max-fall 0.05.")
        codes = [code for given in several(accept) for code in split_names(given)]
        if unknown := [code for code in codes if code not in DOUBTS]:
            raise InputError(f"--accept names {listed(unknown)}. Choose from {listed(DOUBTS)}.")
        if codes and least is None and most is None:
            raise InputError("--accept acts on a gate. Give --min-accuracy, or --baseline with --max-fall.")
        earlier = baseline if baseline is None or isinstance(baseline, Run) else load_run(baseline)
        if earlier and earlier.folder and out and earlier.folder.resolve() == out.resolve():
            raise InputError("--out names the baseline, which would be compared with itself. Choose another folder.")
        file = None if junit is None else _junit_destination(junit)
        if file and out and _is_the_runs_own(file.resolve(), out.resolve()):
            raise InputError(f"--junit names {quoted(file, 300)}, which the run itself needs. Choose another file.")
        return cls(least, earlier, most, codes, file)

    def check(self, work: Work) -> None:
        if self.baseline and (cause := incomparable(self.baseline, work.settings, work.row_numbers())):
            name = quoted(self.baseline.folder or "that was given", 300)
            raise InputError(f"The baseline {name} and this audit are not comparable: {cause}.")

    def judged(self, run: Run) -> Run:
        gates = [] if self.min_accuracy is None else [accuracy_gate(run, self.min_accuracy, self.accept)]
        if self.baseline and self.max_fall is not None:
            gates.append(fall_gate(run, self.baseline, self.max_fall, self.accept))
        passed = all(gate.verdict == "passed" for gate in gates) if gates else None
        return replace(run, summary=run.summary.model_copy(update={"gates": gates, "passed": passed}))

    def write_junit(self, run: Run) -> None:
        if self.junit:
            write_page(_junit_destination(self.junit), junit_xml(run))


def _junit_destination(path: str | os.PathLike[str]) -> Path:
    if "\0" in str(path):
        raise InputError(f"--junit names {quoted(path, 300)}, but no file's name can hold a NUL character.")
    return file_destination(path, "--junit", "a JUnit file from textward", is_junit)


def _is_the_runs_own(file: Path, out: Path) -> bool:
    return out.is_relative_to(file) or any(file.is_relative_to(out / name) for name in (INFO, RECORDS, REPORT, LOCK))


def _share(flag: str, value: object, example: str) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{flag} is a share from 0 to 1, such as {example}, not {quoted(value)}.")
    return float(value)
