"""Matching the data's labels to a model's classes."""

from collections.abc import Iterable, Sequence

from textward.data.dataset import Dataset, label_key
from textward.data.labels import LabelMap, label_renames
from textward.errors import InputError
from textward.text.display import listed, quoted


def in_model_classes(data: Dataset, classes: Sequence[str]) -> Dataset:
    """The examples, labelled with the model's own names."""
    return data.relabelled(match_classes(data.label_counts(), classes))


def named_class(flag: str, given: object, classes: Sequence[str], label_map: LabelMap | None) -> str | None:
    """The class that an option names, by the model's name for it or by the data's label."""
    if given is None:
        return None
    renames = label_renames(label_map or {})
    label = renames.get(label_key(given), str(given))
    try:
        found = match_classes([label], classes)[label]
    except InputError:
        raise InputError(f"{flag} names the unknown class {quoted(given)}. The model has {listed(classes)}.") from None
    if label_key(given) in map(label_key, classes) and label_key(given) != label_key(found):
        raise InputError(
            f"{flag} {quoted(given)} is ambiguous: it is a class of the model, and --label-map makes it "
            f"{quoted(found)}. Give the class's position among {listed(classes)}, from 0, or relabel the data."
        )
    return found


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
            f"{listed(classes)}. Say which is which with --label-map DATA=MODEL,... If these are not the "
            "labels, name another --label-column, or audit with --label-column none."
        )
    return {label: known[key] for label, key in keys.items()}
