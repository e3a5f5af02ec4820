"""Texts with their labels, whatever they were read from."""

import hashlib
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, repeat
from json.encoder import encode_basestring_ascii
from typing import Any, NamedTuple, overload

from textward.data.arrow_column import chosen_cells

IN_MEMORY = "in-memory data"
FASTTEXT_PREFIX = "__label__"
_WHOLE_NUMBER = re.compile(r"(?:\+?([1-9][0-9]*)|(-[1-9][0-9]*)|[+-]?(0))(?:\.0*|,00?)?(?:[eE]\+00)?")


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


@dataclass(frozen=True, eq=False, repr=False)
class Examples(Sequence[Example]):
    """Examples kept as columns, and made when asked for. A million tuples would cost more than reading them does."""

    rows: Sequence[int]
    texts: Sequence[str]
    pairs: Sequence[str] | None
    labels: list[str | None]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Example]:
        cells = zip(self.rows, self.texts, self.pairs or repeat(None), self.labels, strict=False)
        return map(partial(tuple.__new__, Example), cells)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Examples: ...
    def __getitem__(self, index: int | slice) -> Example | Examples:
        if isinstance(index, slice):
            return Examples(self.rows[index], self.texts[index], self.pairs and self.pairs[index], self.labels[index])
        return Example(
            self.rows[index], self.texts[index], self.pairs[index] if self.pairs else None, self.labels[index]
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Examples) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Examples(rows={len(self)})"


def label_spelling(label: object) -> str:
    """A label as it is shown: trimmed, without fastText's prefix, and a whole number without plus sign or decimals."""
    spelling = str(label).strip()
    spelling = spelling.removeprefix(FASTTEXT_PREFIX) or spelling
    number = _WHOLE_NUMBER.fullmatch(spelling.replace("−", "-"))
    return "".join(number.groups("")) if number else spelling


def label_key(label: object) -> str:
    """What labels and class names are compared by: case, width and outer space are ignored, and 1.0 or 1,0 is 1."""
    return unicodedata.normalize("NFC", label_spelling(unicodedata.normalize("NFKC", str(label))).casefold())


@dataclass(repr=False)
class Dataset(Sequence[Example]):
    """Examples, and an account of how they were read. A slice keeps the examples' row numbers."""

    examples: Sequence[Example]
    name: str = IN_MEMORY
    skipped: dict[str, int] = field(default_factory=dict)  # reason -> rows
    columns: dict[str, str] = field(default_factory=dict)  # role -> the column that was used
    format: str = ""
    ids: list[str] | None = None  # indexed by Example.row
    labels_guessed: bool = False  # their column was chosen by its content alone

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Dataset: ...
    def __getitem__(self, index: int | slice) -> Example | Dataset:
        if isinstance(index, slice):
            return replace(self, examples=self.examples[index])
        return self.examples[index]

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, rows={len(self)}, labels={len(self.label_counts())})"

    def relabelled(self, names: Mapping[str, str]) -> Dataset:
        """With each label replaced by its entry in `names`. The texts are shared, not copied."""
        if all(label == name for label, name in names.items()):
            return self
        final: dict[Any, str | None] = {None: None, **names}
        if isinstance(self.examples, Examples):
            labels = list(map(final.__getitem__, self.examples.labels))
            return replace(self, examples=replace(self.examples, labels=labels))
        return replace(self, examples=[Example(row, text, pair, final[label]) for row, text, pair, label in self])

    def only(self, labels: Container[str | None]) -> Dataset:
        """The rows that have one of these labels, with their row numbers."""
        rows = self.examples
        if not isinstance(rows, Examples):
            return replace(self, examples=[example for example in rows if example.label in labels])
        chosen = [label in labels for label in rows.labels]
        if all(chosen):
            return self
        numbers, pairs = array("q", compress(rows.rows, chosen)), rows.pairs and chosen_cells(rows.pairs, chosen)
        texts, kept = chosen_cells(rows.texts, chosen), list(compress(rows.labels, chosen))
        return replace(self, examples=Examples(numbers, texts, pairs, kept))

    def label_counts(self) -> dict[str, int]:
        """Rows for each label, in the order of the labels' keys."""
        rows = self.examples
        counts = Counter(rows.labels if isinstance(rows, Examples) else (example.label for example in rows))
        return {label: counts[label] for label in sorted(filter(None, counts), key=label_key)}

    def fingerprint(self) -> str:
        """A hash of the texts and of which rows share a label. Names of files and of labels don't change it."""
        numbers: dict[str | None, int] = {}
        digest = hashlib.sha256()
        for _, text, pair, label in self.examples:
            number = numbers.setdefault(label, len(numbers))
            second = "null" if pair is None else encode_basestring_ascii(pair)
            digest.update(f"[{encode_basestring_ascii(text)}, {second}, {number}]".encode())  # as json.dumps, but quick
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
