"""`wrap`: from a user's own code to a classifier."""

from collections.abc import Iterable
from typing import Any, get_args

from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.estimator import EstimatorClassifier
from textward.models.function import FunctionClassifier
from textward.models.scores import Kind
from textward.text.display import listed, quoted

_BATCH_SIZE = 256


def wrap(
    model: Any,
    labels: Iterable[object] | None = None,
    *,
    output: Kind | None = None,
    name: str | None = None,
    batch_size: int = _BATCH_SIZE,
) -> Classifier:
    """Make a classifier of a fitted scikit-learn pipeline, or of a function that takes a list of texts.

    The function returns, for each text, a row of logits or probabilities in the order of `labels`, a dict of them
    by label, one number (for the second of two classes) or a label. `output` says which, where that is unclear.
    """
    if output not in (None, *get_args(Kind)):
        raise InputError(f"output is one of {listed(get_args(Kind))}, not {quoted(output)}.")
    if batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}.")
    if isinstance(labels, str):
        raise InputError(f'labels is a list of class names, such as ["ham", "spam"], not {quoted(labels)}.')
    name = name or getattr(model, "__name__", type(model).__name__)
    if hasattr(model, "fit") and hasattr(model, "predict"):
        return EstimatorClassifier(model, name, labels, batch_size)
    if hasattr(model, "save_pretrained") and hasattr(model, "forward"):
        raise InputError("Save the model and its tokenizer with save_pretrained, and give that folder.")
    if not callable(model):
        raise InputError(f"A model is a name, a folder, a function or a scikit-learn pipeline, not {quoted(model)}.")
    if labels is None:
        raise InputError(f'Name the classes of {quoted(name)}: --labels ham,spam or wrap(function, ["ham", "spam"]).')
    return FunctionClassifier(model, name, labels, output, batch_size)
