"""From a classifier and labelled rows to a trained classifier that knows how it was made."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import torch

from textward.data.classes import in_model_classes
from textward.data.dataset import Dataset, Example
from textward.data.leakage import SeenRows, row_hash
from textward.data.splitting import hold_back
from textward.errors import InputError
from textward.models.folder import Origin
from textward.models.networks import WordNetwork
from textward.models.rule import Rule
from textward.models.transformer import TransformerClassifier
from textward.training import verdict
from textward.training.backbone import Backbone
from textward.training.batches import Rows
from textward.training.calibration import fitted_temperature, refitted_threshold
from textward.training.checkpoints import Checkpoints
from textward.training.figures import Labels, validation_figures
from textward.training.learner import Diverged, Learner
from textward.training.loop import History, Loop, Report
from textward.training.methods import Method
from textward.training.parts import Attack, Setup
from textward.training.processes import Processes
from textward.training.seeds import reseeded
from textward.training.settings import TrainingSettings

_FEW_FOR_A_RATE = 100
_log = logging.getLogger("textward")


@dataclass
class Job:
    source: TransformerClassifier
    """It stays as it is."""
    method: Method
    settings: TrainingSettings
    seed: int
    precision: str
    attack: Attack
    processes: Processes
    checkpoints: Checkpoints | None
    refits_thresholds: bool

    def run(self, dataset: Dataset, validation: Dataset | None, report: Report) -> TransformerClassifier:
        source = self.source
        self.settings = self.settings.with_validation_share(len(dataset))
        training, held = self._split(dataset, validation)
        self.settings = self._suited(len(training))
        try:
            result, history = self._trained(training, held, report)
        except Diverged:
            raise self._failure(
                "Training diverged: its loss is no longer a number. Try a lower --set learning_rate=..."
            ) from None
        figures = {"rows": len(training), "validation_rows": len(held), "seconds": round(history.seconds, 1)}
        figures |= self._concluded(result, history, training, held)
        used = self.settings.model_dump(mode="json") | {"seed": self.seed}
        result.origin = Origin(method=self.method.name, base_model=source.name, settings=used, training=figures)
        result.name, result.attachments = f"{source.name} + {self.method.name}", {}
        learnt = source.seen.trained | _hashes(training)
        result.seen = SeenRows(learnt, (source.seen.validated | _hashes(held)) - learnt)
        return result

    def _split(self, dataset: Dataset, given: Dataset | None) -> tuple[list[Example], list[Example]]:
        """Rows to train on, and rows to choose the checkpoint with, which are never trained on."""
        rows = in_model_classes(dataset, self.source.classes)
        if given is None:
            training, held = hold_back(rows, self.settings.validation_share, self.seed, avoid=self.source.seen.trained)
            if not held:
                raise InputError("There are too few rows to hold some back for validation. Give more, or --validation.")
            return training, held
        held = in_model_classes(given, self.source.classes).examples
        taken = _hashes(held)
        training = [row for row in rows if row_hash(row.fields) not in taken]
        if len({row.label for row in training}) < 2:
            raise InputError("The validation rows are the training rows. Give other rows, or leave --validation out.")
        return training, held

    def _suited(self, rows: int) -> TrainingSettings:
        model, new = self.source.model, self.source.untrained
        if isinstance(model, WordNetwork):
            return self.settings.suited_to_network(rows=rows, new=new)
        return self.settings.suited_to(rows=rows, width=model.config.hidden_size, new_head=new)

    def _trained(
        self, training: list[Example], held: list[Example], report: Report
    ) -> tuple[TransformerClassifier, History]:
        saved = self.checkpoints and self.checkpoints.earlier(self._identity(training, held))
        if saved:
            _log.info("Resuming from the checkpoint.")
        own = copy.copy(self.source)
        own.model, device = copy.deepcopy(own.model), own.model.device
        backbone = Backbone(own.model, self.precision)
        setup = Setup(
            self.method.name, own, backbone, backbone.cut(), self.settings, training, self.seed, self.attack,
            self.processes,
        )  # fmt: skip
        with reseeded(self.seed, device):
            learner = Learner(setup, self.method.parts)
            training_rows, held_rows = (
                Rows(list(zip((row.fields for row in rows), self._labels(rows), strict=True)), own.encoder, device)
                for rows in (training, held)
            )
            history = Loop(learner, self.checkpoints, report).run(training_rows, held_rows, saved)
            return learner.classifier(history.best), history

    def _identity(self, training: list[Example], held: list[Example]) -> dict[str, Any]:
        """All that the weights depend on."""
        return {
            "the model": self.source.fingerprint(),
            "the data": [
                (Dataset(rows).fingerprint(), list(dict.fromkeys(row.label for row in rows)))
                for rows in (training, held)
            ],
            "the method": self.method.name,
            "the seed": self.seed,
            "the precision": self.precision,
            "--max-length": self.source.max_length,
            "textward's version": version("textward"),
            **self.settings.model_dump(mode="json"),
        }

    def _concluded(
        self, result: TransformerClassifier, history: History, training: list[Example], held: list[Example]
    ) -> dict[str, Any]:
        """Judges and calibrates the model by the path that it will predict on."""
        source, labels, inputs = self.source, self._labels(held), [row.fields for row in held]
        logits = result.noise_free().score(inputs).logits()
        temperature = fitted_temperature(logits, labels) if self.settings.calibrate else 1.0
        _cool(result, temperature)
        figures = validation_figures(logits / temperature, labels)
        reason = verdict.shortfall(figures, labels)
        if reason and verdict.is_conclusive(labels) and not self.settings.keep_failed:
            raise self._failure(
                f"Training failed. {reason} Check the labels, or try more --epochs, another --set learning_rate=... or "
                "milder settings. With --set keep_failed=true the model is kept all the same."
            )
        before = None if source.untrained else history.start
        absent = sorted(set(source.classes) - {row.label for row in training})
        warnings = verdict.doubts(figures, before, labels, absent)
        thresholds = self._refit(result, held, warnings) if self.refits_thresholds else {}
        return {
            "failed": reason is not None,
            "validation_before": before,
            "validation": history.epochs[history.best_epoch - 1] | figures,
            "temperature": temperature,
            "thresholds": thresholds,
            "best_epoch": history.best_epoch,
            "epochs": history.epochs,
            "curve": [[round(done, 4), round(loss, 4)] for done, loss, _ in history.curve],
            "warnings": warnings,
        }

    def _refit(self, result: TransformerClassifier, held: list[Example], warnings: list[str]) -> dict[str, Any]:
        """Rows that the old model was trained on would understate its false positives."""
        source, refitted = self.source, {}
        if not source.rule.thresholds:
            return {}
        rows = [row for row in held if row_hash(row.fields) not in source.seen.trained] or held
        before, after = (m.noise_free().score([row.fields for row in rows]).probabilities() for m in (source, result))
        for name, bar in source.rule.thresholds.items():
            index = source.classes.index(name)
            is_member = self._labels(rows) == index
            others = before[~is_member, index]
            refitted[name] = {
                "before": bar,
                "after": refitted_threshold(bar, before[:, index], after[:, index], is_member),
                "false_positive_rate": float((others >= bar).mean()) if len(others) else None,
                "rows": len(others),
            }
            if len(others) < _FEW_FOR_A_RATE:
                warnings.append(f"The threshold of {name} was refitted on only {len(others)} rows of other classes.")
        result.rule = Rule(result.classes, {name: each["after"] for name, each in refitted.items()})
        return refitted

    def _labels(self, examples: Sequence[Example]) -> Labels:
        positions = {name: index for index, name in enumerate(self.source.classes)}
        return np.array([positions[str(example.label)] for example in examples], dtype=np.intp)

    def _failure(self, message: str) -> InputError:
        if self.checkpoints:
            self.checkpoints.discard()  # it would only lead here again
        return InputError(message)


@torch.no_grad()
def _cool(classifier: TransformerClassifier, temperature: float) -> None:
    last = [layer for layer in classifier.model.modules() if isinstance(layer, torch.nn.Linear)][-1]
    for weights in last.parameters():
        weights.div_(temperature)
    classifier.noise = None if classifier.noise is None else classifier.noise / temperature


def _hashes(examples: Sequence[Example]) -> frozenset[int]:
    return frozenset(row_hash(example.fields) for example in examples)
