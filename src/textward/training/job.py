"""From a classifier and labelled rows to a trained classifier that knows how it was made."""

import copy
import pkgutil
import time
from collections import Counter
from collections.abc import Callable, Sequence

import torch

from textward.data.classes import in_model_classes
from textward.data.dataset import Dataset, Example
from textward.data.leakage import SeenRows, row_hash
from textward.data.splitting import hold_back
from textward.errors import InputError
from textward.models.folder import Origin
from textward.models.networks import WordNetwork
from textward.models.transformer import TransformerClassifier
from textward.text.display import listed
from textward.training.batches import Rows
from textward.training.loop import Figures, Trained, Trainer
from textward.training.methods import Method
from textward.training.settings import TrainingSettings

_WORRYING_DROP = 0.05


def train(
    source: TransformerClassifier,
    dataset: Dataset,
    validation: Dataset | None,
    method: Method,
    settings: TrainingSettings,
    *,
    seed: int,
    precision: str,
    progress: Callable[[float, Figures], None],
) -> TransformerClassifier:
    """`source` stays as it is."""
    started = time.perf_counter()
    training, held = _split(dataset, validation, source, settings.validation_share, seed)
    settings = _suited(settings, source, len(training))
    result = copy.copy(source)
    result.model = copy.deepcopy(source.model)
    with torch.random.fork_rng(), torch.enable_grad():
        torch.manual_seed(seed)
        trainer = Trainer(result.model, pkgutil.resolve_name(method.head), settings, precision)
        trained = trainer.fit(_rows(training, result), _rows(held, result), seed, progress)
    figures = {
        "rows": len(training),
        "validation_rows": len(held),
        "seconds": round(time.perf_counter() - started, 1),
        "validation_before": None if source.untrained else trained.start,
        "validation": trained.epochs[trained.best_epoch - 1],
        "best_epoch": trained.best_epoch,
        "epochs": trained.epochs,
        "warnings": _doubts(trained, training, held, source),
    }
    used = settings.model_dump() | {"seed": seed}
    result.origin = Origin(method=method.name, base_model=source.name, settings=used, training=figures)
    result.name, result.noise, result.untrained = f"{source.name} + {method.name}", trained.noise, False
    learnt = source.seen.trained | _hashes(training)
    result.seen = SeenRows(learnt, (source.seen.validated | _hashes(held)) - learnt)
    return result


def _suited(settings: TrainingSettings, source: TransformerClassifier, rows: int) -> TrainingSettings:
    if isinstance(source.model, WordNetwork):
        return settings.suited_to_network(rows=rows, new=source.untrained)
    return settings.suited_to(rows=rows, width=source.model.config.hidden_size, new_head=source.untrained)


def _split(
    dataset: Dataset, given: Dataset | None, source: TransformerClassifier, share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Rows to train on, and rows to choose the checkpoint with, which are never trained on."""
    rows = in_model_classes(dataset, source.classes)
    if given is None:
        training, held = hold_back(rows, share, seed, avoid=source.seen.trained)
        if not held:
            raise InputError("There are too few rows to hold some back for validation. Give more, or --validation.")
        return training, held
    held = in_model_classes(given, source.classes).examples
    taken = _hashes(held)
    training = [row for row in rows if row_hash(row.fields) not in taken]
    if len({row.label for row in training}) < 2:
        raise InputError("The validation rows are the training rows. Give other rows, or leave --validation out.")
    return training, held


def _rows(examples: Sequence[Example], model: TransformerClassifier) -> Rows:
    positions = {name: index for index, name in enumerate(model.classes)}
    labels = [positions[str(example.label)] for example in examples]
    return Rows([example.fields for example in examples], labels, model.encoder, model.model.device)


def _hashes(examples: Sequence[Example]) -> frozenset[int]:
    return frozenset(row_hash(example.fields) for example in examples)


def _doubts(
    trained: Trained, training: Sequence[Example], held: Sequence[Example], source: TransformerClassifier
) -> list[str]:
    accuracy = trained.epochs[trained.best_epoch - 1]["accuracy"]
    present = {example.label for example in training}
    doubts = []
    if absent := [name for name in source.classes if name not in present]:
        doubts.append(f"The data has no rows of {listed(absent)}, so the model may have forgotten them.")
    if accuracy <= max(Counter(example.label for example in held).values()) / len(held):
        doubts.append(f"Validation accuracy is {accuracy:.1%}, no better than always naming the commonest class.")
    if not source.untrained and trained.start["accuracy"] - accuracy > _WORRYING_DROP:
        doubts.append(f"Validation accuracy fell from {trained.start['accuracy']:.1%} to {accuracy:.1%}.")
    if source.rule.thresholds:
        doubts.append("Training moves the scores, and the thresholds were kept as they were. Check them on new data.")
    return doubts
