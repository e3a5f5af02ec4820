"""`list`: what can be named."""

from collections.abc import Mapping

from textward.attacks.recipe import Recipe
from textward.attacks.recipes import RECIPES
from textward.errors import InputError
from textward.guards.methods import GUARDS, Guard
from textward.text.display import listed, quoted
from textward.training.methods import METHODS, Method


def available(kind: str) -> list[dict[str, str]]:
    """The name and summary of each of the "attacks", "methods" or "guards"."""
    kinds: dict[str, Mapping[str, Recipe | Method | Guard]] = {"attacks": RECIPES, "methods": METHODS, "guards": GUARDS}
    if kind not in kinds:
        raise InputError(f"Cannot list {quoted(kind)}. Choose from {listed(kinds)}.")
    return [{"name": entry.name, "summary": entry.summary} for entry in kinds[kind].values()]
