"""Labels as they are written in data: one spelling for each, and the user's renaming."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from textward.data.dataset import FASTTEXT_PREFIX, label_key, label_spelling
from textward.data.table import is_blank
from textward.errors import InputError
from textward.text.display import listed, quoted

LabelMap = Mapping[Any, Any] | str

_WRITTEN_LIST = re.compile(r"""\[\s*(['"].*['"]|[\d.\s]+|.*,.*)\s*\]|\{.*[:,].*\}""", re.DOTALL)


def written_labels(cells: Sequence[Any], class_names: Sequence[str] | None = None) -> list[str | None]:
    """Each cell as a string, or None if it is empty. Integers stand for `class_names`, and -1 for none of them."""
    kinds = set(map(type, cells)) - {type(None)}
    if class_names and kinds <= {int, float}:
        names: dict[Any, str | None] = {-1: None, **dict(enumerate(class_names))}
        if unknown := [cell for cell in set(cells) if cell not in names and not is_blank(cell)]:
            raise InputError(f"the label {quoted(unknown[0])} stands for none of the classes {listed(class_names)}.")
        return list(map(names.get, cells))
    if any(kinds <= {str, number} for number in (int, float, bool)):  # mixed, True would be found as 1
        written = {cell: _written(cell) for cell in set(cells)}
        return list(map(written.__getitem__, cells))
    return list(map(_written, cells))


def _written(cell: Any) -> str | None:
    if isinstance(cell, tuple | set):
        return str(list(cell))
    return None if is_blank(cell) else str(cell).strip()


def refuse_several_labels(labels: Iterable[str | None]) -> None:
    """Lists, and labels such as "a|b" where a and b are labels too, must not pass for classes of their own."""
    distinct = [label for label in dict.fromkeys(labels) if label is not None]
    keys = {label_key(label) for label in distinct if "," not in label}  # "1,0" beside "0,0" is a decimal comma
    for label in distinct:
        parts = re.split(r"[,;|]", label)
        if (
            _WRITTEN_LIST.fullmatch(label[:100] + label[100:][-100:])
            or label == "[]"
            or label.count(FASTTEXT_PREFIX) > 1
            or (len(parts) > 1 and keys.issuperset(map(label_key, parts)))
        ):
            raise InputError(
                f"the label {quoted(label)} is a list. Multi-label data is not supported: each text needs one label. "
                "If another column holds it, name that with --label-column."
            )


def unified_labels(rows: Mapping[str | None, int], label_map: LabelMap | None) -> dict[str, str]:
    """For every label that `rows` counts, its commonest spelling, or the name that `label_map` has for it."""
    counts = {label: count for label, count in rows.items() if label is not None}
    spellings: Counter[str] = Counter()
    for label, count in counts.items():
        spellings[label_spelling(label)] += count
    shown = {label_key(spelling): spelling for spelling, _ in reversed(spellings.most_common())}
    renames = label_renames(label_map or {})
    if renames and shown and shown.keys().isdisjoint(renames):
        raise InputError(
            f"--label-map renames {listed(renames)}, but the data's labels are "
            f"{listed(sorted(shown.values()))}. Write it as DATA=MODEL."
        )
    new_spellings = {label_key(name): name for name in renames.values()}
    final = {}
    for label in counts:
        name = renames.get(label_key(label), shown[label_key(label)])
        final[label] = new_spellings.get(label_key(name), name)
    return final


def label_renames(label_map: LabelMap) -> dict[str, str]:
    if isinstance(label_map, str):
        # A comma before the first "=" of an entry is part of the label, and so is every "=" but the last.
        entries = re.findall(r"[,\s]*([^=]*=[^,]*|[^=]*[^=,\s])", label_map)
        pairs = [entry.rpartition("=")[::2] for entry in entries]
    elif isinstance(label_map, Mapping):
        pairs = list(label_map.items())
    else:
        raise InputError(f"label_map must be a dict or a string such as '0=ham,1=spam', not {quoted(label_map)}.")
    renames: dict[str, str] = {}
    for old, new in pairs:
        if is_blank(old) or is_blank(new):
            raise InputError(f"--label-map takes DATA=MODEL,... such as 0=ham,1=spam, not {quoted(label_map, 80)}.")
        if label_key(renames.setdefault(label_key(old), label_spelling(new))) != label_key(new):
            raise InputError(f"--label-map gives {quoted(old)} two names.")
    return renames
