"""From a Hugging Face model to the files of an ONNX folder, in Optimum's layout."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor

from textward.errors import InputError
from textward.models.hub import quiet
from textward.models.onnx_model import GRAPH
from textward.models.transformer import TransformerClassifier
from textward.text.display import first_line, quoted

_OPSET = 20
_LARGEST_FILE = 1_900_000_000  # protobuf stops at 2 GiB
_TRACED = [("A first text, which is the longer.",), ("a",), ("The third",)]


class _Logits(torch.nn.Module):
    def __init__(self, model: Any, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: Tensor) -> Tensor:
        logits: Tensor = self.model(**dict(zip(self.names, inputs, strict=True))).logits
        return logits


def traced(classifier: TransformerClassifier) -> ir.Model:
    """For any number of texts of any length. The classifier is on the processor."""
    encoder = classifier.encoder
    example = encoder.padded(encoder.encode(_TRACED), torch.device("cpu"))
    free = {0: "batch", 1: "tokens"}
    try:
        with _silent():
            program = torch.onnx.export(
                _Logits(classifier.model, list(example)).eval(),
                tuple(example.values()),
                input_names=list(example),
                output_names=["logits"],
                dynamic_shapes=((free,) * len(example),),
                opset_version=_OPSET,
                verbose=False,
            )
    except Exception as error:  # the tracer and the translator each raise their own kinds
        cause = first_line(error.__cause__ or error)
        raise InputError(f"torch cannot write {quoted(classifier.name, 300)} as ONNX: {cause}") from error
    assert program
    model: ir.Model = program.model
    if any(isinstance(size, int) for value in model.graph.inputs for size in value.shape or ()):
        raise InputError(f"torch can write {quoted(classifier.name, 300)} as ONNX only for texts of one length.")
    ClearMetadataAndDocStringPass()(model)  # stack traces, with this machine's paths
    return model


def write_files(folder: Path, model: ir.Model, classifier: TransformerClassifier) -> None:
    size = sum(value.const_value.nbytes for value in model.graph.initializers.values() if value.const_value)
    ir.save(model, folder / GRAPH, external_data=f"{GRAPH}_data" if size > _LARGEST_FILE else None)
    tokenizer, config = copy.deepcopy(classifier.tokenizer), copy.deepcopy(classifier.model.config)
    tokenizer.model_max_length = classifier.max_length
    for side in ("truncation_side", "padding_side"):  # only what is in init_kwargs is saved
        tokenizer.init_kwargs[side] = getattr(tokenizer, side)
    config.architectures = None  # a class of the user's own may have any name
    if (kind := type(classifier.model).__name__).endswith("ForSequenceClassification"):
        config.architectures = [kind]
    with quiet():
        config.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


@contextmanager
def _silent() -> Iterator[None]:
    """The exporter's remarks are about torch's own workings."""
    log = logging.getLogger("torch.onnx")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with quiet(), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.setLevel(level)
