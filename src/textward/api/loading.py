"""`load`: from whatever names a model to a Classifier."""

import importlib
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.folder import read_manifest
from textward.models.network_names import names_new_network
from textward.models.rule import Thresholds
from textward.models.wrapping import wrap
from textward.options import check_precision, whole_number
from textward.storage import folder_path
from textward.text.display import printable, quoted

PYTHON_OBJECT = re.compile(r"[\w.]{2,}:[\w.]+")
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", re.ASCII)


def load(
    model: Any,
    *,
    labels: str | Sequence[str] | None = None,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
    base: Any = None,
    method: Any = None,
) -> Classifier:
    """Load a hub name, a model folder or `module:object`; or take a Classifier or a scikit-learn pipeline.

    `labels` names a bare function's classes, as a list or as "ham,spam".
    `threshold` such as `{"spam": 0.3}` replaces the top-score rule. Predictions are in float32 at any `precision`.
    A guard's folder holds no code: `base` and `method` supply a model and a guard that are yours.
    """
    check_precision(precision)
    if base is not None or method is not None:
        if not _is_guard_folder(model):
            raise InputError("base and method are for loading the folder of a guard.")
        model, device = _guarded(model_name(model), base, method), device or "auto"
    return load_for(model, None, labels=labels, threshold=threshold, max_length=max_length, device=device)


def load_for(
    model: Any,
    new_classes: Sequence[str] | None,
    *,
    labels: str | Sequence[str] | None = None,
    threshold: Thresholds | None,
    max_length: int | None,
    device: str | None,
) -> Classifier:
    """As `load`, but a bare encoder gets a head for `new_classes`."""
    max_length = None if max_length is None else whole_number("--max-length", max_length, least=1)
    code = None
    if isinstance(model, str) and PYTHON_OBJECT.fullmatch(model) and not os.path.isdir(model):  # noqa: PTH112
        code, model = model, imported(model)
    elif _is_guard_folder(model):
        model, device = _guarded(model_name(model), None, None), device or "auto"
    elif isinstance(model, str | os.PathLike):
        name = model_name(model)
        from textward.models.transformer import TransformerClassifier  # torch takes seconds to import

        model, device = TransformerClassifier.load(name, new_classes), device or "auto"
    if isinstance(model, Classifier) and labels is not None:
        raise InputError(f"{quoted(model.name, 300)} names its own classes. Use --label-map, not --labels.")
    names = [name.strip() for name in labels.split(",")] if isinstance(labels, str) else labels
    classifier = model if isinstance(model, Classifier) else wrap(model, names)
    loaded = classifier.configured(threshold=threshold, max_length=max_length, device=device)
    loaded.code = code or loaded.code
    return loaded


def _is_guard_folder(model: Any) -> bool:
    if not isinstance(model, str | os.PathLike) or not os.path.isdir(os.path.expanduser(model)):  # noqa: PTH111, PTH112
        return False
    manifest = read_manifest(folder_path(model))
    return bool(manifest and manifest.guarded)


def _guarded(name: str, base: Any, method: Any) -> Classifier:
    from textward.guards.opening import open_guard  # so that other commands start sooner

    def bare(given: Any, classes: Sequence[str]) -> Classifier:
        code = given if isinstance(given, str) and PYTHON_OBJECT.fullmatch(given) else None
        thing = imported(code) if code else given
        named = None if isinstance(thing, Classifier | str | os.PathLike) else classes
        model = load_for(
            thing,
            None,
            labels=named,
            threshold=None,
            max_length=None,
            device="cpu" if isinstance(thing, Path) else None,
        )
        model.code = code or model.code
        return model

    return open_guard(name, base, method, bare, imported)


def model_name(model: str | os.PathLike[str]) -> str:
    if names_new_network(model):
        raise InputError(f"{quoted(model)} is untrained. Train it first: textward harden {model} DATA --out FOLDER")
    name = os.path.expanduser(model)  # noqa: PTH111 (keeps the spelling that was typed)
    if not os.path.isdir(name):  # noqa: PTH112 (no error on names that are too long)
        if not (isinstance(model, str) and _HUB_NAME.fullmatch(name)) or os.path.isfile(name):  # noqa: PTH113
            raise InputError(f"Cannot load {quoted(name, 300)}: it is not a folder, a hub name or module:object.")
    elif not Path(name, "config.json").is_file() and not _is_guard_folder(name):
        raise InputError(f"Cannot load {quoted(name, 300)}: the folder holds no model (it has no config.json).")
    return name


def imported(name: str) -> Any:
    """The user named this code, which may lie in the working folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    importlib.invalidate_caches()
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(
            f"Cannot import {quoted(name)}: {type(error).__name__}: {printable(str(error), 300)}"
        ) from error
