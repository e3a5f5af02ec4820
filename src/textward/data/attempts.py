"""Reading adversarial texts that were made elsewhere: plain files, TextAttack's log, and a run's records."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from textward.data.columns import LABEL_NAMES, TEXT_NAMES, Column, Wanted, choose_columns, name_key
from textward.data.dataset import label_key
from textward.data.labels import refuse_several_labels, written_labels
from textward.data.sources import Source, read_table
from textward.data.table import Table, is_blank
from textward.errors import InputError
from textward.storage import folder_path
from textward.text.display import listed, printable, quoted
from textward.text.edits import Fields

Verdict = Literal["fooled", "survived", "misclassified", "error"]

_PERTURBED = ("perturbed", "perturbed_text", "adversarial_text", "adversarial", "adv_text", "attacked_text")
_NAMES = {
    "original": ("original", "original_text", "clean_text", "clean", "text", *sorted(TEXT_NAMES)),
    "perturbed_pair": ("perturbed_pair", "perturbed_text_pair", "adversarial_text_pair"),
    "original_pair": ("original_pair", "original_text_pair", "text_pair"),
    "label": ("label", "ground_truth_output", "ground_truth", "true_label", "gold", *sorted(LABEL_NAMES)),
    "answer": ("victim_prediction", "perturbed_output"),
    "verdict": ("outcome", "result_type", "success"),
    "attack": ("attack", "attack_name", "recipe"),
    "victim": ("victim",),
}
_VERDICTS: dict[str, Verdict] = {
    **dict.fromkeys(("fooled", "successful", "success", "true", "yes", "1"), "fooled"),
    **dict.fromkeys(("survived", "failed", "failure", "false", "no", "0"), "survived"),
    **dict.fromkeys(("misclassified", "skipped"), "misclassified"),
    "error": "error",
}
# TextAttack's log marks changed words, writes line breaks as <SPLIT>, and names the two fields of a pair.
_MARKED = re.compile(r"\[\[([^\[\]]+)\]\]")
_PAIR_START = re.compile(r"\[{0,4}[A-Z]\w{0,30}\]{0,4}: ")
_PAIR_MIDDLE = re.compile(f"<SPLIT>{_PAIR_START.pattern}")


class Attempt(NamedTuple):
    original: Fields | None
    perturbed: Fields | None
    label: str
    verdict: Verdict | None
    """What the file says happened to the model that was attacked."""
    answer: str | None
    """That model's answer on the perturbed text."""
    attack: str | None


class AttemptFile(NamedTuple):
    attempts: list[Attempt]
    name: str
    victims: list[str]
    skipped: int
    """Rows that lack a text or a label."""


def read_attempts(
    source: Source, text_column: Column | None = None, pair_column: Column | None = None, label: Column | None = None
) -> AttemptFile:
    """The columns, if given, hold the perturbed text, its pair and the label. Others are found by name."""
    wanted = Wanted([] if text_column is None else [text_column], pair_column, label, labelled=True)
    path = folder_path(source) if isinstance(source, str | os.PathLike) else None
    try:
        return _attempts(*read_table(source, wanted), wanted)
    except InputError as error:
        raise InputError(f"Cannot replay {printable(str(path or 'these rows'), 300)}: {error}") from None


def _attempts(table: Table, name: str, wanted: Wanted) -> AttemptFile:
    keys = [name_key(each) for each in table.names or []]
    if "source_outcome" in keys and any(table.columns[keys.index("source_outcome")]):
        raise InputError("these are the records of a replay. Replay its source instead.")
    places = _places(table, keys, wanted)

    def cells(role: str) -> list[Any]:
        return table.cells(places[role]) if role in places else [None] * len(table.columns[0])

    sides = [_fields(cells(side), cells(f"{side}_pair"), cells("original_pair")) for side in ("original", "perturbed")]
    if "perturbed_text" in keys and not {"result_type", "ground_truth_output"}.isdisjoint(keys):
        sides = _unlogged(sides)
    labels = written_labels(cells("label"), table.class_names.get(places["label"]))
    refuse_several_labels(labels)
    answers, attacks = written_labels(cells("answer")), written_labels(cells("attack"))
    verdicts = map(_verdict, cells("verdict"))
    rows = list(map(Attempt._make, zip(sides[0], sides[1], labels, verdicts, answers, attacks, strict=True)))
    usable = [row for row in rows if row.label and (row.perturbed or (row.original and row.verdict != "fooled"))]
    if not usable:
        raise InputError("no row has both a text and a label.")
    if any(row.original and row.perturbed and len(row.original) != len(row.perturbed) for row in usable):
        raise InputError("a perturbed text has a pair, but its original has none. Name that column original_pair.")
    victims = Counter(filter(None, written_labels(cells("victim"))))
    skipped = sum(map(any, rows)) - len(usable)
    return AttemptFile(usable, name, [victim for victim, _ in victims.most_common()], skipped)


def _places(table: Table, keys: list[str], wanted: Wanted) -> dict[str, int]:
    def named(names: Sequence[str], taken: Sequence[int] = ()) -> int | None:
        return next((keys.index(name) for name in names if name in keys and keys.index(name) not in taken), None)

    text, label = named(_PERTURBED), named(_NAMES["label"])
    # With any further column, "text" may well be the original, and replaying that would flatter the model.
    if text is None and not wanted.text and len(table.columns) - ("attack" in keys) > 2:
        raise InputError(
            f"found no column of adversarial texts. Name it one of {listed(_PERTURBED)}, and that of the originals "
            f"'original'. The columns are {listed(map(table.title, range(len(table.columns))))}."
        )
    found = Wanted(
        wanted.text or ([] if text is None else [text]),
        wanted.pair,
        label if wanted.label is None else wanted.label,
        labelled=True,
    )
    chosen = choose_columns(table, found)
    assert chosen.label is not None
    if not wanted.text and text is None and named(("original", "original_text")) == chosen.text[0]:
        raise InputError(f"it holds only originals. Name the column of adversarial texts one of {listed(_PERTURBED)}.")
    places = {"perturbed": chosen.text[0], "label": chosen.label}
    if wanted.pair is not None and chosen.pair is not None and chosen.pair != named(_NAMES["original_pair"]):
        places["perturbed_pair"] = chosen.pair
    for role, names in _NAMES.items():
        if role not in places and (place := named(names, list(places.values()))) is not None:
            places[role] = place
    return places


def _fields(texts: list[Any], pairs: list[Any], unedited_pairs: list[Any]) -> list[Fields | None]:
    rows: list[Fields | None] = []
    for number, (text, pair, unedited) in enumerate(zip(texts, pairs, unedited_pairs, strict=True), 1):
        second = unedited if is_blank(pair) else pair
        cells = [text] if not isinstance(second, str) and is_blank(second) else [text, second]
        if any(hasattr(cell, "__len__") and not isinstance(cell, str) for cell in cells):
            raise InputError(f"row {number} holds {quoted(cells)} where a text should be.")
        rows.append(None if is_blank(text) else tuple(map(str, cells)))
    return rows


def _unlogged(sides: list[list[Fields | None]]) -> list[list[Fields | None]]:
    texts = [fields[0] for side in sides for fields in side if fields]
    paired = all(_PAIR_START.match(text) and _PAIR_MIDDLE.search(text) for text in texts)

    def plain(text: str) -> Fields:
        parts = _PAIR_MIDDLE.split(_PAIR_START.sub("", text, count=1), maxsplit=1) if paired else [text]
        return tuple(_MARKED.sub(r"\1", part).replace("<SPLIT>", "\n") for part in parts)

    return [[fields and plain(fields[0]) for fields in side] for side in sides]


def _verdict(cell: Any) -> Verdict | None:
    if is_blank(cell):
        return None
    if label_key(cell) not in _VERDICTS:
        raise InputError(f"the outcome {quoted(cell)} is none of {listed(_VERDICTS)}.")
    return _VERDICTS[label_key(cell)]
