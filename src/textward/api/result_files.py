"""Where a sheet or a JUnit file may be written: over nothing but an earlier one of its kind."""

import os
from collections.abc import Callable
from pathlib import Path

from textward.errors import InputError
from textward.storage import folder_path, refuse_unwritable, writing_to
from textward.text.display import quoted


def file_destination(out: str | os.PathLike[str], flag: str, kind: str, is_ours: Callable[[Path], bool]) -> Path:
    """An empty file may be replaced too, as from mktemp."""
    file = folder_path(out)
    with writing_to(file):
        if file.exists() and not (file.is_file() and (not file.stat().st_size or is_ours(file))):
            raise InputError(f"{quoted(file, 300)} exists and is not {kind}. Choose another {flag}.")
    refuse_unwritable(file.parent)
    return file
