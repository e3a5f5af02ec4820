"""Texts with their labels, whatever they were read from."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, overload

IN_MEMORY = "in-memory data"
_WHOLE_NUMBER = re.compile(r"(?:\+?([1-9][0-9]*)|(-[1-9][0-9]*)|[+-]?(0))(?:\.0*)?(?:[eE]\+00)?")


class Example(NamedTuple):
    """One row of data. `row` is its position among the rows that were kept, from 0."""

    row: int
    text: str
    text_pair: str | None
    label: str | None

    @property
    def fields(self) -> tuple[str, ...]:
        """What a model is shown."""
        return (self.text,) if self.text_pair is None else (self.text, self.text_pair)


def label_spelling(label: object) -> str:
    """A label as it is shown: trimmed, and a whole number without a plus sign or decimals."""
    spelling = str(label).strip()
    number = _WHOLE_NUMBER.fullmatch(spelling)
    return "".join(number.groups("")) if number else spelling


def label_key(label: object) -> str:
    """What labels and class names are compared by: case and surrounding space are ignored, and 1.0 is 1."""
    return unicodedata.normalize("NFC", label_spelling(label).casefold())


@dataclass(repr=False)
class Dataset(Sequence[Example]):
    """Examples, and an account of how they were read. A slice keeps the examples' row numbers."""

    examples: list[Example]
    name: str = IN_MEMORY
    skipped: dict[str, int] = field(default_factory=dict)  # reason -> rows
    columns: dict[str, str] = field(default_factory=dict)  # role -> the column that was used
    format: str = ""
    ids: list[str] | None = None  # indexed by Example.row

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> "Dataset": ...
    def __getitem__(self, index: int | slice) -> "Example | Dataset":
        if isinstance(index, slice):
            return replace(self, examples=self.examples[index])
        return self.examples[index]

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, rows={len(self)}, labels={len(self.label_counts())})"

    def label_counts(self) -> dict[str, int]:
        """Rows for each label, in the order of the labels' keys."""
        counts = Counter(example.label for example in self.examples if example.label is not None)
        return {label: counts[label] for label in sorted(counts, key=label_key)}

    def fingerprint(self) -> str:
        """A hash of the texts and of which rows share a label. Names of files and of labels don't change it."""
        numbers: dict[str | None, int] = {}
        digest = hashlib.sha256()
        for _, text, pair, label in self.examples:
            number = numbers.setdefault(label, len(numbers))
            digest.update(json.dumps([text, pair, number]).encode())  # escapes lone surrogates
        return digest.hexdigest()

    def identity(self) -> tuple[str, list[str | None]]:
        """The fingerprint, with the labels' names."""
        return self.fingerprint(), list(dict.fromkeys(example.label for example in self.examples))

    def describe(self) -> dict[str, Any]:
        """What `textward data --json` prints."""
        return {
            "rows": len(self),
            "labels": self.label_counts(),
            "skipped": sum(self.skipped.values()),
            "first_text": self.examples[0].text if self.examples else None,
            "skipped_reasons": dict(self.skipped),
            "columns": dict(self.columns),
            "format": self.format,
        }
