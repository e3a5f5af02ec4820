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
from textward.models.model_options import ModelOptions, is_url
from textward.models.multi_label import one_label
from textward.models.network_names import names_new_network
from textward.models.onnx_model import OnnxClassifier, is_onnx_folder
from textward.models.rule import Thresholds
from textward.models.swap import finish_swap
from textward.models.wrapping import BATCH_SIZE, is_pipeline, knows_its_kind, wrap
from textward.models.zero_shot import ZeroShot
from textward.options import check_precision, whole_number
from textward.storage import folder_path, is_folder
from textward.text.display import described, quoted

PYTHON_OBJECT = re.compile(r"[\w.]{2,}:[\w.]+")
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", re.ASCII)
_HOST_AND_PORT = re.compile(r"[\w.-]{2,253}:\d{1,5}(/|$)")
_ZERO_SHOT = ("zero_shot", "labels", "template", "multi_label")


def load(
    model: Any,
    /,
    *,
    labels: str | Sequence[str] | None = None,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
    base: Any = None,
    method: Any = None,
    **options: Any,
) -> Classifier:
    """Load a hub name, a model folder, a URL or `module:object`; or take a Classifier, a pipeline or a function.

    `labels` names a bare function's classes, as a list or as "ham,spam".
    `threshold` such as `{"spam": 0.3}` replaces the top-score rule. `predict` is in float32 at any `precision`.
    A guard's folder holds no code: `base` and `method` supply a model and a guard that are yours.
    `options` are those that may follow a name as in "NAME#label=toxic", such as `zero_shot`, `model` and `rate`.
    """
    check_precision(precision)
    running: dict[str, Any] = {"threshold": threshold, "max_length": max_length, "device": device}
    return load_for(model, None, labels=labels, base=base, method=method, **running, **options)


def load_for(model: Any, new_classes: Sequence[str] | None, /, **options: Any) -> Classifier:
    """As `load`, but a bare encoder gets a head for `new_classes`."""
    loaded = load_any(model, new_classes, **options)
    loaded.require_one_label()
    return loaded


def load_any(
    model: Any,
    new_classes: Sequence[str] | None,
    known_classes: Sequence[str] | None = None,
    /,
    *,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    device: str | None = None,
    base: Any = None,
    method: Any = None,
    **keywords: Any,
) -> Classifier:
    """As `load_for`, but it may be multi-label. `known_classes` serve a model that doesn't name its own."""
    max_length = None if max_length is None else whole_number("--max-length", max_length, least=1)
    model, options = ModelOptions.split(model, keywords)
    if isinstance(model, str) and _HOST_AND_PORT.match(model) and not is_folder(model):
        raise InputError("A model's URL starts with http:// or https://.")
    is_code = isinstance(model, str) and PYTHON_OBJECT.fullmatch(model) and not is_folder(model)
    if (base is not None or method is not None) and not _is_guard_folder(model):
        raise InputError("base and method are for loading the folder of a guard.")
    labels = options.labels or (list(known_classes) if known_classes and options.label is None else None)
    code: str | None
    if is_url(model):
        from textward.models.remote.opening import open_endpoint  # so that other commands start sooner

        opened: Classifier = open_endpoint(model, options.model_copy(update={"labels": labels}))
        code = opened.code
    elif isinstance(model, str | os.PathLike) and not is_code:
        name, device = model_name(model), device or "auto"
        opened = _from_files(name, None if options.zero_shot else new_classes, options, base, method)
        opened = _zero_shot(opened, options, labels)
        whole = str(Path(name).resolve()) if is_folder(name) else name
        code = options.written_after(whole) if options.zero_shot or options.label else None
    else:
        opened = _from_object(imported(model) if is_code else model, options, labels)
        code = options.written_after(model) if is_code else None if options.label else opened.code
    if options.label is not None:
        opened, threshold = one_label(opened, options.label, threshold), None
    loaded = opened.configured(threshold=threshold, max_length=max_length, device=device)
    loaded.code = code
    return loaded


def _from_files(
    name: str, new_classes: Sequence[str] | None, options: ModelOptions, base: Any, method: Any
) -> Classifier:
    is_guard, multi_label = _is_guard_folder(name), bool(options.multi_label and not options.zero_shot)
    own = _ZERO_SHOT if options.zero_shot else () if is_guard else ("multi_label",)
    options.allow(quoted(name, 300), *own)
    if is_guard:
        return _guarded(name, base, method)
    if is_onnx_folder(name):
        return OnnxClassifier.load(name, multi_label)
    from textward.models.transformer import TransformerClassifier  # torch takes seconds to import

    return TransformerClassifier.load(name, new_classes, multi_label)


def _from_object(model: Any, options: ModelOptions, labels: list[str] | None) -> Classifier:
    if isinstance(model, Classifier):
        options.allow(quoted(model.name, 300), *(_ZERO_SHOT if options.zero_shot else ()))
        return _zero_shot(model, options, labels)
    if is_pipeline(model, "zero_shot_classification"):
        options.allow("A zero-shot pipeline", *_ZERO_SHOT)
        labels = options.zero_shot if isinstance(options.zero_shot, list) else labels
    elif is_pipeline(model):
        options.allow("This pipeline", "labels", "multi_label")
        labels = options.labels
    else:
        options.allow("A function or a scikit-learn pipeline", "labels", "multi_label", "output", "batch_size")
    multi_label = bool(options.multi_label) if knows_its_kind(model) else options.independent
    given: dict[str, Any] = {"output": options.output, "batch_size": options.batch_size or BATCH_SIZE}
    return wrap(model, labels, multi_label=multi_label, template=options.template, **given)


def _zero_shot(model: Classifier, options: ModelOptions, labels: list[str] | None) -> Classifier:
    if not options.zero_shot:
        return model
    if not (classes := labels if options.zero_shot is True else options.zero_shot) or not all(classes):
        raise InputError("Name the classes for zero-shot: MODEL#zero-shot=ham,spam.")
    if model.guard:
        raise InputError("Zero-shot needs a bare model. Guard MODEL#zero-shot=... instead.")
    return ZeroShot(model, classes, options.template, options.independent)


def _is_guard_folder(model: Any) -> bool:
    if not is_folder(model):
        return False
    finish_swap(folder_path(model))
    manifest = read_manifest(folder_path(model))
    return bool(manifest and manifest.guarded)


def _guarded(name: str, base: Any, method: Any) -> Classifier:
    from textward.guards.opening import open_guard  # so that other commands start sooner

    def bare(given: Any, classes: Sequence[str]) -> Classifier:
        model = load_any(given, None, classes, device="cpu" if isinstance(given, Path) else None)
        model.require_one_label()
        return model

    return open_guard(name, base, method, bare, imported)


def model_name(model: str | os.PathLike[str]) -> str:
    if names_new_network(model):
        raise InputError(f"{quoted(model)} is untrained. Train it first: textward harden {model} DATA --out FOLDER")
    if isinstance(model, str) and "://" in model:  # not repeated, as it may hold a key
        raise InputError("Cannot load this URL. Only a classifier can be one, and it starts with http:// or https://.")
    name = os.path.expanduser(model)  # noqa: PTH111 (keeps the spelling that was typed)
    if not is_folder(name):
        if not (isinstance(model, str) and _HUB_NAME.fullmatch(name)) or os.path.isfile(name):  # noqa: PTH113
            raise InputError(
                f"Cannot load {quoted(name, 300)}: it is not a folder, a hub name, a URL or module:object."
            )
        return name
    finish_swap(Path(name))
    if not Path(name, "config.json").is_file() and not (_is_guard_folder(name) or is_onnx_folder(name)):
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
        raise InputError(f"Cannot import {quoted(name)}: {described(error)}") from error
