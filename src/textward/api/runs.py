"""What attacking and replaying share: choosing rows, describing the model, and keeping the run."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from textward.api.gating import Gates
from textward.auditing.folder import RunFolder
from textward.auditing.records import Run
from textward.auditing.runner import Work
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.report.pages import audit_page
from textward.report.progress import audit_progress
from textward.text.display import quoted


def classes_to_attack(present: Iterable[str | None], only_class: str | None, target: str | None) -> set[str | None]:
    """Rows of the target class are there already."""
    if only_class is not None and only_class == target:
        raise InputError(f"--only-class and --target both name {quoted(target)}. The target is the class to pass for.")
    if not (chosen := {label for label in present if label != target and only_class in (None, label)}):
        raise InputError(f"The data has no row of {aim_phrase(only_class, target)}.")
    return chosen


def aim_phrase(only_class: str | None, target: str | None) -> str:
    return f"the class {quoted(only_class)}" if only_class is not None else f"a class other than {quoted(target)}"


def all_seen(classifier: Classifier, rows: int, of: str) -> InputError:
    seen = "The model was trained, or its guard fitted, on" if classifier.guard else "The model was trained on"
    return InputError(f"{seen} all {rows:,} rows of {of}, so an audit would flatter it. Audit it on other rows.")


def refuse_without_text(run: Run, job: str) -> None:
    if run.settings.no_text:
        name = f"The run {quoted(run.folder, 300)}" if run.folder else "This run"
        raise InputError(f"{name} was made with --no-text, so it holds no texts to {job}. Audit without --no-text.")


def model_settings(classifier: Classifier) -> dict[str, Any]:
    return {
        "model": classifier.name,
        "model_fingerprint": classifier.fingerprint(),
        "classes": list(classifier.classes),
        "thresholds": classifier.rule.thresholds,
        "max_length": classifier.max_length,
        "guard": classifier.guard,
    }


def carried_out(work: Work, path: Path | None, progress: bool | None, gates: Gates) -> Run:
    gates.check(work)
    held = RunFolder(path).writing() if path else nullcontext()
    with held as folder, audit_progress(len(work), progress) as advance:
        run = work.run(folder, advance)
        try:
            run = gates.judged(run)
        except InputError:  # a run that turns out not to match its baseline still gets its page
            _keep(run, folder)
            raise
        _keep(run, folder)
    gates.write_junit(run)
    return run


def _keep(run: Run, folder: RunFolder | None) -> None:
    if folder:
        folder.finish(run.summary, audit_page(run))
