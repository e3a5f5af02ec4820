"""Choosing the number format that screens an attack's candidates."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from textward.errors import InputError
from textward.models.devices import half_precision, has_onednn
from textward.models.kernels import full_precision_kernels
from textward.models.networks import WordNetwork
from textward.models.packed import PackedModel, anatomy
from textward.models.quick_networks import quick_network
from textward.models.scores import Floats
from textward.models.tokens import Encoder, Tokens, length_batches
from textward.text.edits import Fields

_PROCESSOR_TOKENS = 2048  # the activations of a batch stay in the cache
_ACCELERATOR_TOKENS = 16384
_SHARING_TOKENS = 131072  # the more texts meet in a batch, the more they share
_SAMPLE_TEXTS = 96
_SAMPLE_TOKENS = 4096
_FEWEST_CALIBRATION_TEXTS, _FEWEST_CALIBRATION_TOKENS = 8, 200  # either will do
_PIECE = 24  # tokens
_FEWEST_PROBES = 8  # the error on one or two may be near 0 by luck
_MOST_PROBES, _LONGEST_PROBE = 32, 128  # the model's own pass on them is most of the cost of choosing
_NARROWEST = 256  # a narrower model spends its time outside the matrix products
_LARGEST_ERROR = 0.05  # of the typical margin
_ERRORS_IN_TOLERANCE = 4  # errors near the boundary are about twice the average, and we allow twice that


class Engine(NamedTuple):
    name: str
    forward: Callable[[Sequence[Tokens]], Tensor]
    device: torch.device
    padding: float
    """The share of padding that a batch may hold."""
    most_tokens: int | None = None

    def outputs(self, tokens: Sequence[Tokens], width: int) -> Floats:
        distinct = list(dict.fromkeys(tokens))
        rows = np.empty((len(distinct), width))
        with torch.no_grad():
            for batch in batches(distinct, self.device, self.padding, self.most_tokens):
                rows[batch] = self.forward([distinct[position] for position in batch]).float().cpu().numpy()
        positions = {text: position for position, text in enumerate(distinct)}
        return rows[[positions[text] for text in tokens]]


def batches(
    tokens: Sequence[Tokens], device: torch.device, padding: float, most: int | None = None
) -> Iterator[list[int]]:
    most = most or (_PROCESSOR_TOKENS if device.type == "cpu" else _ACCELERATOR_TOKENS)
    return length_batches([len(text.ids) for text in tokens], most, padding)


def tolerable_padding(model: Any) -> float:
    """Only families that we know are trusted to ignore it. On a GPU, another batch costs more than padding does."""
    trusted = isinstance(model, WordNetwork) or anatomy(model)
    return 0.0 if not trusted else 0.2 if model.device.type == "cpu" else 0.6


def ordinary_engine(model: Any, encoder: Encoder, half: torch.dtype | None = None) -> Engine:
    """The model's own forward pass."""
    device = model.device

    def forward(batch: Sequence[Tokens]) -> Tensor:
        with torch.autocast(device.type, half) if half else full_precision_kernels(device):
            logits: Tensor = model(**encoder.padded(batch, device)).logits
            return logits

    return Engine(_name(half) if half else "direct", forward, device, tolerable_padding(model))


def choose_engine(
    model: Any, encoder: Encoder, samples: Sequence[Fields], precision: str, name: str | None
) -> tuple[Engine, float]:
    """The lowest precision that agrees with the model on `samples` and is quicker, with its tolerance in logits."""
    calibration, probes = _calibration_and_probes(encoder, samples)
    builders = _builders(model, encoder, calibration, precision)
    ordinary = ordinary_engine(model, encoder)
    if name not in (None, ordinary.name, *builders):
        raise InputError(f"This run screened its candidates in {name}, which is not available here. Use another --out.")
    expected, ordinary_seconds = _timed(ordinary, probes, model.config.num_labels)
    for candidate, build in builders.items():
        if name in (None, candidate):
            with torch.no_grad():
                engine = build()
            logits, seconds = _timed(engine, probes, model.config.num_labels)
            errors = _margins(logits - expected)
            # A GPU's time on so few texts is all overhead.
            quick = candidate == "float32" or model.device.type != "cpu" or seconds < ordinary_seconds
            # By the mean, so that one unlucky probe doesn't halve the speed. It still widens the tolerance.
            if name or (quick and errors.mean() <= _LARGEST_ERROR * _margins(expected).mean()):
                return engine, 0.0 if candidate == "float32" else _ERRORS_IN_TOLERANCE * math.sqrt((errors**2).mean())
    return ordinary, 0.0


def _builders(
    model: Any, encoder: Encoder, calibration: Sequence[Tokens], precision: str
) -> dict[str, Callable[[], Engine]]:
    """The engines that this model and device allow, quickest first."""
    device, parts = model.device, anatomy(model)
    if isinstance(model, WordNetwork) and device.type == "cpu":
        return {"float32": lambda: Engine("float32", quick_network(model), device, 0.5, _SHARING_TOKENS)}
    reduced = precision == "auto" and model.get_input_embeddings().embedding_dim >= _NARROWEST
    half = half_precision(device) if reduced else None
    if parts is None or device.type != "cpu":  # a GPU would wait on the packed model's many small steps
        return {_name(half): lambda: ordinary_engine(model, encoder, half)} if half else {}

    def packed(name: str, dtype: torch.dtype, texts: Sequence[Tokens] = ()) -> dict[str, Callable[[], Engine]]:
        return {name: lambda: Engine(name, PackedModel(parts, dtype, texts), device, 1.0)}

    builders: dict[str, Callable[[], Engine]] = {}
    if reduced and has_onednn(device) and _is_enough(calibration):
        builders |= packed("int8", torch.float32, calibration)
    if half:
        builders |= packed(_name(half), half)
    return builders | packed("float32", torch.float32)


def _calibration_and_probes(encoder: Encoder, samples: Sequence[Fields]) -> tuple[list[Tokens], list[Tokens]]:
    """Probes splice the halves of two texts, which brings many of them near the boundary, where errors matter."""
    spread = encoder.encode(samples[:: max(1, len(samples) // _SAMPLE_TEXTS)][:_SAMPLE_TEXTS])
    fitting = int((np.cumsum([len(text.ids) for text in spread]) <= _SAMPLE_TOKENS).sum())
    chosen = spread[: max(fitting, 2 * _FEWEST_CALIBRATION_TEXTS)]
    others = chosen[1::2] or chosen
    if len(chosen[::2]) < _FEWEST_CALIBRATION_TEXTS and _is_enough(chosen[::2]):  # few long texts must give many probes
        others = [piece for text in others for piece in _pieces(text)]
        if len(others) < _FEWEST_PROBES:
            others += [piece for text in chosen[::2] for piece in _pieces(text)]
    others = others[:_MOST_PROBES]
    return sorted(chosen[::2], key=lambda text: len(text.ids)), list(map(_spliced, others, others[::-1], strict=True))


def _is_enough(calibration: Sequence[Tokens]) -> bool:
    tokens = sum(len(text.ids) for text in calibration)
    return len(calibration) >= _FEWEST_CALIBRATION_TEXTS or tokens >= _FEWEST_CALIBRATION_TOKENS


def _pieces(text: Tokens) -> Iterator[Tokens]:
    """Each keeps the special tokens at the ends."""
    for start in range(1, max(2, len(text.ids) - _PIECE), _PIECE):
        ids, types = (row and row[:1] + row[:-1][start : start + _PIECE] + row[-1:] for row in text)
        yield Tokens(ids or (), types)


def _spliced(first: Tokens, second: Tokens) -> Tokens:
    head = slice(min(len(first.ids), _LONGEST_PROBE) // 2)
    tail = slice(max(len(second.ids) // 2, len(second.ids) - _LONGEST_PROBE // 2), None)
    types = first.types[head] + second.types[tail] if first.types and second.types else None
    return Tokens(first.ids[head] + second.ids[tail], types)


def _timed(engine: Engine, probes: Sequence[Tokens], width: int) -> tuple[Floats, float]:
    engine.outputs(probes[:1], width)
    start = time.process_time()  # unlike the clock, hardly moved by other programs
    return engine.outputs(probes, width), time.process_time() - start


def _margins(logits: Floats) -> Floats:
    """For each row, the root mean square of the gap between two classes."""
    return np.asarray(np.sqrt(2 * logits.var(axis=1, ddof=1)))


def _name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
