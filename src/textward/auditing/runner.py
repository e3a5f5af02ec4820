"""A whole audit: starting or resuming it, keeping its records as they come, and summing up."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np

from textward.attacks.requests import Aid
from textward.auditing.certification import is_certified
from textward.auditing.checks import self_checks
from textward.auditing.detection import gives_only_flags
from textward.auditing.folder import RunFolder
from textward.auditing.plan import Plan
from textward.auditing.privacy import Discretion, without_text
from textward.auditing.records import Engine, Notice, Population, Record, Run, RunInfo, Settings, Summary
from textward.auditing.scheduler import Service, Services, run_in_lockstep
from textward.auditing.stages import stage_figures
from textward.auditing.summary import summarise
from textward.auditing.trial import Trial
from textward.data.dataset import Example
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.proofs import Certifier
from textward.text.edits import Fields

Aids = Mapping[Aid, Callable[[Sequence[Any]], Any]]

_RECHECKED_RECORDS = 200
_SAME_PROBABILITY = 1e-3
_REDRAWS = 32
_SAME_RATIO = 0.02  # a very sure model shows a change only in its tiny probabilities
_SECONDS_BETWEEN_SAVES = 2


class Work(ABC):
    """What attacking and replaying share. They differ in where the records come from."""

    classifier: Classifier
    settings: Settings
    population: Population
    ids: Mapping[int, str]
    """By row, if the data has any."""
    discretion = Discretion()

    @abstractmethod
    def _start(self, earlier: Engine | None, done: Container[int]) -> tuple[Engine, Iterator[Record]]:
        """The engine, and the records of the rows that are not done, which are made only as they are asked for."""

    @abstractmethod
    def _summary(self, records: list[Record], seconds: float, warnings: list[Notice]) -> Summary: ...

    @abstractmethod
    def row_numbers(self) -> list[int]: ...

    def __len__(self) -> int:
        return len(self.row_numbers())

    def _with_originals(self, records: list[Record]) -> list[Record]:
        """For checks that need the texts which --no-text keeps out of records."""
        return records

    def _as_kept(self, record: Record) -> Record:
        if record.id != self.ids.get(record.row):
            record = record.model_copy(update={"id": self.ids.get(record.row)})
        return without_text(record) if self.settings.no_text else record

    def _completed(self, records: list[Record]) -> list[Record]:
        """With what is added to all of them at the end, those of an earlier session included."""
        return records

    def _release(self) -> None:  # noqa: B027
        """Lets go of what `_start` took, however the work ended."""

    def run(self, folder: RunFolder | None, report_progress: Callable[[Record], None]) -> Run:
        """The folder has every record afterwards, and counts as finished only after its `finish`."""
        try:
            info, records = self._gather(folder, report_progress)
        finally:
            self._release()
        return self._finish(info, records, folder)

    def _gather(
        self, folder: RunFolder | None, report_progress: Callable[[Record], None]
    ) -> tuple[RunInfo, list[Record]]:
        earlier, records = folder.earlier(self.settings) if folder else (None, [])
        rows = set(self.row_numbers())  # without labels, a class's rows depend on which the model answered
        records = [record for record in records if record.row in rows]
        if folder and self.settings.model_fingerprint is None:
            with self.discretion.kept():
                unchanged = _answers_as_before(self.classifier, self._with_originals(records))
            if not unchanged:
                raise folder.refusal("the model's answers")
        for record in records:
            report_progress(record)
        if earlier and len(records) == len(rows):
            return earlier, records

        with self.discretion.kept():
            engine, fresh = self._start(earlier.engine if earlier else None, {record.row for record in records})
        info = RunInfo(
            versions=library_versions(),
            settings=self.settings,
            population=self.population,
            engine=engine,
            seconds=earlier.seconds if earlier else 0.0,
        )
        if folder:
            folder.write_info(info)
            folder.write_records(records)
        saved, origin = info.seconds, time.perf_counter() - info.seconds
        for record in map(self._as_kept, self.discretion.each(fresh)):
            records.append(record)
            report_progress(record)
            info = info.model_copy(update={"seconds": time.perf_counter() - origin})
            if folder:
                folder.append(record)
            if folder and info.seconds - saved > _SECONDS_BETWEEN_SAVES:
                folder.write_info(info)
                saved = info.seconds
        return info, records

    def _finish(self, info: RunInfo, records: list[Record], folder: RunFolder | None) -> Run:
        if all(record.prediction is None and record.adversarial_prediction is None for record in records):
            raise InputError(f"The model failed on every example. First: {records[0].error}")
        records.sort(key=lambda record: record.row)
        if any("random_model" in record.notes for record in records):  # on other texts it may have gone unnoticed
            records = [r.model_copy(update={"stopped": "exhausted"}) if r.stopped == "proven" else r for r in records]
        with self.discretion.kept():
            records = self._completed(self._with_originals(records))
        summary = self._summary(records, info.seconds, [*self_checks(records, self.population, self.classifier.seen)])
        records = list(map(self._as_kept, records))
        if folder:
            folder.write_records(records)
        return Run(
            info.settings,
            info.population,
            info.engine,
            info.versions,
            summary,
            records,
            folder.path if folder else None,
        )


@dataclass
class Audit(Work):
    plan: Plan
    examples: Sequence[Example]
    settings: Settings
    population: Population
    aids: Aids
    notices: Sequence[Notice] = ()
    certifier: Certifier | None = None
    ids: Mapping[int, str] = field(default_factory=dict)
    discretion: Discretion = field(default_factory=Discretion)

    def __post_init__(self) -> None:
        self.classifier = self.plan.classifier

    def row_numbers(self) -> list[int]:
        return [example.row for example in self.examples]

    def _with_originals(self, records: list[Record]) -> list[Record]:
        if not self.settings.no_text:
            return records
        texts = {row: {"text": text, "text_pair": pair} for row, text, pair, _ in self.examples}
        return [record.model_copy(update=texts[record.row]) for record in records]

    def _start(self, earlier: Engine | None, done: Container[int]) -> tuple[Engine, Iterator[Record]]:
        samples = [example.fields for example in self.examples]
        engine, plan, services = engaged(self.plan, self.aids, samples, self.settings.precision, earlier)
        trials = (Trial(plan, example).run() for example in self.examples if example.row not in done)
        return engine, run_in_lockstep(trials, services)

    def _completed(self, records: list[Record]) -> list[Record]:
        if not (certifier := self.certifier):
            return records
        return [each.model_copy(update={"certified": is_certified(certifier, self.plan, each)}) for each in records]

    def _summary(self, records: list[Record], seconds: float, warnings: list[Notice]) -> Summary:
        stages = stage_figures(self.plan, records, self.population)
        warnings = [*self.notices, *warnings]
        evaluation = "direct" if gives_only_flags(records) else self.settings.evaluation
        return summarise(records, self.population, stages, seconds, warnings, evaluation)


def engaged(
    plan: Plan, aids: Aids, samples: Sequence[Fields], precision: str, chosen: Engine | None
) -> tuple[Engine, Plan, Services]:
    """The engine that screens candidates: the `chosen` one with its tolerance, or else the best for `samples`."""
    classifier = plan.classifier
    screen = classifier.screen(samples, "float32" if plan.single_draw else precision, chosen.name if chosen else None)
    engine = chosen or Engine(name=screen.name, device=screen.device, tolerance=screen.tolerance)
    services: dict[Service, Callable[[Sequence[Any]], Any]] = {"decide": classifier.score, "screen": screen.score}
    services |= aids.items()
    if plan.gradient:
        services["gradient"] = plan.gradient
    if screen.glance:
        services["glance"] = screen.glance
    glances = screen.glance is not None and plan.may_glance
    return engine, replace(plan, tolerance=engine.tolerance, glances=glances), services


def _answers_as_before(classifier: Classifier, records: Sequence[Record]) -> bool:
    """A function's weights can't be read, so it is asked again about texts that it has answered."""
    checked = [record for record in records[:_RECHECKED_RECORDS] if record.scores]
    if any("random_model" in record.notes for record in records):
        return not checked or _answers_much_as_before(classifier, checked)
    fooled = [record for record in records[:_RECHECKED_RECORDS] if record.adversarial_text is not None]
    if not records:
        return True
    scores = classifier.score([record.fields for record in checked] + [record.adversarial_fields for record in fooled])
    now = scores.probabilities()[: len(checked)]
    before = np.reshape([list((record.scores or {}).values()) for record in checked], now.shape)
    decisions = [classifier.classes[index] for index in classifier.rule.decide(scores)[len(checked) :]]
    same_scores = np.allclose(now, before, rtol=0, atol=_SAME_PROBABILITY) and np.allclose(
        now, before, _SAME_RATIO, 1e-30
    )
    flags = [record.flagged for record in checked] + [record.adversarial_flagged for record in fooled]
    same_flags = scores.flagged.tolist() == list(map(bool, flags))
    return same_scores and same_flags and decisions == [record.adversarial_prediction for record in fooled]


def _answers_much_as_before(classifier: Classifier, records: Sequence[Record]) -> bool:
    """A random model's old average should lie among its new draws, as far from their mean as they are or nearer."""
    draws = np.array([classifier.score([record.fields for record in records]).probabilities() for _ in range(_REDRAWS)])
    before = np.array([list((record.scores or {}).values()) for record in records])
    scatter = abs(draws - np.median(draws, axis=0)).mean()
    return bool(scatter > 0 and abs(before - np.median(draws, axis=0)).mean() <= 2 * scatter)


def library_versions() -> dict[str, str]:
    return {"python": python_version()} | {
        name: version(name) for name in ("textward", "torch", "transformers", "numpy")
    }
