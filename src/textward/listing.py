"""`list`: what can be named."""

from textward.attacks.recipes import RECIPES
from textward.errors import InputError
from textward.guards.methods import GUARDS
from textward.reproduction.job_list import bundled_tables
from textward.text.display import listed, quoted
from textward.training.methods import METHODS


def available(kind: str) -> list[dict[str, str]]:
    """The name and summary of each of the "attacks", "methods", "guards" or "tables"."""
    kinds = {
        "attacks": [(each.name, each.summary) for each in RECIPES.values()],
        "methods": [(each.name, each.summary) for each in METHODS.values()],
        "guards": [(each.name, each.summary) for each in GUARDS.values()],
        "tables": [(each.name, each.title) for each in bundled_tables()],
    }
    if kind not in kinds:
        raise InputError(f"Cannot list {quoted(kind)}. Choose from {listed(kinds)}.")
    return [{"name": name, "summary": summary} for name, summary in kinds[kind]]
