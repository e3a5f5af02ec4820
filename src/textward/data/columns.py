"""Which columns hold the text, its pair and the label."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from textward.data.dataset import label_key
from textward.data.table import Table, is_blank
from textward.errors import InputError
from textward.text.display import joined, listed, quoted

Column = str | int
NO_LABELS = "none"
"""As the label column, this says that no column holds labels."""

TEXT_NAMES = frozenset(
    {"text", "texts", "sentence", "review", "message", "comment", "tweet", "content", "body", "document", "prompt"}
    | {"question", "query", "utterance", "sms", "input"}
)
LABEL_NAMES = frozenset(
    {"label", "labels", "class", "category", "sentiment", "polarity", "target", "intent", "gold_label", "y"}
)
_INDEX_NAME = re.compile(r"(.*_)?(id|idx|index|row|no|nr)|unnamed_\d+|_index_level_\d+_")
_NUMBER = re.compile(r"\s*[+-]?\d[\d.,:/ T-]*(e[+-]?\d+|Z|[AP]M)?\s*")  # dates and times too
_SAMPLE = 1000


class Wanted(NamedTuple):
    """What the caller said about the columns."""

    text: Sequence[Column]
    pair: Column | None
    label: Column | None
    labelled: bool | None  # None: if there clearly are labels
    id: Column | None = None
    ignore_labels: bool = False

    @property
    def columns(self) -> list[Column]:
        return [column for column in (*self.text, self.pair, self.label, self.id) if column is not None]

    @property
    def names(self) -> set[str]:
        return {name_key(column) for column in self.columns if isinstance(column, str) and not is_number(column)}


class Chosen(NamedTuple):
    text: list[int]
    pair: int | None
    label: int | None
    id: int | None = None
    label_guessed: bool = False


def name_key(name: str) -> str:
    """Names are compared without case, and "Text pair" is text_pair."""
    return re.sub(r"[\s_:-]+", "_", label_key(name))


def is_number(cell: str) -> bool:
    return len(cell) < 40 and _NUMBER.fullmatch(cell) is not None


def is_wordy(cell: str) -> bool:
    """Several words, or a run of a script that is written without spaces."""
    return " " in cell.strip() or (len(cell) > 4 and max(cell) >= "\u0e00")


def is_sentence(cell: str) -> bool:
    return len(re.findall(r"\w+", cell)) > 2


class _Profile:
    """What a column looks like, judged on cells from all over it, since files are often sorted by label."""

    def __init__(self, table: Table, position: int) -> None:
        self.position = position
        self.name = name_key(table.names[position]) if table.names else ""
        names_labels = "class" in self.name or not LABEL_NAMES.isdisjoint(self.name.split("_"))  # label_id
        self.named_as_index = bool(_INDEX_NAME.fullmatch(self.name)) and not names_labels
        self._column = table.columns[position]

    @cached_property
    def cells(self) -> list[str]:
        step = len(self._column) // _SAMPLE | 1
        return [str(cell)[:200] for cell in self._column[::step] if not is_blank(cell)]

    @cached_property
    def distinct(self) -> int:
        return len(set(map(label_key, self.cells)))

    def mostly(self, test: Callable[[str], bool]) -> bool:
        return 2 * sum(map(test, self.cells)) > len(self.cells)

    @property
    def repeats(self) -> bool:
        return self.distinct < len(self.cells) and self.distinct <= max(3, 0.7 * len(self.cells))

    @property
    def could_be_text(self) -> bool:
        return bool(self.cells) and not self.mostly(is_number) and not self.named_as_index

    @property
    def could_be_label(self) -> bool:
        """In a few rows nothing need repeat, but a count of them or a second text is still no label."""
        if self.repeats or not 0 < len(self.cells) <= 10:
            return self.repeats
        counts = len(self.cells) > 3 and self.mostly(is_number)
        return not counts and not self.mostly(is_sentence)

    @property
    def fits_a_label_name(self) -> bool:
        """With many classes few cells repeat. A chat data set's "target" is a sentence, and no label."""
        is_short_and_repeated = self.distinct < len(self.cells) and not self.mostly(is_sentence)
        return self.could_be_label or len(self.cells) <= 100 or is_short_and_repeated


def choose_columns(table: Table, wanted: Wanted) -> Chosen:
    """Take the columns that were asked for, and find the others by name, or else by content."""
    text = [_find(table, column, "--text-column") for column in wanted.text]
    pair = None if wanted.pair is None else _find(table, wanted.pair, "--pair-column")
    label = None if wanted.label is None else _find(table, wanted.label, "--label-column")
    if label in (*text, pair) and label is not None:
        raise InputError(f"--label-column names a column that is also the text. {_overview(table)}")
    ids = None if wanted.id is None else _find(table, wanted.id, "--id-column")
    if ids in (*text, pair, label) and ids is not None:
        raise InputError(f"--id-column names a column that is also the text or the label. {_overview(table)}")
    profiles = [_Profile(table, position) for position in range(len(table.columns))]

    def free() -> list[_Profile]:
        return [profile for profile in profiles if profile.position not in (*text, pair, label, ids)]

    if pair is None:
        pair = next((each.position for each in free() if each.name == "text_pair" and each.cells), None)
    if not text:
        text = [_only(table, _text_candidates(free()), "text")]
    if label is None and not wanted.ignore_labels:
        candidates = _label_candidates(free())
        if wanted.labelled or len(candidates) == 1:
            label = _only(table, candidates, "label")
        elif wanted.labelled is None and candidates:
            label = _only(table, candidates, "label", f" (or give it {NO_LABELS!r} if there are no labels)")
    guessed = wanted.label is None and label is not None and profiles[label].name not in LABEL_NAMES
    return Chosen(text, pair, label, ids, guessed)


def _find(table: Table, column: Column, flag: str) -> int:
    key = name_key(str(column))
    if re.fullmatch(r"[0-9]{1,9}", key) and int(key) < len(table.columns):
        return int(key)
    names = list(enumerate(table.names or []))
    found = [at for at, name in names if name == column] or [at for at, name in names if name_key(name) == key]
    if len(found) == 1:
        return found[0]
    problem = "matches several columns, so give a position" if found else "matches no column"
    raise InputError(f"{flag} {quoted(column)} {problem}. {_overview(table)}")


def _text_candidates(free: list[_Profile]) -> list[_Profile]:
    usable = [each for each in free if each.could_be_text and each.name not in LABEL_NAMES]
    named = [each for each in free if each.name == "text"] or [each for each in usable if each.name in TEXT_NAMES]
    return named or _narrow(
        usable,
        lambda each: each.mostly(is_wordy),
        lambda each: not each.repeats or each.mostly(is_sentence),  # premises repeat, and are texts all the same
        lambda each: not TEXT_NAMES.isdisjoint(each.name.split("_")),
    )


def _label_candidates(free: list[_Profile]) -> list[_Profile]:
    named = [each for each in free if each.name == "label"] or [
        each for each in free if each.name in LABEL_NAMES and each.fits_a_label_name
    ]
    return named or _narrow(
        [each for each in free if each.could_be_label and not each.named_as_index],
        lambda each: each.distinct > 1 or not each.mostly(is_number),
        lambda each: each.repeats,
    )


def _narrow(candidates: list[_Profile], *tests: Callable[[_Profile], bool]) -> list[_Profile]:
    for test in tests:
        candidates = list(filter(test, candidates)) or candidates
    return candidates


def _only(table: Table, candidates: list[_Profile], role: str, hint: str = "") -> int:
    if len(candidates) == 1:
        return candidates[0].position
    problem = f"found no {role} column"
    if candidates:
        problem = f"the {role} could be in any of {listed(table.title(each.position) for each in candidates)}"
    hint = " (and a second text with --pair-column)" if candidates and role == "text" else hint
    raise InputError(f"{problem}. Name it with --{role}-column{hint}. {_overview(table)}")


def _overview(table: Table) -> str:
    shown = table.names or [column[0] for column in table.columns]
    opening = "The columns are" if table.names else "There is no header, and the first row holds"
    return f"{opening} {joined([f'{position}: {quoted(cell)}' for position, cell in enumerate(shown)])}."
