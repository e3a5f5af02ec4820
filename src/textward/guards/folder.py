"""A guard on disk: its stages as JSON and safetensors, and the bare model in a folder of its own."""

import hashlib
import json
import logging
import os
import pkgutil
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors import numpy as tensors

from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.guards import trust
from textward.guards.alarm import Alarm
from textward.guards.cleaning.cleaner import Cleaner, NewerRules
from textward.guards.corrector import Corrector, CorrectorState
from textward.guards.methods import GUARDS
from textward.guards.probe import Probe
from textward.guards.smoothing import Smoother
from textward.guards.stages import Stages
from textward.models.classifier import Classifier
from textward.models.derived import Derived
from textward.models.folder import (
    BARE_MODEL,
    EXPORT_FORMAT,
    GUARD_FORMAT,
    GUARD_STAGES,
    Manifest,
    Origin,
    writing_model_folder,
)
from textward.models.onnx_model import OnnxClassifier
from textward.storage import is_folder
from textward.text.display import quoted

_WEIGHTS = "detector.safetensors"
_log = logging.getLogger("textward")


class Blueprint(BaseModel):
    """What is known of a guard besides what its stages have learnt."""

    method: str
    """Of the stages after the cleaner, or "ward" or "clean" if there are none."""
    own: bool = False
    """Whether those are a user's code."""
    own_code: str | None = None
    model_code: str | None = None
    """Each as `module:object`, where it was given so."""
    probe: Probe | None = None
    calibration_rows: list[int] = []
    """The hashes of the rows that only set the threshold, and may set another."""


class _Stored(BaseModel):
    blueprint: Blueprint
    cleaner: dict[str, Any] | None
    smoother: Smoother | None
    detector: dict[str, Any] | None
    alarm: Alarm | None
    corrector: CorrectorState | None


def stages_digest(stages: Stages) -> str:
    stored = _stored(stages, Blueprint(method="")).model_dump()
    return hashlib.sha256(json.dumps(stored, sort_keys=True).encode() + _weights(stages)).hexdigest()


def is_weights(model: Classifier) -> bool:
    """Whether a guard's folder can hold it, as it can't a user's code."""
    return model.savable or isinstance(model, OnnxClassifier)


def spare_original(name: str | os.PathLike[str], folder: Path) -> None:
    """For a result that holds no copy of the weights in the folder `name`."""
    source = os.path.realpath(os.path.expanduser(name))  # noqa: PTH111
    if is_folder(source) and source in map(os.path.realpath, (folder, folder / BARE_MODEL)):
        raise InputError(f"{quoted(folder, 300)} holds the model that this is made from. Choose another --out.")


def write_guard(
    folder: Path,
    model: Classifier,
    stages: Stages,
    blueprint: Blueprint,
    origin: Origin,
    seen: SeenRows,
    overwrite: bool,
) -> None:
    inner = model
    while isinstance(inner, Derived):
        inner = inner.inner
    if inner is not model and is_weights(inner):
        spare_original(inner.name, folder)
    manifest = Manifest(
        **origin.model_dump(),
        format=EXPORT_FORMAT if isinstance(model, OnnxClassifier) else GUARD_FORMAT,
        export=model.export if isinstance(model, OnnxClassifier) else None,
        guarded=True,
        classes=list(model.classes),
        thresholds=model.rule.thresholds,
        max_length=model.max_length,
    )
    with writing_model_folder(folder, manifest, seen, overwrite) as draft:
        (draft / GUARD_STAGES).write_text(json.dumps(_stored(stages, blueprint).model_dump()))
        if stages.detector:
            (draft / _WEIGHTS).write_bytes(_weights(stages))
        if is_weights(model):
            model.save(draft / BARE_MODEL)
    if not (is_weights(model) or blueprint.model_code):
        _log.warning("The model is code, so only its guard was saved. Load them with tw.load(FOLDER, base=MODEL).")
    if blueprint.own and not blueprint.own_code:
        _log.warning("The guard's method is code, which was not saved. Load it with tw.load(FOLDER, method=METHOD).")
    for name in filter(None, (blueprint.model_code, blueprint.own_code)):
        try:
            trust.remember(name)
        except InputError as error:
            _log.warning(f"{error} To load this folder, set {trust.VARIABLE}={name}.")


def read_stages(folder: Path) -> tuple[Stages, Blueprint]:
    """Without any stage that is a user's code."""
    try:
        stored = _Stored.model_validate(json.loads((folder / GUARD_STAGES).read_bytes()))
        detector = None
        if stored.detector is not None and not stored.blueprint.own:
            kind = pkgutil.resolve_name(str(GUARDS[stored.blueprint.method].detector))
            detector = kind(stored.detector, tensors.load((folder / _WEIGHTS).read_bytes()))
        cleaner = None if stored.cleaner is None else Cleaner.from_state(stored.cleaner)
    except NewerRules:
        raise
    except OSError, ValueError, KeyError, TypeError, RuntimeError, ImportError, SafetensorError:
        raise InputError(f"{quoted(folder, 300)} is incomplete: its guard's files are missing or damaged.") from None
    corrector = Corrector(stored.corrector) if stored.corrector else None
    return Stages(cleaner, stored.smoother, detector, stored.alarm, corrector), stored.blueprint


def _stored(stages: Stages, blueprint: Blueprint) -> _Stored:
    return _Stored(
        blueprint=blueprint,
        cleaner=stages.cleaner.state() if stages.cleaner else None,
        smoother=stages.smoother,
        detector=stages.detector.state if stages.detector else None,
        alarm=stages.alarm,
        corrector=stages.corrector.state if isinstance(stages.corrector, Corrector) else None,
    )


def _weights(stages: Stages) -> bytes:
    arrays = stages.detector.arrays if stages.detector else {}
    return tensors.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
