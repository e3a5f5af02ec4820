"""An ONNX file that takes token ids and gives logits, run by onnxruntime on the processor."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime

from textward.errors import InputError
from textward.models.onnx_config import opening
from textward.models.onnx_tokens import Encoded
from textward.models.scores import Floats
from textward.text.display import listed, printable, quoted

_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_BATCH_TOKENS = 1024  # the activations of a batch stay in the cache
_FATAL = 4


class _Contents(NamedTuple):
    operators: set[str]
    last_operators: dict[str | None, str]
    """By output."""
    weight_files: list[str]


class Graph:
    def __init__(self, path: Path, *, ours: bool) -> None:
        self.path = path.absolute()
        self._stamp = _stamp(self.path)
        inputs = self._session.get_inputs()
        self._types = {each.name: np.dtype(each.type.removeprefix("tensor(").removesuffix(")")) for each in inputs}
        if "input_ids" not in self._types or not set(self._types) <= set(_INPUTS):
            raise InputError(f"{quoted(path, 300)} takes {listed(self._types)}, not some of {listed(_INPUTS)}.")
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "logits" if "logits" in outputs else outputs[0]
        if self._output != "logits" and (len(outputs) > 1 or "prob" in self._output.lower()):
            raise InputError(f"{quoted(path, 300)} gives {listed(outputs)}, and none of them is named logits.")
        shape = next(each.shape for each in inputs if each.name == "input_ids") or (None, None)
        self._rows, self.fixed_length = (size if isinstance(size, int) and size > 0 else None for size in shape)
        operators, last, _ = _Contents(set(), {}, []) if ours else self._contents
        if last.get(self._output) in ("Softmax", "Sigmoid"):  # they would be squashed twice
            raise InputError(f"{quoted(path, 300)} gives probabilities, not logits. Export it without its last step.")
        # Such a graph takes one scale from a whole batch, so texts would change each other's scores.
        self._alone = any(name.startswith("DynamicQuantize") for name in operators)
        self.steady = not any(name.startswith(("Random", "Dropout", "Bernoulli", "Multinomial")) for name in operators)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_session"}

    @cached_property
    def _session(self) -> Any:
        self._check_unchanged()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL  # errors are raised too
        options.enable_mem_pattern = False  # it keeps a plan for every shape of batch
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        options.add_session_config_entry("session.force_spinning_stop", "1")  # or idle threads burn the cores
        with opening(self.path.parent):
            return onnxruntime.InferenceSession(self.path, options, providers=["CPUExecutionProvider"])

    @cached_property
    def _contents(self) -> _Contents:
        import onnx_ir

        model = onnx_ir.load(self.path)
        nodes = [*model.graph.all_nodes(), *(node for part in model.functions.values() for node in part.all_nodes())]
        tensors = [value.const_value for graph in model.graphs() for value in graph.initializers.values()]
        tensors += [attribute.value for node in nodes for attribute in node.attributes.values()]
        apart = {str(tensor.location) for tensor in tensors if isinstance(tensor, onnx_ir.ExternalTensor)}
        if any(Path(name).is_absolute() or ".." in Path(name).parts for name in apart):
            raise InputError(f"{quoted(self.path, 300)} names weights outside its folder.")
        last = {output.name: _last_operator(output) for output in model.graph.outputs}
        return _Contents({node.op_type for node in nodes}, last, sorted(apart))

    def weight_files(self) -> list[str]:
        """Those besides the graph's own, from its folder."""
        self._check_unchanged()
        return self._contents.weight_files

    @cached_property
    def digest(self) -> str:
        digests = []
        for name in (self.path.name, *self.weight_files()):
            with (self.path.parent / name).open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return " ".join(digests)

    def _check_unchanged(self) -> None:
        if _stamp(self.path) != self._stamp:
            raise InputError(f"{quoted(self.path, 300)} has changed since it was loaded. Load it again.")

    def logits(self, texts: Sequence[Encoded], classes: int, padding_id: int) -> tuple[Floats, dict[int, str]]:
        """With the reason for each row that failed."""
        distinct = {text: position for position, text in enumerate(dict.fromkeys(texts))}
        rows, errors, session = np.zeros((len(distinct), classes)), {}, self._session
        batches = list(self._batches(list(distinct)))
        while batches:
            batch = batches.pop()
            try:
                [found] = session.run([self._output], self._feed(batch, padding_id))
            except Exception as error:  # onnxruntime's errors share no narrower class
                if len(batch) > 1:  # to find the text at fault
                    batches += [[text] for text in batch]
                else:
                    errors[batch[0]] = printable(str(error), 300)
                continue
            if found.shape != (self._rows or len(batch), classes):
                raise InputError(
                    f"{quoted(self.path, 300)} gives values of shape {found.shape}, not a logit for each of the "
                    f"{classes} classes in its config.json."
                )
            rows[[distinct[text] for text in batch]] = found[: len(batch)]
        failed = {row: errors[text] for row, text in enumerate(texts) if text in errors} if errors else {}
        return rows[[distinct[text] for text in texts]], failed

    def _batches(self, texts: list[Encoded]) -> Iterator[list[Encoded]]:
        """Of one length each. Padding moves sums in their last bit, which int8's rounding would magnify."""
        for length, same in groupby(sorted(texts, key=_length), _length):
            group = list(same)
            size = 1 if self._alone else self._rows or max(1, _BATCH_TOKENS // (self.fixed_length or length or 1))
            yield from (group[start : start + size] for start in range(0, len(group), size))

    def _feed(self, batch: list[Encoded], padding_id: int) -> dict[str, Any]:
        batch = batch + batch[-1:] * ((self._rows or 0) - len(batch))
        length = _length(batch[0])
        ids, mask, types, places = np.zeros((len(_INPUTS), len(batch), self.fixed_length or length or 1), np.int64)
        ids[:, :length], ids[:, length:] = [text.ids for text in batch], padding_id
        mask[:, :length], types[:, :length], places[:, :length] = 1, [text.types for text in batch], np.arange(length)
        given = dict(zip(_INPUTS, (ids, mask, types, places), strict=True))
        return {name: given[name].astype(kind, copy=False) for name, kind in self._types.items()}


def _last_operator(value: Any) -> str:
    while (node := value.producer()) and node.op_type in ("Identity", "Cast", "Reshape", "Squeeze"):
        value = node.inputs[0]
    return node.op_type if node else ""


def _length(text: Encoded) -> int:
    return len(text.ids)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None
