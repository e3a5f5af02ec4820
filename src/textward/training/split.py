"""Rows to train on, and rows to choose the checkpoint with, which are never trained on."""

from dataclasses import replace

from textward.data.classes import in_model_classes
from textward.data.dataset import Dataset
from textward.data.leakage import row_hash
from textward.data.splitting import hold_back
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.training.settings import TrainingSettings


def split_rows(
    source: Classifier, dataset: Dataset, given: Dataset | None, settings: TrainingSettings, seed: int
) -> tuple[Dataset, Dataset]:
    rows = in_model_classes(dataset, source.classes)
    if given is None:
        training, held = hold_back(rows, settings.validation_share, seed, avoid=source.seen.trained)
        if not held:
            raise InputError("There are too few rows to hold some back for validation. Give more, or --validation.")
        return replace(rows, examples=training), replace(rows, examples=held)
    validation = in_model_classes(given, source.classes)
    taken = {row_hash(row.fields) for row in validation}
    training = [row for row in rows if row_hash(row.fields) not in taken]
    if len({row.label for row in training}) < 2:
        raise InputError("The validation rows are the training rows. Give other rows, or leave --validation out.")
    return replace(rows, examples=training), validation
