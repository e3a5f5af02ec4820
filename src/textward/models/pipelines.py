"""A `transformers` pipeline as a classifier. Its model is neither moved nor changed."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from transformers import TextClassificationPipeline, ZeroShotClassificationPipeline

from textward.data.dataset import label_key
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.function import FunctionClassifier
from textward.models.hub import MULTI_LABEL, window
from textward.models.scores import Scores
from textward.models.tokens import Encoder
from textward.models.transformer import TransformerClassifier
from textward.models.zero_shot import TEMPLATE, ZeroShot, refuse_pairs
from textward.text.display import listed, quoted
from textward.text.edits import Fields

_BATCH_SIZE = 256
_PLAIN_READING = {"truncation", "max_length", "padding"}


class _CalledPipeline(FunctionClassifier):
    encoder: Encoder | None = None

    def visible(self, fields: Fields) -> tuple[int, ...]:
        return self.encoder.visible(fields) if self.encoder else super().visible(fields)


class _CalledZeroShot(FunctionClassifier):
    def score(self, inputs: Sequence[Fields]) -> Scores:
        refuse_pairs(inputs)
        return super().score(inputs)


def from_pipeline(
    pipeline: Any, name: str | None, labels: list[str] | None, template: str | None, multi_label: bool
) -> Classifier:
    name = name or getattr(pipeline.model, "name_or_path", None) or type(pipeline).__name__
    if isinstance(pipeline, ZeroShotClassificationPipeline):
        return _zero_shot(pipeline, name, labels, template, multi_label)
    if not isinstance(pipeline, TextClassificationPipeline):
        raise InputError(f"A {type(pipeline).__name__} does not classify texts. Use a text-classification pipeline.")
    if template is not None:
        raise InputError("Only a zero-shot model takes a template.")
    config: Any = pipeline.model.config
    classes = [config.id2label[index] for index in range(config.num_labels)]
    if labels is not None and set(map(label_key, labels)) != set(map(label_key, classes)):
        raise InputError(f"{quoted(name, 300)} names its own classes: {listed(classes)}. Use --label-map.")
    if config.problem_type == "regression":
        raise InputError(f"{quoted(name, 300)} is a regression model, not a classifier.")
    sigmoid = config.problem_type == MULTI_LABEL or config.num_labels == 1
    squash = getattr(pipeline._postprocess_params.get("function_to_apply"), "value", None)
    multi_label = multi_label or {"sigmoid": True, "softmax": False}.get(str(squash), sigmoid)
    if type(pipeline) is not TextClassificationPipeline:  # it may read texts, and score them, in its own way
        call = partial(_classify, pipeline, {})
        return _CalledPipeline(call, name, classes, None, _BATCH_SIZE, multi_label=multi_label)
    reading = pipeline._preprocess_params
    length = window(pipeline.model, pipeline.tokenizer, reading.get("max_length"))
    if _is_ordinary(pipeline.model) and reading.keys() <= _PLAIN_READING and reading.get("truncation", True) is True:
        return TransformerClassifier(name, pipeline.model, pipeline.tokenizer, length, multi_label=multi_label)
    options = {"truncation": reading.get("truncation") or True, "max_length": length, "function_to_apply": "none"}
    call = partial(_classify, pipeline, options)
    called = _CalledPipeline(call, name, classes, "logits", _BATCH_SIZE, multi_label=multi_label)
    called.encoder = Encoder(pipeline.tokenizer, length) if options["truncation"] is True else None
    return called


def _zero_shot(
    pipeline: Any, name: str, labels: list[str] | None, template: str | None, multi_label: bool
) -> Classifier:
    labels = labels or pipeline._preprocess_params.get("candidate_labels")
    if not labels:
        raise InputError('Name the classes for zero-shot: --labels ham,spam or wrap(pipeline, ["ham", "spam"]).')
    template = template or pipeline._preprocess_params.get("hypothesis_template", TEMPLATE)
    multi_label = multi_label or bool(pipeline._postprocess_params.get("multi_label")) or len(labels) == 1
    if type(pipeline) is ZeroShotClassificationPipeline and _is_ordinary(pipeline.model):
        return ZeroShot(TransformerClassifier(name, pipeline.model, pipeline.tokenizer), labels, template, multi_label)
    options = {"candidate_labels": labels, "hypothesis_template": template, "multi_label": multi_label}
    call = partial(_classify_zero_shot, pipeline, options)
    return _CalledZeroShot(call, name, labels, "probabilities", _BATCH_SIZE, multi_label=multi_label)


def _is_ordinary(model: Any) -> bool:
    """Whether our engines may run it: whole, in float32, on one device. Any other is left to its pipeline."""
    placed = {(weights.device, weights.dtype) for weights in model.parameters()}
    dispatched = any(hasattr(module, "_hf_hook") for module in model.modules())
    padded = getattr(model.config, "pad_token_id", None) is not None
    return placed == {(model.device, torch.float32)} and padded and not (dispatched or model.training)


def _classify(pipeline: Any, options: dict[str, Any], texts: list[Any]) -> Any:
    inputs = [text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]} for text in texts]
    return pipeline(inputs, top_k=None, **options)


def _classify_zero_shot(pipeline: Any, options: dict[str, Any], texts: list[Any]) -> Any:
    answers = (pipeline(text, **options) for text in texts)
    return [dict(zip(answer["labels"], answer["scores"], strict=True)) for answer in answers]
