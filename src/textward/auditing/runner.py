"""A whole audit: starting or resuming it, keeping its records as they come, and summing up."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np

from textward.attacks.requests import Aid
from textward.auditing.checks import self_checks
from textward.auditing.folder import RunFolder
from textward.auditing.plan import Plan
from textward.auditing.records import Engine, Notice, Population, Record, Run, RunInfo, Settings
from textward.auditing.scheduler import Service, run_in_lockstep
from textward.auditing.stages import stage_figures
from textward.auditing.summary import summarise
from textward.auditing.trial import Trial
from textward.data.dataset import Example
from textward.errors import InputError
from textward.models.classifier import Classifier

_RECHECKED_RECORDS = 200
_SAME_PROBABILITY = 1e-3
_REDRAWS = 32
_SAME_RATIO = 0.02  # a very sure model shows a change only in its tiny probabilities
_SECONDS_BETWEEN_SAVES = 2


@dataclass(frozen=True)
class Audit:
    plan: Plan
    examples: Sequence[Example]
    settings: Settings
    population: Population
    aids: Mapping[Aid, Callable[[Sequence[Any]], Any]]
    notices: Sequence[Notice] = ()

    def run(self, folder: RunFolder | None, report_progress: Callable[[Record], None]) -> Run:
        classifier = self.plan.classifier
        earlier, records = folder.earlier(self.settings) if folder else (None, [])
        if folder and self.settings.model_fingerprint is None and not _answers_as_before(classifier, records):
            raise folder.refusal("the model's answers")
        for record in records:
            report_progress(record)
        if earlier and len(records) == len(self.examples):
            return self._finish(earlier, records, folder)

        precision = "float32" if self.plan.single_draw else self.settings.precision
        screen = classifier.screen(
            [example.fields for example in self.examples], precision, earlier.engine.name if earlier else None
        )
        engine = Engine(name=screen.name, device=screen.device, tolerance=screen.tolerance)
        info = RunInfo(
            versions=_versions(),
            settings=self.settings,
            population=self.population,
            engine=earlier.engine if earlier else engine,
            seconds=earlier.seconds if earlier else 0.0,
        )
        if folder:
            folder.write_info(info)
            folder.write_records(records)
        services: dict[Service, Callable[[Sequence[Any]], Any]] = {"decide": classifier.score, "screen": screen.score}
        services |= self.aids.items()
        if self.plan.gradient:
            services["gradient"] = self.plan.gradient
        if screen.glance:
            services["glance"] = screen.glance
        plan = replace(self.plan, tolerance=info.engine.tolerance, glances=screen.glance is not None)
        done = {record.row for record in records}
        trials = (Trial(plan, example).run() for example in self.examples if example.row not in done)
        saved, origin = info.seconds, time.perf_counter() - info.seconds
        for record in run_in_lockstep(trials, services):
            records.append(record)
            report_progress(record)
            info = info.model_copy(update={"seconds": time.perf_counter() - origin})
            if folder:
                folder.append(record)
            if folder and info.seconds - saved > _SECONDS_BETWEEN_SAVES:
                folder.write_info(info)
                saved = info.seconds
        return self._finish(info, records, folder)

    def _finish(self, info: RunInfo, records: list[Record], folder: RunFolder | None) -> Run:
        if all(record.prediction is None for record in records):
            raise InputError(f"The model failed on every example. First: {records[0].error}")
        records.sort(key=lambda record: record.row)
        if any("random_model" in record.notes for record in records):  # on other texts it may have gone unnoticed
            records = [r.model_copy(update={"stopped": "exhausted"}) if r.stopped == "proven" else r for r in records]
        warnings = [*self.notices, *self_checks(records, self.population, self.plan.classifier.seen)]
        summary = summarise(
            records, self.population, stage_figures(self.plan, records, self.population), info.seconds, warnings
        )
        if folder:
            folder.write_records(records)
            folder.write_info(info.model_copy(update={"summary": summary}))
        return Run(
            info.settings,
            info.population,
            info.engine,
            info.versions,
            summary,
            records,
            folder.path if folder else None,
        )


def _answers_as_before(classifier: Classifier, records: Sequence[Record]) -> bool:
    """A function's weights can't be read, so it is asked again about texts that it has answered."""
    if any("random_model" in record.notes for record in records):
        return _answers_much_as_before(classifier, records[:_RECHECKED_RECORDS])
    checked = records[:_RECHECKED_RECORDS]
    fooled = [record for record in checked if record.adversarial_text is not None]
    if not checked:
        return True
    scores = classifier.score([record.fields for record in checked] + [record.adversarial_fields for record in fooled])
    before = [list((record.scores or {}).values()) for record in checked]
    decisions = [classifier.classes[index] for index in classifier.rule.decide(scores)[len(checked) :]]
    now = scores.probabilities()[: len(checked)]
    same_scores = np.allclose(now, before, rtol=0, atol=_SAME_PROBABILITY) and np.allclose(
        now, before, _SAME_RATIO, 1e-30
    )
    return same_scores and decisions == [record.adversarial_prediction for record in fooled]


def _answers_much_as_before(classifier: Classifier, records: Sequence[Record]) -> bool:
    """A random model's old average should lie among its new draws, as far from their mean as they are or nearer."""
    draws = np.array([classifier.score([record.fields for record in records]).probabilities() for _ in range(_REDRAWS)])
    before = np.array([list((record.scores or {}).values()) for record in records])
    scatter = abs(draws - np.median(draws, axis=0)).mean()
    return bool(scatter > 0 and abs(before - np.median(draws, axis=0)).mean() <= 2 * scatter)


def _versions() -> dict[str, str]:
    return {"python": python_version()} | {
        name: version(name) for name in ("textward", "torch", "transformers", "numpy")
    }
