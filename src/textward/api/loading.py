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
from textward.models.network_names import names_new_network
from textward.models.rule import Thresholds
from textward.models.wrapping import wrap
from textward.options import check_precision, whole_number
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
) -> Classifier:
    """Load a hub name, a model folder or `module:object`; or take a Classifier or a scikit-learn pipeline.

    `labels` names a bare function's classes, as a list or as "ham,spam".
    `threshold` such as `{"spam": 0.3}` replaces the top-score rule. Predictions are in float32 at any `precision`.
    """
    check_precision(precision)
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
    if isinstance(model, str) and PYTHON_OBJECT.fullmatch(model) and not os.path.isdir(model):  # noqa: PTH112
        model = imported(model)
    elif isinstance(model, str | os.PathLike):
        name = _model_name(model)
        from textward.models.transformer import TransformerClassifier  # torch takes seconds to import

        model, device = TransformerClassifier.load(name, new_classes), device or "auto"
    if isinstance(model, Classifier) and labels is not None:
        raise InputError(f"{quoted(model.name, 300)} names its own classes. Use --label-map, not --labels.")
    names = [name.strip() for name in labels.split(",")] if isinstance(labels, str) else labels
    classifier = model if isinstance(model, Classifier) else wrap(model, names)
    return classifier.configured(threshold=threshold, max_length=max_length, device=device)


def _model_name(model: str | os.PathLike[str]) -> str:
    if names_new_network(model):
        raise InputError(f"{quoted(model)} is untrained. Train it first: textward harden {model} DATA --out FOLDER")
    name = os.path.expanduser(model)  # noqa: PTH111 (keeps the spelling that was typed)
    if not os.path.isdir(name):  # noqa: PTH112 (no error on names that are too long)
        if not (isinstance(model, str) and _HUB_NAME.fullmatch(name)) or os.path.isfile(name):  # noqa: PTH113
            raise InputError(f"Cannot load {quoted(name, 300)}: it is not a folder, a hub name or module:object.")
    elif not Path(name, "config.json").is_file():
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
