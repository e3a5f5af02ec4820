"""`harden`: train a model by one of the methods."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from textward.api.fitting import hand_over, model_destination, read_both, stock_attack
from textward.api.training_start import check_start, chosen_method, parsed_settings, starting_model
from textward.data.columns import Column
from textward.data.labels import LabelMap
from textward.data.reading import Source
from textward.models.rule import Thresholds
from textward.options import Overrides, check_precision, whole_number
from textward.report.progress import training_progress
from textward.report.training_curves import curve_files
from textward.training.methods import DEFAULT_METHOD
from textward.training.processes import launched_processes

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
) -> "TransformerClassifier":  # noqa: UP037 (imported late, and inspect.signature must work)
    """Train a copy of a Hugging Face classifier, a bare encoder, or a new "cnn" or "lstm"; save it in `out` if given.

    `method` is a name, or your own `Method` or part. `set` changes its settings, as in `set={"inference": "sample"}`.
    With `out`, repeating a call that was cut off resumes it. The options are those of `textward harden`.
    """
    check_precision(precision)
    seed = whole_number("--seed", seed, least=0)
    chosen = chosen_method(method)
    settings = parsed_settings(chosen, set, epochs)
    check_start(model, settings)
    folder = model_destination(out, overwrite)
    dataset, given = read_both(data, validation, text_column, pair_column, label_column, label_map)
    processes = launched_processes(device)
    source = starting_model(model, settings, dataset, seed, threshold=threshold, max_length=max_length, device=device)

    from textward.training.checkpoints import checkpoints_in  # torch takes seconds to import
    from textward.training.job import Job

    first, attack = processes.rank == 0, stock_attack(dataset.name, seed, precision, False)
    with checkpoints_in(folder, overwrite, settings.checkpoint_seconds, writes=first) as checkpoints:
        job = Job(source, chosen, settings, seed, precision, attack, processes, checkpoints, not threshold)
        with training_progress(chosen.name, first and progress) as advance:
            hardened = job.run(dataset, given, advance)
        hardened.attachments = curve_files(hardened.origin.training)
        if first:
            hand_over(hardened, out, overwrite)
    processes.gathered([])  # the others wait, so that they can all load it
    return hardened
