"""The names that ask for a new word network. Known without importing torch."""

from pathlib import Path

NETWORK_NAMES = ("cnn", "lstm")


def names_new_network(model: object) -> bool:
    """A folder of that name which holds a model comes first."""
    return isinstance(model, str) and model in NETWORK_NAMES and not Path(model, "config.json").is_file()
