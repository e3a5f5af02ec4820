"""`harden`: train a model by one of the methods."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from textward.api.aids import SENTENCE_ENCODER
from textward.api.attack_choice import AttackChoice
from textward.api.fitting import hand_over, stock_attack
from textward.api.loading import PYTHON_OBJECT, imported, load_for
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
from textward.report.training_curves import curve_files
from textward.storage import folder_path
from textward.text.display import listed, quoted
from textward.training.methods import DEFAULT_METHOD, Method, find_method
from textward.training.processes import launched_processes
from textward.training.settings import TrainingSettings

if TYPE_CHECKING:
    from textward.models.transformer import TransformerClassifier


def harden(
    model: Any,
    data: Source,
    *,
    method: Any = DEFAULT_METHOD,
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

    `method` is a name, or your own `Method` or part. `set` changes its settings, as in `set={"inference": "sample"}`.
    With `out`, repeating a call that was cut off resumes it. The options are those of `textward harden`.
    """
    check_precision(precision)
    seed = whole_number("--seed", seed, least=0)
    chosen = _method(method)
    settings = chosen.settings.parse(set or {})
    if epochs is not None:
        settings = settings.model_copy(update={"epochs": whole_number("--epochs", epochs, least=1)})
    _check_start(model, settings)
    AttackChoice(getattr(settings, "attacks", None))
    if out is not None:
        check_model_destination(folder_path(out), overwrite)
    read_rows = partial(
        read, text_column=text_column, pair_column=pair_column, label_column=label_column, label_map=label_map
    )
    dataset, given = read_rows(data), None if validation is None else read_rows(validation)
    if len(labels := list(dataset.label_counts())) < 2:
        raise InputError(f"Training needs at least two classes, but every row is labelled {listed(labels)}.")

    processes = launched_processes(device)
    if names_new_network(model):
        model = _new_network(model, settings, dataset, seed).configured(device=device or "auto")
    source = load_for(model, labels, threshold=threshold, max_length=max_length, device=device)

    from textward.models.transformer import TransformerClassifier  # torch takes seconds to import
    from textward.training.checkpoints import checkpoints_in
    from textward.training.job import Job

    if source.guard:
        raise InputError(
            f"{quoted(source.name, 300)} has a guard that was fitted to its present weights, and training would "
            f"leave it behind. Harden the bare model (FOLDER/{BARE_MODEL}, or .model in Python), then guard the result."
        )
    if not isinstance(source, TransformerClassifier):
        raise InputError(f"Only Hugging Face models can be hardened, and {quoted(source.name)} is not one.")
    first, checkpoints = processes.rank == 0, None
    progress = progress if first else False
    with ExitStack() as context:
        if out is not None:
            kept = checkpoints_in(folder_path(out), overwrite, settings.checkpoint_seconds, writes=first)
            checkpoints = context.enter_context(kept)
        attack = stock_attack(dataset.name, seed, precision, False)
        refits = not threshold and not source.untrained
        job = Job(source, chosen, settings, seed, precision, attack, processes, checkpoints, refits)
        with training_progress(chosen.name, progress) as advance:
            hardened = job.run(dataset, given, advance)
        hardened.attachments = curve_files(hardened.origin.training)
        if first:
            hand_over(hardened, out, overwrite)
        if checkpoints:
            checkpoints.discard()
        processes.gathered([])  # the others wait, so that they can all load it
    return hardened


def _method(given: Any) -> Method:
    code = given if isinstance(given, str) and PYTHON_OBJECT.fullmatch(given) else None
    if isinstance(given, str) and not code:
        return find_method(given)
    own = imported(code) if code else given
    if not isinstance(own, Method):
        own = Method(getattr(own, "__name__", type(own).__name__), parts=(own,))
    if not (isinstance(own.settings, type) and issubclass(own.settings, TrainingSettings)):
        raise InputError("A method's settings must be a subclass of textward.TrainingSettings.")
    return own._replace(name=f"own:{own.name}")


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
