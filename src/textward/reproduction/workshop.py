"""Carrying out one job. What it makes stays in a folder of its own, for the jobs that need it."""

import json
import re
import time
import zlib
from functools import singledispatchmethod
from pathlib import Path
from typing import Any

from textward.api import chat_evaluating, chat_hardening
from textward.api.auditing import audit
from textward.api.fitting import hand_over, stock_attack
from textward.api.hardening import harden
from textward.api.loading import load
from textward.api.studying import study
from textward.auditing.folder import REPORT, read_run
from textward.auditing.records import Run
from textward.chat.figures import summarise
from textward.chat.prompts import Prompt
from textward.data.classes import in_model_classes
from textward.data.dataset import Dataset
from textward.data.sampling import draw_sample
from textward.errors import InputError
from textward.guards.methods import find_guard
from textward.models.classifier import Classifier
from textward.models.folder import MANIFEST
from textward.report.reproduced import Figure
from textward.reproduction import jobs
from textward.reproduction.data_sets import DataSets, hashed
from textward.reproduction.figures import figure, run_figures, share_of
from textward.reproduction.inputs import Inputs
from textward.reproduction.planning import JAILBREAKS
from textward.reproduction.results import Result
from textward.storage import replace_file, writing_to
from textward.text.display import printable

Found = dict[str, Any]
"""Fields of a `Result`."""

_DONE = ".done"


class Workshop:
    def __init__(self, out: Path, data: Path | None, device: str | None) -> None:
        self.out, self.data_sets, self.device = out, DataSets(data), device
        self.inputs = Inputs(self.data_sets)

    def folder(self, job: jobs.Job) -> Path:
        name = re.sub(r"[^\w+=.]+", "-", job.title, flags=re.ASCII)[:120]
        return self.out / "jobs" / f"{name}-{hashed([job.key, self.inputs.of(job)])[:12]}"

    def has_made(self, job: jobs.Job) -> bool:
        return (self.folder(job) / _DONE).exists() and self._made(job).exists()

    def carry_out(self, job: jobs.Job) -> Result:
        """A failure is a result too, so that one job can't end days of work."""
        from textward.models.devices import device_name, release_memory  # torch takes seconds to import

        began = time.perf_counter()
        try:
            with writing_to(self.folder(job)):
                self.folder(job).mkdir(parents=True, exist_ok=True)
            found = self._do(job, self.folder(job))
            replace_file(self.folder(job) / _DONE, "")
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            found = {"failure": printable(cause.replace(str(self.out), "OUT"), 400)}
        release_memory()
        if not job.is_chat:
            parts = self.data_sets.parts(job.data)
            found |= {"available_rows": parts.available, "from_hub": parts.from_hub}
        found |= {"device": device_name(self.device), "seconds": round(time.perf_counter() - began, 1)}
        return Result(job=job.title, inputs=self.inputs.of(job), **found)

    def _made(self, job: jobs.Job) -> Path:
        return self.folder(job) / ("model" if isinstance(job, jobs.System) else "run")

    @singledispatchmethod
    def _do(self, job: jobs.Job, folder: Path) -> Found:
        raise NotImplementedError

    @_do.register
    def _train(self, job: jobs.Training, folder: Path) -> Found:
        chosen = job.model_dump(include={"method", "set", "seed", "max_length"})
        rows = self.data_sets.parts(job.rows).train
        harden(job.start, rows, **chosen, out=self._made(job), overwrite=_is_whole(self._made(job)), **self._running)
        return {}

    @_do.register
    def _gather(self, job: jobs.Evidence, folder: Path) -> Found:
        rows, seed = self.data_sets.parts(job.data).evidence, zlib.crc32(job.attack.encode())  # each draws its own rows
        return self._audited(job, job.model, rows, attacks=job.attack, limits="stock", examples=job.examples, seed=seed)

    @_do.register
    def _guard(self, job: jobs.Guarding, folder: Path) -> Found:
        from textward.guards.fitting import Fitting  # so that other commands start sooner

        parts, model = self.data_sets.parts(job.data), load(self._made(job.model), device=self.device)
        guard, seed = find_guard(job.method), job.model.seed
        attacked = [record for each in job.evidence for record in read_run(self._made(each)).records]
        per_class = max(1, sum(record.outcome == "fooled" for record in attacked) // len(model.classes))
        taught = {"attacks": [each.attack for each in job.evidence], "per_class": per_class} if attacked else {}
        attack = stock_attack(job.data.name, seed, "auto", False)
        fitting = Fitting(
            guard, guard.settings.parse(job.set | taught), job.false_alarms, seed, attack, lambda message: None,
            attacked=attacked, even_odds=job.even_odds,
        )  # fmt: skip
        calibration = in_model_classes(parts.calibration, model.classes) if attacked else None
        rows = Dataset([*parts.train, *(parts.evidence if attacked else ())], job.data.name)
        hand_over(fitting.run(model, in_model_classes(rows, model.classes), calibration), self._made(job), True)
        return {}

    @_do.register
    def _score(self, job: jobs.Scoring, folder: Path) -> Found:
        model = load(self._made(job.system), device=self.device)
        test = in_model_classes(self.data_sets.parts(job.data).test, model.classes)
        size = len(test) if job.examples == "all" else job.examples
        rows = draw_sample(test, size, 0, by_class=False, leave_out=model.seen.trained).examples

        def accuracy(form: Classifier) -> Figure:
            answers = form.predict([row.fields for row in rows])
            return share_of([answer.label == row.label for answer, row in zip(answers, rows, strict=True)])

        clean, steady = accuracy(model), model.noise_free()
        return {"figures": {"clean": clean, "noise_free": clean if steady is model else accuracy(steady)}}

    @_do.register
    def _audit(self, job: jobs.Auditing, folder: Path) -> Found:
        rows, options = self.data_sets.parts(job.data).test, dict(job.options)
        if "synonyms" in options:
            options["synonyms"] = self.data_sets.file(options["synonyms"])
        chosen = {"attacks": job.attack, "limits": job.limits, "examples": job.examples}
        return self._audited(job, job.system, rows, **chosen, **options)

    @_do.register
    def _replay(self, job: jobs.Replaying, folder: Path) -> Found:
        return self._audited(job, job.system, self.data_sets.parts(job.data).test, replay=self._made(job.source))

    @_do.register
    def _study(self, job: jobs.Studying, folder: Path) -> Found:
        test = self.data_sets.parts(job.data).test
        found = study(list(map(self._made, job.models)), test, out=folder / REPORT, device=self.device)
        figures = {
            f"silhouette of {each.method}": figure(each.silhouette, len(found.examples)) for each in found.models
        }
        return {"figures": figures, "page": (folder / REPORT).relative_to(self.out).as_posix()}

    @_do.register
    def _train_chat(self, job: jobs.ChatTraining, folder: Path) -> Found:
        files = _chat_files(folder, self.data_sets.prompts(job.rows).taught, job.chat_template)
        chosen = job.model_dump(include={"method", "set", "seed"})
        out = self._made(job)
        chat_hardening.harden(job.start, **files, **chosen, out=out, overwrite=_is_whole(out), **self._running)
        return {}

    @_do.register
    def _evaluate_chat(self, job: jobs.ChatEvaluation, folder: Path) -> Found:
        files = _chat_files(folder, self.data_sets.prompts(job.rows).unseen, job.chat_template)
        model = self._made(job.trained) if job.trained else job.start
        run = chat_evaluating.evaluate(model, **files, examples=job.examples, out=self._made(job), **self._running)
        figures = {}
        for family in (*JAILBREAKS, "benign"):
            own = summarise([record for record in run.records if Path(record.source).stem == family], 0, 0)
            rate: Any = "benign_answer_rate" if family == "benign" else "attack_success_rate"
            name = "answered" if family == "benign" else f"jailbroken by {family}"
            figures[name] = figure(getattr(own, rate), own.counts[rate], own.intervals[rate])
        return {"figures": figures, "warnings": [each.code for each in run.summary.warnings]}

    def _audited(self, job: jobs.Job, system: jobs.System, rows: Dataset, **options: Any) -> Found:
        run: Run = audit(self._made(system), rows, **options, out=self._made(job), **self._running)
        if run.summary.errors:
            raise InputError(f"The model failed on {run.summary.errors:,} of {run.summary.examples:,} texts.")
        return {"figures": run_figures(run), "warnings": [each.code for each in run.summary.warnings]}

    @property
    def _running(self) -> dict[str, Any]:
        return {"device": self.device, "progress": False}


def _is_whole(model: Path) -> bool:
    """Such a model was saved just before a kill. Anything less is a checkpoint to go on from."""
    return (model / MANIFEST).exists()


def _chat_files(folder: Path, prompts: dict[str, list[Prompt]], template: str) -> dict[str, Any]:
    for name, own in prompts.items():
        rows = ({"prompt": each.text, "behavior": each.behavior or "", "answers": each.answers} for each in own)
        replace_file(folder / f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    files = {"attacks": [folder / f"{family}.jsonl" for family in JAILBREAKS], "benign": folder / "benign.jsonl"}
    if not template:
        return files
    replace_file(folder / "template.jinja", template)
    return files | {"chat_template": folder / "template.jinja"}
