"""Scoring a model on texts that were made against another. Nothing is searched for."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from textward.attacks.goal import Goal
from textward.auditing.answers import adversarial_answer, clean_answer
from textward.auditing.differences import edits_between
from textward.auditing.noise import spread
from textward.auditing.records import Engine, Notice, Outcome, Population, Record, Settings, Summary
from textward.auditing.runner import Work
from textward.auditing.scheduler import ROUND_CHARACTERS
from textward.auditing.summary import summarise
from textward.data.dataset import Example
from textward.models.classifier import Classifier
from textward.models.scores import Scores
from textward.text.edits import Edit, Fields

_MOST_IN_A_BATCH = 1024
_ASKED_AGAIN = 8  # texts, to see whether the model is random


class Replayed(NamedTuple):
    """One row of a replay's source."""

    example: Example
    """The original or, without one, the adversarial text. Its label is one of the model's classes."""
    adversarial: Fields | None
    source_outcome: Outcome
    attack: str | None = None
    stage: str | None = None
    edits: Sequence[Edit] | None = None
    """None if the source doesn't give them."""
    has_original: bool = True
    original_row: int | None = None

    @property
    def texts(self) -> list[Fields]:
        return list(dict.fromkeys(filter(None, [self.example.fields, self.adversarial])))


@dataclass
class Replay(Work):
    classifier: Classifier
    rows: Sequence[Replayed]
    settings: Settings
    population: Population
    other_clean: Sequence[Fields] = ()
    """Stand in for missing originals in a detector's false alarms."""
    notices: Sequence[Notice] = ()
    known_random: bool = False
    ids: Mapping[int, str] = field(default_factory=dict)

    def row_numbers(self) -> list[int]:
        return [row.example.row for row in self.rows]

    def _start(self, earlier: Engine | None, done: Container[int]) -> tuple[Engine, Iterator[Record]]:
        return Engine(name="direct"), self._records([row for row in self.rows if row.example.row not in done])

    def _records(self, rows: Sequence[Replayed]) -> Iterator[Record]:
        is_random = False if self.classifier.steady or self.known_random else None
        for batch in _batches(row.texts for row in rows):
            answers = self._answers([fields for row in rows[batch] for fields in row.texts])
            is_random = self._answers_otherwise(answers) if is_random is None else is_random
            yield from (self._record(row, answers, is_random) for row in rows[batch])

    def _answers(self, inputs: Sequence[Fields]) -> dict[Fields, Scores]:
        distinct = list(dict.fromkeys(inputs))
        scores = self.classifier.score(distinct)
        return {fields: scores[at : at + 1] for at, fields in enumerate(distinct)}

    def _answers_otherwise(self, answers: dict[Fields, Scores]) -> bool:
        goal = Goal(self.classifier.rule, 0, True)
        again = self._answers(list(answers)[:_ASKED_AGAIN])
        return any(spread(goal, Scores.joined([answers[fields], scores])) for fields, scores in again.items())

    def _record(self, row: Replayed, answers: dict[Fields, Scores], is_random: bool) -> Record:
        classifier, original = self.classifier, row.example.fields
        found: dict[str, Any] = {"prediction": None}
        if row.has_original:
            found = clean_answer(classifier, original, answers[original])
        if row.adversarial:
            edits = edits_between(original, row.adversarial) if row.edits is None else row.edits
            found |= adversarial_answer(classifier, original, edits, answers[row.adversarial])
        error = next((why for fields in row.texts for why in answers[fields].errors.values()), None)
        outcome = "error" if error is not None else self._outcome(row, found)
        if outcome == "survived" and row.source_outcome == "error":
            outcome, error = "error", "the attack that is replayed had ended in an error"
        last = row.texts[-1]
        checks = {
            "no_original": not row.has_original,
            "random_model": is_random,
            "truncated_texts": any(text[at:].strip() for text, at in zip(last, classifier.visible(last), strict=True)),
        }
        return Record(
            **row.example._asdict(),
            **found,
            outcome=outcome,
            stopped="replayed" if outcome == "survived" else outcome,
            queries=len(row.texts),
            forward_passes=len(row.texts),
            attack=row.attack,
            stage=row.stage,
            error=error,
            notes=[code for code, applies in checks.items() if applies],
            source_outcome=row.source_outcome,
            original_row=row.original_row,
        )

    def _outcome(self, row: Replayed, found: dict[str, Any]) -> Outcome:
        """An attacker may leave a text as it is, so an edit that happens to mend a wrong answer earns nothing."""
        label, target = row.example.label, self.settings.target
        if row.has_original and found["prediction"] != label:
            return "misclassified"
        answer = found.get("adversarial_prediction", label)
        if answer == label:
            return "survived"
        if target in (None, answer):
            return "fooled"
        return "survived" if row.has_original else "misclassified"

    def _summary(self, records: list[Record], seconds: float, warnings: list[Notice]) -> Summary:
        suspicions: list[float] = []
        if any(record.adversarial_flagged is not None for record in records):
            for batch in _batches([fields] for fields in self.other_clean):
                for fields, scores in self._answers(self.other_clean[batch]).items():
                    suspicion = clean_answer(self.classifier, fields, scores).get("suspicion")
                    suspicions += [] if suspicion is None else [suspicion]
        return summarise(records, self.population, [], seconds, [*self.notices, *warnings], "replayed", suspicions)


def _batches(rows: Iterable[Sequence[Fields]]) -> Iterator[slice]:
    start = end = characters = 0
    for end, texts in enumerate(rows, 1):
        characters += sum(len(text) for fields in texts for text in fields)
        if characters >= ROUND_CHARACTERS or end - start == _MOST_IN_A_BATCH:
            yield slice(start, end)
            start, characters = end, 0
    if start < end:
        yield slice(start, end)
