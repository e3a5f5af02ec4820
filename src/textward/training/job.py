"""From a classifier and labelled rows to a trained classifier that knows how it was made."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textward.data.dataset import Dataset, Example
from textward.data.leakage import SeenRows, row_hash
from textward.models.folder import Origin
from textward.models.networks import WordNetwork
from textward.models.transformer import TransformerClassifier
from textward.training import verdict
from textward.training.backbone import Backbone
from textward.training.batches import Rows
from textward.training.checkpoints import Checkpoints
from textward.training.conclusion import Conclusion, labels_of
from textward.training.learner import Learner
from textward.training.loop import History, Loop, Report
from textward.training.methods import Method
from textward.training.parts import Attack, Hopeless, Setup
from textward.training.processes import Processes
from textward.training.seeds import reseeded
from textward.training.settings import TrainingSettings
from textward.training.split import split_rows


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
        training, held = (list(rows) for rows in split_rows(source, dataset, validation, self.settings, self.seed))
        self.settings = self._suited(len(training))
        result, history, changed = self._trained(training, held, report)
        figures = self._concluded(result, history, training, held)
        used = self.settings.model_dump(mode="json") | {"seed": self.seed} | changed
        used |= {"ramp": self.settings.ramp_share(source.untrained)} if "ramp" in used else {}
        result.origin = Origin(method=self.method.name, base_model=source.name, settings=used, training=figures)
        result.name, result.attachments = f"{source.name} + {self.method.name}", {}
        learnt = source.seen.trained | _hashes(training)
        result.seen = SeenRows(learnt, (source.seen.validated | _hashes(held)) - learnt)
        return result

    def _suited(self, rows: int) -> TrainingSettings:
        model, new = self.source.model, self.source.untrained
        if isinstance(model, WordNetwork):
            return self.settings.suited_to_network(rows=rows, new=new)
        return self.settings.suited_to(rows=rows, width=model.config.hidden_size, new_head=new)

    def _trained(
        self, training: list[Example], held: list[Example], report: Report
    ) -> tuple[TransformerClassifier, History, dict[str, Any]]:
        """With the settings that the parts found they had to change."""
        saved = self.checkpoints and self.checkpoints.earlier(self._identity(training, held))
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
                Rows(list(zip((row.fields for row in rows), labels_of(rows, own), strict=True)), own.encoder, device)
                for rows in (training, held)
            )
            history = Loop(learner, self.checkpoints, report).run(training_rows, held_rows, saved)
            changed = {key: value for part in learner.parts for key, value in part.changed_settings.items()}
            return learner.classifier(history.best), history, changed

    def _identity(self, training: list[Example], held: list[Example]) -> dict[str, Any]:
        """All that the weights depend on."""
        return {
            "the model": self.source.fingerprint(),
            "the data": [Dataset(rows).identity() for rows in (training, held)],
            "the method": self.method.name,
            "the seed": self.seed,
            "the precision": self.precision,
            "--max-length": self.source.max_length,
            **self.settings.model_dump(mode="json"),
        }

    def _concluded(
        self, result: TransformerClassifier, history: History, training: list[Example], held: list[Example]
    ) -> dict[str, Any]:
        end = Conclusion(self.source, result, training, held, self.settings, refit=self.refits_thresholds)
        reason = end.failure()
        if reason and verdict.is_conclusive(end.labels) and not self.settings.keep_failed:
            raise Hopeless(
                f"Training failed. {reason} Check the labels, or try more --epochs, another --set learning_rate=... or "
                "milder settings. A rare class may need a --threshold under 0.5. With --set keep_failed=true the model "
                "is kept all the same."
            )
        return history.figures() | {
            "rows": len(training),
            "validation_rows": len(held),
            "failed": reason is not None,
            "validation_before": end.before,
            "validation": history.epochs[history.best_epoch - 1] | end.figures,
            "validation_as_saved": end.as_saved,
            "temperature": end.temperature,
            "thresholds": end.thresholds,
            "warnings": end.warnings(),
        }


def _hashes(examples: Sequence[Example]) -> frozenset[int]:
    return frozenset(row_hash(example.fields) for example in examples)
