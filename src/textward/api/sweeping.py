"""`sweep`: harden once for each value of a setting, and audit each model on the same validation rows."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from textward.api.attack_choice import Attacks
from textward.api.auditing import audit
from textward.api.fitting import read_both
from textward.api.hardening import harden
from textward.api.sweep_folder import check_sweep_destination, write_results, writing_sweep
from textward.api.sweep_plan import Training, Variations, given_settings, planned_trainings
from textward.api.training_start import check_start, chosen_method, parsed_settings, starting_model
from textward.auditing.records import Run
from textward.data.classes import in_model_classes
from textward.data.columns import Column
from textward.data.labels import LabelMap
from textward.data.leakage import row_hash
from textward.data.reading import Source
from textward.errors import InputError
from textward.models.folder import Manifest, read_manifest
from textward.models.network_names import names_new_network
from textward.models.rule import Thresholds
from textward.options import Overrides, check_precision, whole_number
from textward.report.sweep_results import Outcome, Sweep, sweep_rows
from textward.storage import folder_path
from textward.text.display import printable
from textward.training.methods import DEFAULT_METHOD
from textward.training.processes import is_launched
from textward.training.split import split_rows

if TYPE_CHECKING:
    from textward.models.transformer import TransformerClassifier

_log = logging.getLogger("textward")


def sweep(
    model: Any,
    data: Source,
    *,
    vary: Variations,
    out: str | os.PathLike[str] | None = None,
    method: Any = DEFAULT_METHOD,
    validation: Source | None = None,
    epochs: int | None = None,
    set: Overrides | None = None,
    attacks: Attacks = (),
    limits: str | None = None,
    effort: str | None = None,
    examples: int | str | None = None,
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
) -> Sweep:
    """Harden `model` with each value in `vary`, such as `{"sigma_r": [3, 10, 30]}`, and audit every result.

    Each setting is swept alone, with the others as in `set`. With `out`, the models, the audits and a page are kept
    in that folder, and repeating the call resumes it. The other options are those of `harden` and `audit`.
    """
    if is_launched():
        raise InputError("A sweep runs in one process. Start it without accelerate or torchrun.")
    check_precision(precision)
    seed = whole_number("--seed", seed, least=0)
    if examples is not None:
        examples = "all" if str(examples).lower() == "all" else whole_number("--examples", examples, least=1)
    chosen = chosen_method(method)
    base = parsed_settings(chosen, set, epochs)
    trainings = planned_trainings(base, vary)
    for training in trainings:
        check_start(model, training.settings)
    folder = None if out is None else folder_path(out)
    if folder:
        check_sweep_destination(folder)
    dataset, given = read_both(data, validation, text_column, pair_column, label_column, label_map)
    running: dict[str, Any] = {"threshold": threshold, "max_length": max_length, "device": device}
    # A new network differs with its vectors. Any other start is one model.
    starts = {(each.settings.vectors, each.settings.encoder): each.settings for each in trainings}
    sources = [starting_model(model, settings, dataset, seed, **running) for settings in starts.values()]
    source = sources[0]
    _, held = split_rows(source, dataset, given, base.with_validation_share(len(dataset)), seed)
    if all(row_hash(row.fields) in source.seen.trained for row in held):
        raise InputError("There are no validation rows that the model was not trained on. Give some with --validation.")

    shared: dict[str, Any] = {"seed": seed, "precision": precision}
    attack: Callable[..., Run] = partial(
        audit, data=held, attacks=attacks, limits=limits, effort=effort, device=device, **shared
    )
    # One query shows whether the audits can run at all, and how their options were read.
    trial = attack(source, examples=1, max_queries=1, progress=False)
    steps = _Steps(
        partial(harden, model, dataset, method=method, validation=held, progress=progress, **running, **shared),
        partial(attack, examples=examples, progress=progress),
        folder,
    )
    settings = to_jsonable_python(given_settings(base), fallback=str)
    described = Sweep(
        model=str(model) if names_new_network(model) else source.name,
        method=chosen.name,
        data=held.name,
        settings=settings,
        seed=seed,
        attacks=trial.settings.attacks,
        limits=trial.settings.limits,
        left_out=trial.summary.left_out,
        unrecorded=not source.untrained and not source.seen.trained,
        rows=[],
    )
    if not folder:
        return steps.carried_out(described, trainings)
    inputs = {
        "the model": [(each.fingerprint(), each.rule.thresholds, each.max_length) for each in sources],
        "the data": in_model_classes(dataset, source.classes).identity(),
        "the validation rows": held.identity(),
        "the method": chosen.name,
        "--set or --epochs": settings,
        "--vary": [(each.setting, each.value) for each in trainings],
        "--threshold": bool(threshold),
        "--attack": (trial.settings.attacks, trial.settings.sources_fingerprint),
        "--limits": (trial.settings.limits, trial.settings.limits_version),
        "--effort": trial.settings.effort,
        "--examples": examples,
        "--seed": seed,
        "--precision": precision,
        "textward's version": version("textward"),
    }
    with writing_sweep(folder, inputs):
        found = steps.carried_out(described, trainings)
        write_results(folder, inputs, found)
    return found


class _Steps:
    """Training and auditing, each given all but what differs between values."""

    def __init__(
        self, train: Callable[..., TransformerClassifier], attack: Callable[..., Run], folder: Path | None
    ) -> None:
        self._train, self._attack, self._folder = train, attack, folder

    def carried_out(self, described: Sweep, trainings: Sequence[Training]) -> Sweep:
        outcomes: dict[str, Outcome] = {}
        for number, each in enumerate(trainings, 1):
            if each.folder not in outcomes:
                _log.info(f"Value {number} of {len(trainings)}: {each.setting}={printable(str(each.value), 80)}")
                outcomes[each.folder] = self._outcome(each)
        rows = []
        for setting in dict.fromkeys(each.setting for each in trainings):
            own = [(each.value, outcomes[each.folder]) for each in trainings if each.setting == setting]
            rows += sweep_rows(setting, own)
        return described.model_copy(update={"rows": rows})

    def _outcome(self, training: Training) -> Outcome:
        saved, run = (self._folder and self._folder / training.folder / part for part in ("model", "audit"))
        if saved and (manifest := _finished(saved)):
            hardened, figures = None, manifest.training
        else:
            # A failed model is kept, so that resuming does not train it again.
            settings = given_settings(training.settings) | {"keep_failed": True}
            try:
                hardened = self._train(set=settings, out=saved, overwrite=True)
            except InputError as error:
                return Outcome(training.folder, str(error))
            figures = hardened.origin.training
        if figures["failed"]:  # one that always gives the same answer cannot be fooled, and would look the best
            return Outcome(training.folder, " ".join(["Training failed.", *figures["warnings"]]))
        return Outcome(training.folder, self._attack(saved or hardened, out=run), figures["warnings"])


def _finished(folder: Path) -> Manifest | None:
    manifest = read_manifest(folder)
    return manifest if manifest and all((folder / name).exists() for name in manifest.files) else None
