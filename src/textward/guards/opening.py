"""From a guard's folder to a guarded model. The folder's own say-so never runs any code."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from textward.errors import InputError
from textward.guards import trust
from textward.guards.folder import read_stages
from textward.guards.guarded import Guarded
from textward.guards.own import OwnStages
from textward.models.classifier import Classifier
from textward.models.folder import BARE_MODEL, Origin, read_manifest, read_seen_rows
from textward.models.model_options import is_url
from textward.text.display import listed, quoted

_log = logging.getLogger("textward")


def open_guard(
    name: str,
    base: Any,
    method: Any,
    load_model: Callable[[Any, Sequence[str]], Classifier],
    imported: Callable[[str], Any],
) -> Guarded:
    """`base` and `method` are the user's code, or its name, or None to go by the folder."""
    folder = Path(name)
    manifest, (stages, blueprint) = read_manifest(folder), read_stages(folder)
    assert manifest
    if BARE_MODEL in manifest.files:
        if base is not None:
            raise InputError(f"{quoted(name, 300)} holds its own model. Leave base out.")
        inner = read_manifest(folder / BARE_MODEL)
        if inner is None or inner.guarded:
            raise InputError(f"{quoted(name, 300)} is incomplete: its {BARE_MODEL} folder is missing or damaged.")
        base = folder / BARE_MODEL
    if method is not None and not blueprint.own:
        raise InputError(f"{quoted(name, 300)} holds its own method. Leave method out.")
    if blueprint.own:
        method = _named_code(name, "method", blueprint.own_code) if method is None else method
    model = load_model(_named_code(name, "base", blueprint.model_code) if base is None else base, manifest.classes)
    if list(model.classes) != manifest.classes:
        raise InputError(f"This guard is for the classes {listed(manifest.classes)}, not {listed(model.classes)}.")
    if manifest.thresholds or manifest.max_length != model.max_length:
        model = model.configured(threshold=manifest.thresholds, max_length=manifest.max_length)
    if stages.alarm and model.rule.thresholds != manifest.thresholds:
        raise InputError("This guard was set for a model without thresholds. Guard the model again with them.")
    if blueprint.probe and not blueprint.probe.fits(model):
        _log.warning(
            "Warning: The model no longer answers as it did when this guard's threshold was set, so the share of false "
            "alarms is unknown. Guard it again."
        )
    if blueprint.own:
        code = imported(method) if isinstance(method, str) else method
        own = OwnStages(code, blueprint.method, detects=stages.alarm is not None)
        if (own.detector is None) != (stages.alarm is None) or (own.corrector is None) == (stages.corrector is None):
            raise InputError(f"{quoted(name, 300)} was fitted with other stages than this method has. Guard it again.")
        stages = replace(stages, detector=own.detector, corrector=own.corrector or stages.corrector)
    guarded = Guarded(model, stages, blueprint, Origin(**manifest.model_dump()), read_seen_rows(folder))
    guarded.name = name
    return guarded


def _named_code(folder: str, keyword: str, code: str | None) -> str:
    part = "model" if keyword == "base" else "method"
    if code is None:
        raise InputError(
            f"The {part} of the guard in {quoted(folder, 300)} is code, which a folder can't hold. Give it in Python: "
            f"tw.load(FOLDER, {keyword}=...). For the command line, fit the guard with the {part} as module:object."
        )
    if not trust.is_trusted(code):
        named = quoted(code, 2000)
        risk = (
            f"{named}, which would be sent your texts"
            if is_url(code)
            else f"the code {named}, which would have to be run"
        )
        raise InputError(
            f"The {part} of the guard in {quoted(folder, 300)} is {risk}. "
            f"If it is yours, set {trust.VARIABLE} to that name, or use tw.load(FOLDER, {keyword}=...)."
        )
    return code
