"""Putting a whole draft in the place of a folder's files, so that a kill leaves either the old model or the new.

The folder itself can't be renamed: it may be a mount point, or hold the checkpoint and its lock.
"""

import shutil
from pathlib import Path

from filelock import FileLock

from textward.storage import writing_to

DRAFT = ".textward-draft-"
"""Begins the name of all that is no part of the model."""
KEYS = ("config.json", "guard.json")
"""Nothing loads a folder without one of these, so they go first and come back last."""

_WHOLE, _ARRIVING, _LOCK = (f"{DRAFT}{name}" for name in ("whole", "arriving", "lock"))


def swap_in(draft: Path) -> None:
    """The first rename settles it. Whoever next opens the folder can do the rest."""
    draft.rename(draft.with_name(_WHOLE))
    finish_swap(draft.parent)


def finish_swap(folder: Path) -> None:
    whole, arriving = folder / _WHOLE, folder / _ARRIVING
    with writing_to(folder):
        if not (_is_own_folder(whole) or _is_own_folder(arriving)):
            return
        with FileLock(folder / _LOCK):
            if _is_own_folder(whole):
                for path in sorted(folder.iterdir(), key=lambda path: path.name not in KEYS):
                    if not path.name.startswith(DRAFT):
                        shutil.rmtree(path) if _is_own_folder(path) else path.unlink()
                whole.rename(arriving)
            if _is_own_folder(arriving):
                for path in sorted(arriving.iterdir(), key=lambda path: path.name in KEYS):
                    path.replace(folder / path.name)
                arriving.rmdir()
        (folder / _LOCK).unlink(missing_ok=True)


def _is_own_folder(path: Path) -> bool:
    """A link could lead to files that are not ours to move."""
    return path.is_dir() and not path.is_symlink()
