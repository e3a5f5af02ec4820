"""`review`: a run's successes for people to read or to label, and their verdicts back."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from textward.api.comparing import RunOrFolder, load_run
from textward.api.page_files import write_page
from textward.api.result_files import file_destination
from textward.api.runs import refuse_without_text
from textward.auditing.records import Notice, Run
from textward.auditing.review import Rescoring, blind_sample, items_by_code, rescore, successes
from textward.data.dataset import label_key
from textward.data.labels import LabelMap
from textward.data.reading import read
from textward.errors import InputError
from textward.options import whole_number
from textward.report.reviews import Sheet
from textward.report.sheets import ITEM, UNSURE, VERDICT, blind_sheet, successes_sheet
from textward.text.display import listed, quoted

File = str | os.PathLike[str]

_JUDGED = 50


def review(
    run: RunOrFolder,
    *,
    out: File | None = None,
    blind: bool = False,
    examples: int | None = None,
    seed: int = 0,
    verdicts: File | Iterable[File] | None = None,
    label_map: LabelMap | None = None,
) -> Sheet | Rescoring:
    """Write a run's successes as CSV, by default to `successes.csv` in its folder.

    With `blind`, write `examples` of them (50 by default) among as many originals, for people to label. With
    `verdicts`, one or several such sheets filled in, rescore the run; `out` then names a JSON file for the result.
    The run's own files never change.
    """
    files = [verdicts] if isinstance(verdicts, str | os.PathLike) else list(verdicts or ())
    if blind and files:
        raise InputError("--blind writes a sheet and --verdicts reads one back. Give one of them.")
    if examples is not None and not blind:
        raise InputError("--examples is the size of a blind sample. Add --blind.")
    if label_map and not files:
        raise InputError("--label-map renames people's verdicts. Give them with --verdicts FILE.")
    run = run if isinstance(run, Run) else load_run(run)
    refuse_without_text(run, "review")
    if run.settings.unlabelled and (blind or files):
        raise InputError("This run had no labels to hold people's verdicts against. Audit labelled data for that.")
    if files:
        return _rescored(run, files, label_map, out)
    if not blind:
        fooled = successes(run)
        file = _written(successes_sheet(fooled), run, out, "successes.csv")
        return Sheet(file=file, blind=False, successes=len(fooled), originals=0)
    size = _JUDGED if examples is None else whole_number("--examples", examples, least=1)
    items = blind_sample(run, size, whole_number("--seed", seed, least=0))
    edited = sum(item.edited for item in items)
    file = _written(blind_sheet(items, run.settings.classes), run, out, "blind.csv")
    return Sheet(file=file, blind=True, successes=edited, originals=len(items) - edited)


def _written(sheet: str, run: Run, out: File | None, name: str) -> Path:
    """Any other content may be someone's verdicts or notes."""
    if out is None:
        if run.folder is None:
            raise InputError("This run has no folder. Name a CSV file with out=.")
        out = run.folder / name
    if Path(out).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError("The sheet is written as CSV, which any spreadsheet opens. Let --out end in .csv.")
    path = file_destination(out, "--out", "this very sheet", lambda file: _text(file, len(sheet) + 1) == sheet)
    write_page(path, sheet)
    return path


def _text(file: Path, most: int) -> str:
    with file.open(encoding="utf-8", errors="replace") as opened:
        return opened.read(most)


def _rescored(run: Run, files: Sequence[File], label_map: LabelMap | None, out: File | None) -> Rescoring:
    items = items_by_code(run)
    answers: dict[str, str | None] = {UNSURE: None, "?": None}
    answers |= {label_key(name): name for name in run.settings.classes}
    said: defaultdict[str, list[str | None]] = defaultdict(list)
    asked = set()
    for file in files:
        rows = read(file, text_column=ITEM, label_column=VERDICT, label_map=label_map, labelled=False)
        for row in rows:
            code, verdict = row.text.strip().lower(), label_key((row.label or "").lstrip("'"))
            if not code and not verdict:
                continue
            if code not in items:
                raise InputError(
                    f"{quoted(file, 300)} has the item {quoted(code)}, which is not of this run. Give the run that "
                    f"the sheet was drawn from, and leave the column '{ITEM}' as it was."
                )
            if verdict and verdict not in answers:
                raise InputError(
                    f"The verdict {quoted(row.label)} on item {quoted(code)} of {quoted(file, 300)} is none of "
                    f"{listed([*run.settings.classes, UNSURE])}. Correct it, or use --label-map THEIRS=CLASS,..."
                )
            asked.add(code)
            if verdict:
                said[code].append(answers[verdict])
    message = (
        f"{len(asked) - len(said):,} of the {len(asked):,} texts have no verdict and were left out. If people skipped "
        f"the hard ones, that biases the figures: have them write '{UNSURE}' there."
    )
    result = rescore(run, said, [Notice(code="blank_verdicts", message=message)] if len(said) < len(asked) else [])
    if out is not None:
        path = file_destination(out, "--out", "an earlier rescoring", lambda file: _is_rescoring(_text(file, 100_000)))
        write_page(path, result.model_dump_json(indent=2) + "\n")
    return result


def _is_rescoring(text: str) -> bool:
    try:
        return bool(Rescoring.model_validate_json(text))
    except ValueError:
        return False
