"""Putting a whole draft in the place of a folder's files, so that a kill leaves either the old model or the new.

The folder itself can't be renamed: it may be a mount point, or hold the checkpoint and its lock.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from textward.storage import writing_to

DRAFT = ".textward-draft-"
"""Begins the name of all that is no part of the model."""
KEYS = ("config.json", "guard.json")
"""Nothing loads a folder without one of these, so they go first and come back last."""

_WHOLE, _ARRIVING, _LEAVING, _LOCK = (f"{DRAFT}{name}" for name in ("whole", "arriving", "leaving", "lock"))
_UNFINISHED = DRAFT + "?" * 8  # as tempfile names them


@contextmanager
def swapped_in(folder: Path) -> Iterator[Path]:
    """Gives a draft to fill. The first rename settles it, and whoever next opens the folder can do the rest."""
    with _locked(folder):  # first, as a full disk may have no room for the lock
        _finish(folder)
        for dead in filter(_is_own_folder, folder.glob(_UNFINISHED)):  # a live save would hold the lock
            shutil.rmtree(dead)
        with TemporaryDirectory(prefix=DRAFT, dir=folder) as draft:
            yield Path(draft)
            Path(draft).rename(folder / _WHOLE)
        _finish(folder)


def finish_swap(folder: Path) -> None:
    with writing_to(folder):
        if _is_own_folder(folder / _WHOLE) or _is_own_folder(folder / _ARRIVING):
            with _locked(folder):
                _finish(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        with FileLock(folder / _LOCK):
            yield
    finally:
        (folder / _LOCK).unlink(missing_ok=True)


def _finish(folder: Path) -> None:
    whole, arriving, leaving = folder / _WHOLE, folder / _ARRIVING, folder / _LEAVING
    if _is_own_folder(whole):
        if _is_own_folder(leaving):
            shutil.rmtree(leaving)
        for path in sorted(folder.iterdir(), key=lambda path: path.name not in KEYS):
            if not path.name.startswith(DRAFT):
                # Half deleted in its place, a guard's bare model could still load, without its thresholds.
                shutil.rmtree(path.rename(leaving)) if _is_own_folder(path) else path.unlink()
        whole.rename(arriving)
    if _is_own_folder(arriving):
        for path in sorted(arriving.iterdir(), key=lambda path: path.name in KEYS):
            path.replace(folder / path.name)
        arriving.rmdir()


def _is_own_folder(path: Path) -> bool:
    """A link could lead to files that are not ours to move."""
    return path.is_dir() and not path.is_symlink()
