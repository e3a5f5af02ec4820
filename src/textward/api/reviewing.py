"""`review`: a run's successes for people to read or to label, and their verdicts back."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from textward.api.comparing import RunOrFolder, load_run
from textward.api.page_files import write_page
from textward.api.result_files import file_destination
from textward.api.runs import refuse_without_text
from textward.auditing.records import Notice, Run
from textward.auditing.review import Rescoring, blind_sample, item_key, items_by_code, missing_rows, rescore, successes
from textward.data.dataset import label_key
from textward.data.labels import LabelMap, label_renames
from textward.data.reading import read
from textward.errors import InputError
from textward.options import whole_number
from textward.report.reviews import Sheet
from textward.report.sheets import ITEM, UNSURE, VERDICT, blind_sheet, successes_sheet
from textward.storage import folder_path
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
    files = [] if verdicts is None else _verdict_files(verdicts)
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


def _verdict_files(verdicts: File | Iterable[File]) -> list[File]:
    files = list(verdicts) if isinstance(verdicts, Iterable) and not isinstance(verdicts, str) else [verdicts]
    paths = Counter(os.path.realpath(folder_path(file)) for file in files)
    if not paths:
        raise InputError("--verdicts names no file. Give a sheet that people have filled in.")
    if twice := [path for path, count in paths.items() if count > 1]:
        raise InputError(f"--verdicts names {quoted(twice[0], 300)} twice, so that person would count double.")
    return files


def _written(sheet: str, run: Run, out: File | None, name: str) -> Path:
    """Any other content may be someone's verdicts or notes."""
    if out is None:
        if run.folder is None:
            raise InputError("This run has no folder. Name a CSV file with out=.")
        out = run.folder / name
    if folder_path(out).suffix.lower() in (".xlsx", ".xls", ".ods"):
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
    renames = label_renames(label_map or {})  # not left to `read`, as only some people may have words of their own
    said: defaultdict[str, list[str | None]] = defaultdict(list)
    asked: set[str] = set()
    for file in files:
        for row in read(file, text_column=ITEM, label_column=VERDICT, labelled=False):
            code, written = row.text.strip().lower(), (row.label or "").lstrip("'")
            verdict = label_key(renames.get(label_key(written), written))
            if not code and not verdict:
                continue
            if item_key(code) not in items:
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
                said[item_key(code)].append(answers[verdict])
    result = rescore(run, said, list(_gaps(asked, len(said))))
    if out is not None:
        path = file_destination(out, "--out", "an earlier rescoring", lambda file: _is_rescoring(_text(file, 100_000)))
        write_page(path, result.model_dump_json(indent=2) + "\n")
    return result


def _gaps(codes: set[str], judged: int) -> Iterator[Notice]:
    bias = f"If people skipped the hard ones, that biases the figures: have them write '{UNSURE}' there."
    if judged < (asked := len(set(map(item_key, codes)))):
        message = f"{asked - judged:,} of the {asked:,} texts have no verdict and were left out. {bias}"
        yield Notice(code="blank_verdicts", message=message)
    if missing := missing_rows(codes):
        message = f"{missing:,} of the {missing + len(codes):,} rows handed out are in none of these files. {bias}"
        yield Notice(code="missing_rows", message=message)


def _is_rescoring(text: str) -> bool:
    try:
        return bool(Rescoring.model_validate_json(text))
    except ValueError:
        return False
