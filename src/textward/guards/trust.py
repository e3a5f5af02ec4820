"""Code that a guard's folder names is run only if this user has named it too."""

import json
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from textward.storage import replace_file, writing_to

VARIABLE = "TEXTWARD_TRUST"


def remember(name: str) -> None:
    """For `module:object` that the user gave on this machine. The module's place is part of what is trusted."""
    if (entry := _entry(name)) not in (known := _remembered()):
        with writing_to(_list_file()):
            _list_file().parent.mkdir(parents=True, exist_ok=True)
        replace_file(_list_file(), "".join(f"{line}\n" for line in (*known, entry)))


def is_trusted(name: str) -> bool:
    given = os.environ.get(VARIABLE, "")  # whole, for a path or URL with a comma in it
    return name in map(str.strip, (given, *given.split(","))) or _entry(name) in _remembered()


def _entry(name: str) -> str:
    """Finding a top-level module runs nothing of it."""
    spec = PathFinder.find_spec(name.partition(":")[0].partition(".")[0], [*sys.path, str(Path.cwd())])
    places = [spec.origin] if spec and spec.origin else list(spec.submodule_search_locations or ()) if spec else []
    return json.dumps([name, *sorted({str(Path(place).resolve()) for place in places})])


def _remembered() -> list[str]:
    return _list_file().read_text().splitlines() if _list_file().is_file() else []


def _list_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "textward", "trusted.jsonl")
