"""`harden`: train a model by one of the methods."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from textward.api.aids import SENTENCE_ENCODER
from textward.api.loading import load_for
from textward.data.columns import Column
from textward.data.dataset import Dataset
from textward.data.labels import LabelMap
from textward.data.reading import Source, read
from textward.errors import InputError
from textward.models.folder import BARE_MODEL, check_model_destination
from textward.models.network_names import names_new_network
from textward.models.rule import Thresholds
from textward.options import Overrides, check_precision, whole_number
from textward.report.progress import training_progress
from textward.storage import folder_path
from textward.text.display import listed, quoted
from textward.training.methods import DEFAULT_METHOD, find_method
from textward.training.settings import TrainingSettings

if TYPE_CHECKING:
    from textward.models.transformer import TransformerClassifier

_log = logging.getLogger("textward")


def harden(
    model: Any,
    data: Source,
    *,
    method: str = DEFAULT_METHOD,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    validation: Source | None = None,
    epochs: int | None = None,
    set: Overrides | None = None,
    seed: int = 0,
    text_column: Column | Sequence[Column] | None = None,
    pair_column: Column | None = None,
    label_column: Column | None = None,
    label_map: LabelMap | None = None,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
    progress: bool | None = None,
) -> "TransformerClassifier":
    """Train a copy of a Hugging Face classifier, a bare encoder, or a new "cnn" or "lstm"; save it in `out` if given.

    `set` changes the method's settings, as in `set={"inference": "sample"}`. The options are those of
    `textward harden`.
    """
    check_precision(precision)
    seed = whole_number("--seed", seed, least=0)
    chosen = find_method(method)
    settings = chosen.settings.parse(set or {})
    if epochs is not None:
        settings = settings.model_copy(update={"epochs": whole_number("--epochs", epochs, least=1)})
    _check_start(model, settings)
    if out is not None:
        check_model_destination(folder_path(out), overwrite)
    read_rows = partial(
        read, text_column=text_column, pair_column=pair_column, label_column=label_column, label_map=label_map
    )
    dataset, given = read_rows(data), None if validation is None else read_rows(validation)
    if len(labels := list(dataset.label_counts())) < 2:
        raise InputError(f"Training needs at least two classes, but every row is labelled {listed(labels)}.")

    if names_new_network(model):
        model = _new_network(model, settings, dataset, seed).configured(device=device or "auto")
    source = load_for(model, labels, threshold=threshold, max_length=max_length, device=device)

    from textward.models.transformer import TransformerClassifier  # torch takes seconds to import
    from textward.training.job import train

    if source.guard:
        raise InputError(
            f"{quoted(source.name, 300)} has a guard that was fitted to its present weights, and training would "
            f"leave it behind. Harden the bare model (FOLDER/{BARE_MODEL}, or .model in Python), then guard the result."
        )
    if not isinstance(source, TransformerClassifier):
        raise InputError(f"Only Hugging Face models can be hardened, and {quoted(source.name)} is not one.")
    with training_progress(chosen.name, progress) as advance:
        hardened = train(source, dataset, given, chosen, settings, seed=seed, precision=precision, progress=advance)
    for warning in hardened.origin.training["warnings"]:
        _log.warning(f"Warning: {warning}")
    if out is not None:
        hardened.save(out, overwrite=overwrite)
        hardened.name = os.fspath(out)
    return hardened


def _check_start(model: Any, settings: TrainingSettings) -> None:
    given = [key for key in ("vectors", "encoder") if getattr(settings, key) is not None]
    if given and not names_new_network(model):
        raise InputError(f"The setting {given[0]} is only for a new cnn or lstm. This model has its own embeddings.")
    if len(given) > 1:
        raise InputError("A network starts from the setting vectors or from encoder. Give only one of them.")


def _new_network(kind: str, settings: TrainingSettings, dataset: Dataset, seed: int) -> "TransformerClassifier":
    from textward.models.new_networks import encoder_vocabulary, file_vocabulary, new_network

    if settings.vectors is None:
        vocabulary = encoder_vocabulary(os.path.expanduser(settings.encoder or SENTENCE_ENCODER))  # noqa: PTH111
    else:
        vocabulary = file_vocabulary(settings.vectors.expanduser(), (text for row in dataset for text in row.fields))
    return new_network(kind, vocabulary, list(dataset.label_counts()), seed)
