"""From a run, or from a file of adversarial texts, to rows that can be replayed on another model."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from textward.auditing.records import Outcome, ReplaySource, Run
from textward.auditing.replay import Replayed
from textward.data.attempts import Attempt, AttemptFile
from textward.data.classes import match_classes
from textward.data.dataset import Dataset, Example, label_key
from textward.data.labels import LabelMap, label_renames
from textward.errors import InputError
from textward.text.display import joined, quoted
from textward.text.edits import Edit, Fields


class Script(NamedTuple):
    """All that a source gives, in the classes of the model that it is replayed on."""

    source: ReplaySource
    rows: list[Replayed]
    class_rows: dict[str, int]
    weighted: bool = False


def from_run(run: Run, data: Dataset, *, renamed: bool) -> tuple[Script, dict[str, str]]:
    """Also gives each of the run's classes its name in `data`. `renamed` says that the user has mapped labels."""
    name = str(run.folder) if run.folder else f"a run on {run.settings.model}"
    if run.settings.replay:
        raise InputError(f"{quoted(name, 300)} is itself a replay. Replay {quoted(run.settings.replay.name, 300)}.")
    names = _class_names(run, data, name)
    swapped = any(label_key(old) != label_key(new) for old, new in names.items())
    if swapped and not renamed and set(map(label_key, names)) == set(map(label_key, names.values())):
        raise InputError(
            f"The data gives the texts of {quoted(name, 300)} other labels than they had in that run. "
            "Give the data and the --label-map that the run had."
        )
    rows = [
        Replayed(
            Example(record.row, record.text, record.text_pair, names[record.label]),
            record.adversarial_fields or None,
            record.outcome,
            record.attack,
            record.stage,
            [Edit(int(edit.field == "text_pair"), edit.start, edit.end, edit.new) for edit in record.edits],
        )
        for record in run.records
    ]
    fingerprint = _fingerprint(rows, list(run.population.class_rows.values()))
    source = ReplaySource(kind="run", name=name, fingerprint=fingerprint, model=run.settings.model)
    class_rows = {names.get(label, label): count for label, count in run.population.class_rows.items()}
    if data.fingerprint() == run.settings.data_fingerprint:  # then classes with no sampled row are known too
        names = dict(zip(run.settings.labels, dict.fromkeys(str(row.label) for row in data), strict=False)) | names
    return Script(source, rows, class_rows, run.population.weighted), names


def _class_names(run: Run, data: Dataset, name: str) -> dict[str, str]:
    """Models may name their classes differently, so a class is known by the label that the data gives its texts."""
    labels: defaultdict[Fields, set[str]] = defaultdict(set)
    for example in data:
        labels[example.fields].add(str(example.label))
    if missing := [record for record in run.records if record.fields not in labels]:
        raise InputError(
            f"{len(missing):,} of the {len(run.records):,} texts of {quoted(name, 300)} are not in the data, such as "
            f"{quoted(missing[0].text)}. Give the data that the run was made on ({quoted(run.settings.data)}), "
            "with the same columns."
        )
    possible: dict[str, set[str]] = {}
    for record in run.records:
        possible[record.label] = possible.get(record.label, labels[record.fields]) & labels[record.fields]
        if not possible[record.label]:
            raise InputError(
                f"The data labels the texts of {quoted(name, 300)} differently: {quoted(record.text)} and others of "
                f"its class {quoted(record.label)} no longer share a label."
            )
    names = {old: old if old in new else min(new) for old, new in possible.items()}
    if len(set(names.values())) < len(names):
        raise InputError(f"The data gives one label to texts that had different classes in {quoted(name, 300)}.")
    return names


def from_attempts(file: AttemptFile, classes: Sequence[str], label_map: LabelMap | None) -> Script:
    renames = label_renames(label_map or {})

    def in_classes(labels: Iterable[str]) -> dict[str, str]:
        renamed = {label: renames.get(label_key(label), label) for label in labels}
        names = match_classes(renamed.values(), classes)
        return {label: names[new] for label, new in renamed.items()}

    try:
        names = in_classes(attempt.label for attempt in file.attempts)
    except InputError as error:
        raise InputError(f"Cannot replay {quoted(file.name, 300)}. {error}") from None
    answers = {}
    with suppress(InputError):  # the victim may have had classes of its own
        answers = in_classes(attempt.answer for attempt in file.attempts if attempt.answer)
    first_rows: dict[Fields, int] = {}
    rows, marked_failures = [], False
    for row, attempt in enumerate(file.attempts):
        fields, label = attempt.original or attempt.perturbed or (), names[attempt.label]
        answer = attempt.answer and answers.get(attempt.answer, names.get(attempt.answer, attempt.answer))
        marked = _marked_outcome(attempt, answer, label)
        marked_failures |= marked in ("survived", "error") or attempt.verdict == "misclassified"
        rows.append(
            Replayed(
                Example(row, fields[0], fields[1] if len(fields) > 1 else None, label),
                None if attempt.perturbed == attempt.original else attempt.perturbed,
                marked or ("survived" if attempt.perturbed == attempt.original else "fooled"),
                attempt.attack,
                has_original=attempt.original is not None,
                original_row=first_rows.setdefault(fields, row),
            )
        )
    source = ReplaySource(
        kind="file",
        name=file.name,
        fingerprint=_fingerprint(rows),
        model=joined(file.victims, most=3) or None,
        successes_only=not marked_failures,
    )
    return Script(source, rows, dict(Counter(str(row.example.label) for row in rows)))


def _marked_outcome(attempt: Attempt, answer: str | None, label: str) -> Outcome | None:
    """What the file says became of its victim. A wrong answer on an unedited text is no success."""
    outcome = attempt.verdict
    if outcome is None and (answer or not attempt.perturbed):
        outcome = "fooled" if attempt.perturbed and answer != label else "survived"
    return "misclassified" if outcome == "fooled" and attempt.perturbed == attempt.original else outcome


def _fingerprint(rows: Sequence[Replayed], class_rows: Sequence[int] = ()) -> str:
    """Names of files and of classes don't change it."""
    digest = hashlib.sha256(json.dumps(sorted(class_rows)).encode())
    numbers: dict[str | None, int] = {}
    for row in rows:
        label = numbers.setdefault(row.example.label, len(numbers))
        facts = [row.example[:3], label, row.adversarial, row.source_outcome, row.attack, row.has_original]
        digest.update(json.dumps(facts).encode())
    return digest.hexdigest()
