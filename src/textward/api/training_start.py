"""What a training starts from: its method, its settings and its model."""

import os
from typing import TYPE_CHECKING, Any

from textward.api.aids import SENTENCE_ENCODER
from textward.api.attack_choice import AttackChoice
from textward.api.loading import PYTHON_OBJECT, imported, load_for
from textward.data.dataset import Dataset
from textward.errors import InputError
from textward.models.folder import BARE_MODEL
from textward.models.network_names import names_new_network
from textward.options import Overrides
from textward.text.display import listed, quoted
from textward.training.methods import Method, find_method
from textward.training.settings import TrainingSettings

if TYPE_CHECKING:
    from textward.models.transformer import TransformerClassifier


def chosen_method(given: Any) -> Method:
    code = given if isinstance(given, str) and PYTHON_OBJECT.fullmatch(given) else None
    if isinstance(given, str) and not code:
        return find_method(given)
    own = imported(code) if code else given
    if not isinstance(own, Method):
        own = Method(getattr(own, "__name__", type(own).__name__), parts=(own,))
    if not (isinstance(own.settings, type) and issubclass(own.settings, TrainingSettings)):
        raise InputError("A method's settings must be a subclass of textward.TrainingSettings.")
    parts = own.parts if isinstance(own.parts, tuple | list) else [own.parts]
    return own._replace(
        name=f"own:{own.name}", parts=tuple(imported(part) if isinstance(part, str) else part for part in parts)
    )


def parsed_settings(method: Method, overrides: Overrides | None, epochs: int | None) -> TrainingSettings:
    return method.settings.parse(overrides or {}).with_epochs(epochs)


def check_start(model: Any, settings: TrainingSettings) -> None:
    """What can be refused before any file is read."""
    AttackChoice(getattr(settings, "attacks", None))
    given = [key for key in ("vectors", "encoder") if getattr(settings, key) is not None]
    if given and not names_new_network(model):
        raise InputError(f"The setting {given[0]} is only for a new cnn or lstm. This model has its own embeddings.")
    if len(given) > 1:
        raise InputError("A network starts from the setting vectors or from encoder. Give only one of them.")


def starting_model(
    model: Any, settings: TrainingSettings, dataset: Dataset, seed: int, **running: Any
) -> TransformerClassifier:
    """`running` are the threshold, the length and the device."""
    if len(labels := list(dataset.label_counts())) < 2:
        raise InputError(f"Training needs at least two classes, but every row is labelled {listed(labels)}.")
    if names_new_network(model):
        model = _new_network(model, settings, dataset, seed).configured(device=running["device"] or "auto")
    source = load_for(model, labels, **running)

    from textward.models.transformer import TransformerClassifier  # torch takes seconds to import

    if source.guard and isinstance(getattr(source, "model", None), TransformerClassifier):
        raise InputError(
            f"{quoted(source.name, 300)} has a guard that was fitted to its present weights, and training would "
            f"leave it behind. Harden the bare model (FOLDER/{BARE_MODEL}, or .model in Python), then guard the result."
        )
    if not isinstance(source, TransformerClassifier):
        raise InputError(
            f"Only Hugging Face models can be hardened, and {quoted(source.name)} is not one. For an export or a "
            "service, give the unguarded model that it was made from."
        )
    return source


def _new_network(kind: str, settings: TrainingSettings, dataset: Dataset, seed: int) -> TransformerClassifier:
    from textward.models.new_networks import encoder_vocabulary, file_vocabulary, new_network

    if settings.vectors is None:
        vocabulary = encoder_vocabulary(os.path.expanduser(settings.encoder or SENTENCE_ENCODER))  # noqa: PTH111
    else:
        vocabulary = file_vocabulary(settings.vectors.expanduser(), (text for row in dataset for text in row.fields))
    return new_network(kind, vocabulary, list(dataset.label_counts()), seed)
