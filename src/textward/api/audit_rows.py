"""Which rows of the data an audit attacks, and what its run may say of them."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from textward.api.runs import aim_phrase, all_seen, classes_to_attack
from textward.auditing.checks import UNLABELLED
from textward.auditing.records import Notice, Population
from textward.data.dataset import Dataset, Example
from textward.data.sampling import Sample, draw_sample
from textward.errors import InputError
from textward.models.classifier import Classifier

_ASKED_AT_ONCE = 256
_KEYING_ROWS = 1000


class AuditRows(NamedTuple):
    examples: list[Example]
    asked_for: int
    """The size of the sample, had no row been left out."""
    population: Population
    notices: Sequence[Notice] = ()


def labelled_rows(
    data: Dataset,
    classifier: Classifier,
    size: int | None,
    seed: int,
    only_class: str | None,
    target: str | None,
    by_class: bool,
) -> AuditRows:
    rows = data.only(classes_to_attack(data.label_counts(), only_class, target))
    size = min(size or len(rows), len(rows))
    sample = _unseen(rows, classifier, size, seed, by_class)
    class_rows = {str(label): count for label, count in sample.label_rows.items()}
    left_out = len(rows) - sample.label_rows.total()
    population = Population(class_rows=class_rows, left_out=left_out, weighted=sample.weighted)
    return AuditRows(sample.examples, size, population)


def unlabelled_rows(
    data: Dataset, classifier: Classifier, size: int | None, seed: int, only_class: str | None, target: str | None
) -> AuditRows:
    """A plain sample, since classes are not known. Each trial takes the model's answer as its label."""
    size, aimed = min(size or len(data), len(data)), only_class is not None or target is not None
    sample = _unseen(data, classifier, len(data) if aimed else size, seed, by_class=False)
    population = Population(class_rows={}, left_out=len(data) - sample.label_rows.total(), weighted=False)
    if not aimed:
        return AuditRows(sample.examples, size, population, [UNLABELLED])
    wanted = classes_to_attack(classifier.classes, only_class, target)
    found, failures = _answered_as(wanted, sample.examples, classifier, size)
    if not found:
        which = aim_phrase(only_class, target)
        failed = f" It failed on {failures:,} of them." if failures else ""
        raise InputError(f"The data has no labels, and the model gives no row {which}.{failed}")
    message = f"The model failed on {failures:,} rows while their classes were sought, and they were passed over."
    return AuditRows(found, size, population, [UNLABELLED, *[Notice(code="skipped_rows", message=message)][:failures]])


def edited_field(edit: str, data: Dataset) -> str:
    """Without pairs, "text" and "both" are the same audit."""
    if edit == "both" or any(example.text_pair is not None for example in data):
        return edit
    if edit == "pair":
        raise InputError("--edit pair needs pairs, and the data has none. Name the second text with --pair-column.")
    return "both"


def row_ids(data: Dataset, examples: Sequence[Example], no_text: bool) -> dict[int, str]:
    ids = {example.row: data.ids[example.row] for example in examples} if data.ids else {}
    if no_text and ids and all(ids[each.row] in map(str.strip, each.fields) for each in examples):
        raise InputError("The ids are the texts themselves, which --no-text must not keep. Name another --id-column.")
    return ids


def hidden_phrases(phrases: Sequence[str], data: Dataset) -> list[str]:
    """Protected phrases are often names or numbers. The hash takes in some of the data, so they can't be guessed."""
    digest = hashlib.sha256(json.dumps([phrases, [each.fields for each in data[:_KEYING_ROWS]]]).encode())
    return [f"withheld ({digest.hexdigest()[:16]})"]


def _answered_as(
    wanted: set[str | None], rows: Sequence[Example], classifier: Classifier, size: int
) -> tuple[list[Example], int]:
    """The first rows that the model gives one of those classes, labelled so, and the failures on the way."""
    found: list[Example] = []
    failures = 0
    for start in range(0, len(rows), _ASKED_AT_ONCE):
        batch = rows[start : start + _ASKED_AT_ONCE]
        scores = classifier.score([example.fields for example in batch])
        failures += len(scores.errors)
        for at, decision in enumerate(classifier.rule.decide(scores)):
            if at not in scores.errors and classifier.classes[decision] in wanted:
                found.append(batch[at]._replace(label=classifier.classes[decision]))
        if len(found) >= size:
            break
    return found[:size], failures


def _unseen(rows: Sequence[Example], classifier: Classifier, size: int, seed: int, by_class: bool) -> Sample:
    sample = draw_sample(rows, size, seed, by_class=by_class, leave_out=classifier.seen.trained)
    if not sample.examples:
        raise all_seen(classifier, len(rows), "this data")
    return sample
