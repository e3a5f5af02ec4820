"""`wrap`: from a user's own code to a classifier."""

from collections.abc import Iterable
from typing import Any, get_args

from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.estimator import EstimatorClassifier
from textward.models.function import FunctionClassifier
from textward.models.multi_label import one_label
from textward.models.scores import Kind
from textward.text.display import listed, quoted

BATCH_SIZE = 256


def wrap(
    model: Any,
    labels: Iterable[object] | None = None,
    *,
    output: Kind | None = None,
    name: str | None = None,
    batch_size: int = BATCH_SIZE,
    label: str | None = None,
    multi_label: bool = False,
    template: str | None = None,
) -> Classifier:
    """Make a classifier of a fitted scikit-learn pipeline, a `transformers` pipeline, or a function of a list of texts.

    The function returns, for each text, a row of logits or probabilities in the order of `labels`, a dict of them
    by label, one number (for the second of two classes) or a label. `output` says which, where that is unclear.
    Of a model that scores each label on its own, `label` picks one, and `multi_label` keeps all for `predict`.
    A zero-shot pipeline takes its classes from `labels`, and its sentence about each from `template`.
    """
    if output not in (None, *get_args(Kind)):
        raise InputError(f"output is one of {listed(get_args(Kind))}, not {quoted(output)}.")
    if batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}.")
    if isinstance(labels, str):
        raise InputError(f'labels is a list of class names, such as ["ham", "spam"], not {quoted(labels)}.')
    multi_label = multi_label or (label is not None and not knows_its_kind(model))
    if is_pipeline(model):
        from textward.models.pipelines import from_pipeline  # torch takes seconds to import

        wrapped = from_pipeline(model, name, None if labels is None else list(map(str, labels)), template, multi_label)
    elif template is not None:
        raise InputError("Only a zero-shot model takes a template.")
    else:
        name = name or getattr(model, "__name__", type(model).__name__)
        wrapped = _own_code(model, name, labels, output, batch_size, multi_label)
    return wrapped if label is None else one_label(wrapped, label)


def is_pipeline(model: Any, task: str = "") -> bool:
    return any(kind.__module__.startswith(f"transformers.pipelines.{task}") for kind in type(model).__mro__)


def knows_its_kind(model: Any) -> bool:
    """Whether it says itself if it is multi-label. For any other, naming a label says so."""
    return is_pipeline(model, "text_classification")


def _own_code(
    model: Any, name: str, labels: Iterable[object] | None, output: Kind | None, batch_size: int, multi_label: bool
) -> Classifier:
    if hasattr(model, "fit") and hasattr(model, "predict"):
        return EstimatorClassifier(model, name, labels, batch_size)
    if hasattr(model, "save_pretrained") and hasattr(model, "forward"):
        raise InputError("Save the model and its tokenizer with save_pretrained, and give that folder.")
    if not callable(model):
        raise InputError(f"A model is a name, a folder, a URL, a function or a pipeline, not {quoted(model)}.")
    if labels is None:
        raise InputError(f'Name the classes of {quoted(name)}: --labels ham,spam or wrap(function, ["ham", "spam"]).')
    return FunctionClassifier(model, name, labels, output, batch_size, multi_label=multi_label)
