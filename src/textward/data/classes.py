"""Matching the data's labels to a model's classes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from textward.data.dataset import Dataset, Example, label_key
from textward.errors import InputError
from textward.text.display import listed, quoted


def in_model_classes(data: Dataset, classes: Sequence[str]) -> Dataset:
    """The examples, labelled with the model's own names."""
    names = match_classes(data.label_counts(), classes)
    if all(label == name for label, name in names.items()):
        return data
    return replace(data, examples=[Example(row, text, pair, names[str(label)]) for row, text, pair, label in data])


def named_class(flag: str, given: object, classes: Sequence[str]) -> str | None:
    """The class that an option names, matched as a label would be."""
    if given is None:
        return None
    try:
        return match_classes([str(given)], classes)[str(given)]
    except InputError:
        raise InputError(f"{flag} names the unknown class {quoted(given)}. The model has {listed(classes)}.") from None


def match_classes(labels: Iterable[str], classes: Sequence[str]) -> dict[str, str]:
    """Each label's class: by name or, for a whole number that is no name, by position."""
    by_name = {label_key(name): name for name in classes}
    by_position = {str(index): name for index, name in enumerate(classes)}
    keys = {label: label_key(label) for label in labels}
    # Labels 0 to 4 on classes named 1 to 5 must not be matched partly by name and partly by position.
    if any(
        key.lstrip("-").isdigit() and key in by_name and by_name[key] != by_position.get(key) for key in keys.values()
    ):
        by_position = {}
    known = by_position | by_name
    if unknown := [label for label, key in keys.items() if key not in known]:
        raise InputError(
            f"The data has labels that are not classes of the model: {listed(unknown)}. The model's classes are "
            f"{listed(classes)}. Say which is which with --label-map DATA=MODEL,..."
        )
    return {label: known[key] for label, key in keys.items()}
