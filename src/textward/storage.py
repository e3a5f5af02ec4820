"""What run folders and model folders share: versioned JSON, and writes that fail with a clear message."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeGuard

from filelock import FileLock, Timeout
from pydantic import BaseModel

from textward.errors import InputError
from textward.text.display import quoted

LOCK = ".lock"
_RUST_OS_ERROR = re.compile(r"\(os error (\d+)\)")


def folder_path(given: str | os.PathLike[str]) -> Path:
    if not isinstance(given, str | os.PathLike) or given == "":
        raise InputError(f"Expected a path, not {given!r:.80}.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises on an unknown ~name)


def is_folder(given: object) -> TypeGuard[str | os.PathLike[str]]:
    """For anything that may name a model. Unlike Path's, this never raises: not on a name that is too long."""
    return isinstance(given, str | os.PathLike) and os.path.isdir(os.path.expanduser(given))  # noqa: PTH111, PTH112


def changed_inputs(stored: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """The names of those that differ from what was stored as JSON."""
    return [name for name, value in json.loads(json.dumps(now)).items() if stored.get(name) != value]


def read_versioned[Shape: BaseModel](path: Path, shape: type[Shape], newest_format: int) -> Shape:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] <= newest_format:
            return shape.model_validate(content)
    except OSError, ValueError, KeyError, TypeError:
        raise InputError(f"{quoted(path, 300)} is damaged, or is not a file that textward wrote.") from None
    raise InputError(f"{quoted(path, 300)} has format {content['format']}, from a newer textward. Upgrade to open it.")


def refuse_unwritable(folder: Path) -> None:
    """Finds out before the work, not after it, that `folder` cannot be made or written."""
    with writing_to(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {quoted(folder, 300)}: {quoted(nearest, 300)} is a file, not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to {quoted(folder, 300)}: permission denied.")


def replace_file(path: Path, text: str) -> None:
    """Readers find the old content or the new, never a part."""
    draft = path.with_name(f".{path.name}.draft")
    with writing_to(path):
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)
        except BaseException:
            with suppress(OSError):
                draft.unlink()  # on a full disk, it holds the last of the space
            raise


@contextmanager
def held_alone(folder: Path, refusal: str) -> Iterator[None]:
    """Makes the folder, and keeps other processes out of it."""
    lock = FileLock(folder / LOCK, timeout=0)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(refusal) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {quoted(path, 300)}: {error.strerror or error}.") from error
    except Exception as error:  # tokenizers reports a full disk as a bare Exception
        if isinstance(error, InputError) or not (code := _RUST_OS_ERROR.search(str(error))):
            raise
        raise InputError(f"Cannot write to {quoted(path, 300)}: {os.strerror(int(code[1]))}.") from error
