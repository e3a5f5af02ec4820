"""A recipe's candidates for each word of one text, made when first needed and filtered by the limits."""

from collections.abc import Callable, Iterable, Sequence

from textward.attacks.subject import Subject
from textward.text.edits import Edit
from textward.text.tones import tones

Source = Callable[[Subject, int], Iterable[str]]
"""Suggests replacements for the word at a position."""


class Options:
    def __init__(self, subject: Subject, sources: Sequence[Source], reserve: Sequence[Source] = ()) -> None:
        self._subject = subject
        self._sources = sources
        self._reserve = reserve
        self._first: dict[int, list[Edit]] = {}
        self._further: dict[int, list[Edit]] = {}

    def __call__(self, position: int) -> list[Edit]:
        """The allowed edits of the word at a position."""
        if position not in self._first:
            allowed = self._subject.allowed(position, self._suggested(self._sources, position))
            self._first[position] = allowed[: self._subject.limits.most_candidates]
        return self._first[position]

    def further(self, position: int) -> list[Edit]:
        """Its many other edits, for words that prove to matter. Those that make words come first; the rest are mixed."""
        if position not in self._further:
            first, most = {edit.new for edit in self(position)}, self._subject.limits.most_candidates
            others = (new for new in self._suggested(self._reserve, position) if new not in first)
            allowed = self._subject.allowed(position, others)
            self._subject.random(("further", position)).shuffle(allowed)
            allowed.sort(key=lambda edit: " " not in edit.new and edit.new not in tones())
            self._further[position] = allowed[: most and most - len(first)]
        return self._further[position]

    def _suggested(self, sources: Sequence[Source], position: int) -> Iterable[str]:
        return (new for source in sources for new in source(self._subject, position))
