"""What a Hugging Face folder's JSON files say about a classifier, read without transformers."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textward.errors import InputError
from textward.text.display import first_line, quoted

_COUNTING_FROM_PADDING = ("roberta", "camembert", "mpnet", "longformer", "data2vec-text", "ibert", "luke", "xmod")

Json = dict[str, Any]


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Turns whatever stops a model from loading into one message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # onnxruntime and tokenizers raise their own kinds, and bare Exceptions
        raise InputError(f"Cannot load the ONNX model in {quoted(folder, 300)}: {first_line(error, 300)}") from error


def read_json(path: Path) -> Json:
    """Empty if there is no such file."""
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except ValueError, TypeError:
        raise InputError(f"{quoted(path, 300)} is damaged: it is not a JSON object.") from None


def class_names(config: Json, name: str, multi_label: bool) -> list[str]:
    kinds = config.get("architectures") or ()
    if kinds and not any(kind.endswith("ForSequenceClassification") for kind in kinds):
        raise InputError(f"{quoted(name, 300)} is a {quoted(kinds[0])}, which has no head for classifying texts.")
    names = config.get("id2label") or {str(index): f"LABEL_{index}" for index in range(config.get("num_labels", 2))}
    if not multi_label and (config.get("problem_type") == "regression" or len(names) < 2):
        raise InputError(f"{quoted(name, 300)} is a regression model, not a classifier.")
    return [names[str(index)] for index in range(len(names))]


def positions(config: Json) -> int:
    """The most tokens that the weights can take; negative if the files don't say."""
    most = int(config.get("max_position_embeddings") or config.get("n_positions") or -1)
    if any(family in str(config.get("model_type")) for family in _COUNTING_FROM_PADDING):
        most -= config.get("pad_token_id", 1) + 1
    return most
