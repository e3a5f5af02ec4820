"""The plot of a training's curves, which is saved in the model folder."""

from typing import Any


def curve_files(training: dict[str, Any]) -> dict[str, str]:
    """File names with their text."""
    return {}
