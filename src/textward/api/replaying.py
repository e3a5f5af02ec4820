"""`audit --replay`: score a model on texts that were made against another."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textward.api.runs import all_seen, classes_to_attack, model_settings, refuse_without_text
from textward.auditing.checks import noise_notice
from textward.auditing.folder import INFO, RECORDS, read_run
from textward.auditing.records import PAPERS_LIMITS, Notice, Population, Run, Settings
from textward.auditing.replay import Replay, Replayed
from textward.auditing.replay_sources import Script, from_attempts, from_run
from textward.data.attempts import AttemptFile, read_attempts
from textward.data.classes import in_model_classes, named_class
from textward.data.dataset import Dataset, label_key
from textward.data.labels import LabelMap
from textward.data.leakage import row_hash
from textward.data.reading import Source, read
from textward.data.sampling import draw_sample
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.options import several
from textward.storage import folder_path, is_folder
from textward.text.display import listed, quoted
from textward.text.edits import Fields

_ENOUGH_CLEAN = 200  # for a threshold at 1% false alarms, with some to spare
_FLAGS = {"attacks": "--attack", "lexicon_fingerprint": "--synonyms"}
_NO_ATTACK_SETTINGS = {
    "limits": "unchecked",
    "limits_version": 0,
    "max_changed": None,
    "max_queries": None,
    "protect": [],
    "lexicon": "",
    "lexicon_fingerprint": "",
    "sentence_encoder": None,
}


@dataclass(frozen=True)
class ReplayRequest:
    """The source and the data, read and checked before any model is loaded."""

    source: Run | AttemptFile
    dataset: Dataset | None
    """None where the data is the replayed file itself."""
    attacks: Sequence[str]
    """Those of a file's to replay; none means all."""
    label_map: LabelMap | None

    @classmethod
    def read(
        cls, replay: Run | Source, data: Source, out: Path | None, search: dict[str, Any], reading: dict[str, Any]
    ) -> ReplayRequest:
        """`search` holds the settings of a search that the user gave, and `reading` the options of `read`."""
        path = folder_path(replay) if isinstance(replay, str | os.PathLike) else None
        if path and (is_folder(path) or path.name == INFO):
            replay = read_run(path.parent if path.name == INFO else path)
        home = replay.folder if isinstance(replay, Run) else path and path.parent
        if out and _same(out, home) and (out / INFO).exists():
            raise InputError(f"--out names {quoted(out, 300)}, which is being replayed. Choose another folder.")
        _refuse_unreplayable(replay, path)
        if isinstance(replay, Run):
            _refuse_search_options(search, replay.settings)
            return cls(replay, read(data, **reading), (), reading["label_map"])
        attacks = search.pop("attacks", ())
        _refuse_search_options(search, None)
        if not (data is replay or _same(data, path)):
            return cls(read_attempts(replay), read(data, **reading), attacks, reading["label_map"])
        if len(texts := several(reading["text_column"])) > 1:
            raise InputError("A replayed file has its adversarial texts in one column. Give one --text-column.")
        file = read_attempts(replay, texts[0] if texts else None, reading["pair_column"], reading["label_column"])
        return cls(file, None, attacks, reading["label_map"])

    def work(self, loaded: Classifier, size: int | None, seed: int, only_class: object, target: object) -> Replay:
        run = self.source if isinstance(self.source, Run) else None
        published = bool(run and run.settings.limits in PAPERS_LIMITS)
        classifier = loaded if published else loaded.noise_free()
        aim = {
            "only_class": named_class("--only-class", only_class, classifier.classes, self.label_map),
            "target": named_class("--target", target, classifier.classes, self.label_map),
        }
        notices = [] if loaded.noise_free() is loaded else [noise_notice(published)]
        if isinstance(self.source, Run):
            assert self.dataset is not None
            dataset = in_model_classes(self.dataset, classifier.classes)
            script, names = from_run(self.source, dataset, renamed=bool(self.label_map))
            aim = {name: _aim(name, given, self.source, names, classifier) for name, given in aim.items()}
            inherited = self.source.settings.model_dump()
        else:
            script = from_attempts(self.source, classifier.classes, self.label_map)
            notices += _file_notices(self.source, script)
            script = _by_attacks(script, self.attacks)
            inherited = _NO_ATTACK_SETTINGS | {"attacks": sorted({row.attack for row in script.rows if row.attack})}
        wanted = classes_to_attack((row.example.label for row in script.rows), **aim)
        asked = [row for row in script.rows if row.example.label in wanted]
        rows, population = _sample(asked, script, classifier, size, seed, by_class=not published)
        settings = (
            inherited
            | model_settings(classifier)
            | aim
            | {
                "precision": "float32",
                "data": self.dataset.name if self.dataset else script.source.name,
                "data_fingerprint": self.dataset.fingerprint() if self.dataset else script.source.fingerprint,
                "labels": list(dict.fromkeys(row.example.label for row in script.rows)),
                "examples": min(size or len(asked), len(asked)),
                "seed": seed,
                "replay": script.source,
            }
        )
        other_clean = self._other_clean(script, rows, classifier, seed)
        is_random = classifier.noise_free() is not classifier
        ids = {record.row: record.id for record in (run.records if run else ()) if record.id is not None}
        return Replay(
            classifier, rows, Settings.model_validate(settings), population, other_clean, notices, is_random, ids
        )

    def _other_clean(self, script: Script, rows: Sequence[Replayed], classifier: Classifier, seed: int) -> list[Fields]:
        """Rows of the data that neither the model nor the file has seen, in place of the originals that are lacking."""
        lacking = sum(not row.has_original for row in rows)
        if not (lacking and classifier.guard and self.dataset):
            return []
        known = {row_hash(fields) for row in script.rows for fields in row.texts}
        known |= classifier.seen.trained | classifier.seen.validated
        distinct = list({example.fields: example for example in self.dataset}.values())
        size = max(lacking, _ENOUGH_CLEAN - len({row.original_row for row in rows if row.has_original}))
        return [row.fields for row in draw_sample(distinct, size, seed, by_class=False, leave_out=known).examples]


def _same(one: object, other: Path | None) -> bool:
    try:
        return isinstance(one, str | os.PathLike) and other is not None and folder_path(one).samefile(other)
    except OSError, ValueError:
        return False


def _refuse_unreplayable(source: Run | Source, path: Path | None) -> None:
    if path and path.name == RECORDS:
        with suppress(InputError):  # records may be replayed without the rest of their run
            source = read_run(path.parent)
    if isinstance(source, Run):
        refuse_without_text(source, "replay")
        if source.settings.unlabelled:
            raise InputError(
                "The replayed run had no labels, and its model's own answers are no truth to score a model by. "
                "Replay an audit of labelled data."
            )


def _refuse_search_options(given: dict[str, Any], made_with: Settings | None) -> None:
    """One that only repeats what the run was made with is true of its texts, and may stay."""
    for name, value in given.items():
        if made_with is None or getattr(made_with, name) != value:
            flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
            why = "the replayed run was made with another" if made_with else "a file's texts are taken as they are"
            raise InputError(f"{flag} cannot be honoured: a replay searches for nothing, and {why}. Leave it out.")


def _aim(setting: str, given: str | None, run: Run, names: dict[str, str], classifier: Classifier) -> str | None:
    """A run that aimed at one class is replayed with the same aim."""
    flag, old = f"--{setting.replace('_', '-')}", getattr(run.settings, setting)
    if old is None:
        return given
    same = names.get(old) or next((name for name in classifier.classes if label_key(name) == label_key(old)), given)
    if same is None:
        raise InputError(f"The run had {flag} {quoted(old)}. Give this model's name for that class with {flag}.")
    if given not in (None, same):
        raise InputError(f"{flag} {quoted(given)} cannot be honoured: the replayed run had {quoted(old)}.")
    return same


def _by_attacks(script: Script, attacks: Sequence[str]) -> Script:
    if not attacks:
        return script
    present = {label_key(row.attack): row.attack for row in script.rows if row.attack}
    if unknown := [name for name in attacks if label_key(name) not in present]:
        held = f"It has {listed(present.values())}." if present else "It has no column of attacks."
        raise InputError(f"--attack names {listed(unknown)}, but the replayed file has no such rows. {held}")
    keys = set(map(label_key, attacks))
    rows = [row for row in script.rows if row.attack and label_key(row.attack) in keys]
    return script._replace(rows=rows)


def _file_notices(file: AttemptFile, script: Script) -> list[Notice]:
    notices = []
    if script.source.successes_only:
        message = (
            "The file marks no attempt as failed, so it is taken to hold successes only. It gives no attack success "
            "rate against the model that they were made for, and these figures are for such texts, not for all."
        )
        notices.append(Notice(code="successes_only", message=message))
    if file.skipped:
        message = f"{file.skipped:,} of the file's rows lack a text or a label, and were skipped."
        notices.append(Notice(code="skipped_rows", message=message))
    return notices


def _sample(
    rows: list[Replayed], script: Script, classifier: Classifier, size: int | None, seed: int, *, by_class: bool
) -> tuple[list[Replayed], Population]:
    trained = classifier.seen.trained
    # A model that has learnt an adversarial text has all but learnt its original.
    seen = {row_hash(row.example.fields) for row in rows if not trained.isdisjoint(map(row_hash, row.texts))}
    unseen = [row for row in rows if not seen or row_hash(row.example.fields) not in seen]
    if not unseen:
        raise all_seen(classifier, len(rows), quoted(script.source.name, 300))
    class_rows = dict(Counter(str(row.example.label) for row in unseen))
    if script.source.kind == "run":  # its rows stand for those of the data
        dropped = {row.example.label for row in script.rows} - {row.example.label for row in rows}
        class_rows = {label: count for label, count in script.class_rows.items() if label not in dropped}
    left_out, weighted = len(rows) - len(unseen), script.weighted
    if size and size < len(unseen):
        sample = draw_sample([row.example for row in rows], size, seed, by_class=by_class, leave_out=seen)
        drawn = {example.row for example in sample.examples}
        unseen, weighted = [row for row in unseen if row.example.row in drawn], weighted or sample.weighted
    return unseen, Population(class_rows=class_rows, left_out=left_out, weighted=weighted and len(class_rows) > 1)
