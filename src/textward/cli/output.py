"""Standard output holds the result, and nothing else."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from rich.console import Console, RenderableType


@contextmanager
def working() -> Iterator[None]:
    """Whatever a user's model prints goes to standard error."""
    with redirect_stdout(sys.stderr):
        yield


def show(value: Any, drawn: RenderableType, as_json: bool) -> None:
    if as_json or isinstance(drawn, str):
        sys.stdout.write(f"{json.dumps(value, allow_nan=False) if as_json else drawn}\n")
    else:
        Console(highlight=False, width=None if sys.stdout.isatty() else 200).print(drawn)
