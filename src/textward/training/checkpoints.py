"""The state of an unfinished training, kept in its model folder so that the same command can go on from it."""

import json
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from textward.errors import InputError
from textward.models.folder import CHECKPOINT
from textward.storage import changed_inputs, held_alone
from textward.text.display import joined, printable, quoted
from textward.training.parts import Hopeless

_STATE = "state.safetensors"
_DESCRIPTION = "description"
_WORK_FOR_EACH_WRITE = 20  # times as long as a write takes
_log = logging.getLogger("textward")


class Checkpoints:
    def __init__(self, folder: Path, overwrite: bool, seconds: float, writes: bool) -> None:
        self._folder, self._path = folder, folder / CHECKPOINT / _STATE
        self._overwrite, self._seconds, self._writes = overwrite, seconds, writes
        self._identity: dict[str, Any] = {}
        self._written, self._write_seconds = time.monotonic(), 0.0
        self._failed = False

    def earlier(self, identity: dict[str, Any]) -> Any:
        """The saved state of the training that `identity` describes, or None."""
        self._identity = identity | {"textward's version": version("textward")}
        if not self._path.exists():
            return None
        try:
            with safe_open(self._path, "pt") as file:
                if not (changed := changed_inputs(json.loads(file.metadata()["identity"]), self._identity)):
                    state = _unpacked(json.loads(file.get_tensor(_DESCRIPTION).numpy().tobytes()), file)
                    _log.info("Resuming from the checkpoint.")
                    return state
            problem = f"which differs in {joined(changed)}. Repeat its command to resume it"
        except SafetensorError, ValueError, KeyError, TypeError:
            problem = "whose checkpoint is damaged. Choose another --out"
        if self._overwrite:
            return None
        raise InputError(
            f"The folder {quoted(self._folder, 300)} holds an unfinished training, {problem}, "
            "or start again with --overwrite (overwrite=True)."
        )

    def is_due(self, epoch_ended: bool) -> bool:
        waited = time.monotonic() - self._written
        worthwhile = waited >= min(self._seconds, _WORK_FOR_EACH_WRITE * self._write_seconds)
        return self._writes and (worthwhile if epoch_ended else waited >= self._seconds)

    def write(self, state: Any) -> None:
        started, draft = time.monotonic(), self._path.with_name("draft")
        tensors: dict[str, Tensor] = {}
        described = json.dumps(_packed(state, tensors)).encode()  # too long for the header, if it holds texts
        tensors[_DESCRIPTION] = torch.frombuffer(bytearray(described), dtype=torch.uint8)
        try:
            save_file(tensors, draft, {"identity": json.dumps(self._identity)})
            draft.replace(self._path)
        except (OSError, SafetensorError) as error:
            draft.unlink(missing_ok=True)
            if not self._failed:
                _log.warning(
                    f"Warning: Training goes on, but a checkpoint could not be written: {printable(str(error))}"
                )
            self._failed = True
        self._written = time.monotonic()
        self._write_seconds = self._written - started


@contextmanager
def checkpoints_in(folder: Path | None, overwrite: bool, seconds: float, writes: bool) -> Iterator[Checkpoints | None]:
    """A checkpoint stays behind only if the work was cut off, and could go on from it."""
    checkpoints = Checkpoints(folder, overwrite, seconds, writes) if folder else None
    if not (folder and writes):
        yield checkpoints
        return
    own = folder / CHECKPOINT
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    with ExitStack() as tidying, held_alone(own, f"Another process is training into {quoted(folder, 300)}."):
        tidying.callback(_tidy, own, made)  # once the lock is given up, and only if it was held
        try:
            yield checkpoints
        except Hopeless:
            (own / _STATE).unlink(missing_ok=True)
            raise
        (own / _STATE).unlink(missing_ok=True)


def _tidy(own: Path, made: list[Path]) -> None:
    if not (own / _STATE).exists():
        shutil.rmtree(own, ignore_errors=True)
        with suppress(OSError):  # it is not empty
            for path in made:
                path.rmdir()


def _packed(value: Any, tensors: dict[str, Tensor]) -> Any:
    """As JSON, with the tensors set aside. Nothing is pickled."""
    if isinstance(value, Tensor):
        name = f"{value.device} {value.data_ptr()} {value.dtype} {list(value.shape)}"  # tied weights are kept once
        tensors[name] = value.detach().contiguous()
        return {"tensor": name}
    if isinstance(value, dict):
        pairs = [[key, _packed(each, tensors)] for key, each in value.items()]
        return {"dict": pairs, "versions": getattr(value, "_metadata", None)}
    if isinstance(value, list | tuple):
        return {"list" if isinstance(value, list) else "tuple": [_packed(each, tensors) for each in value]}
    return value


class _State(dict[Any, Any]):
    _metadata: Any = None
    """Where torch looks for its modules' versions."""


def _unpacked(value: Any, file: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return file.get_tensor(value["tensor"]).clone()
    if "dict" in value:
        state = _State((key, _unpacked(each, file)) for key, each in value["dict"])
        state._metadata = value["versions"]
        return state
    [(kind, items)] = value.items()
    return (list if kind == "list" else tuple)(_unpacked(each, file) for each in items)
