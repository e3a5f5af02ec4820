"""A recipe's candidates for each word of one text, made when first needed and filtered by the limits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

from textward.attacks.subject import Subject
from textward.text.edits import Edit
from textward.text.tones import tones
from textward.text.word_lists import LONGEST_WORD

Source = Callable[[Subject, int], Iterable[str]]
"""Suggests replacements for the word at a position."""

_JUDGED_AT_ONCE = 24


class Options:
    """A word has a few dozen first options, and may have hundreds more in reserve for when it proves to matter."""

    def __init__(self, subject: Subject, sources: Sequence[Source], reserve: Sequence[Source] = ()) -> None:
        self._subject = subject
        self._sources = sources
        self._reserve = reserve
        self._first: dict[int, list[Edit]] = {}
        self._further: dict[int, tuple[list[Edit], list[str]]] = {}  # the allowed, and those not judged yet

    def __call__(self, position: int) -> list[Edit]:
        """The first options of the word at a position."""
        if position not in self._first:
            allowed = self._subject.allowed(position, self._suggested(self._sources, position))
            self._first[position] = allowed[: self._subject.limits.most_candidates]
        return self._first[position]

    def further(self, position: int) -> list[Edit]:
        return list(self.every(position, len(self(position))))

    def every(self, position: int, start: int = 0) -> Iterator[Edit]:
        """The first options and then the further ones, which are judged only as they are reached."""
        first, most = self(position), self._subject.limits.most_candidates
        yield from first[start:]
        if position not in self._further:
            self._further[position] = [], self._in_reserve(position)
        allowed, unjudged = self._further[position]
        for index in count(max(0, start - len(first))):
            while unjudged and index >= len(allowed):
                allowed += self._subject.allowed(position, unjudged[:_JUDGED_AT_ONCE])
                del unjudged[:_JUDGED_AT_ONCE]
            if index >= len(allowed) or (most and len(first) + index >= most):
                return
            yield allowed[index]

    def _in_reserve(self, position: int) -> list[str]:
        """Those that make words come first, and the rest are mixed."""
        too_long = len(self._subject.words[position].text) > LONGEST_WORD  # its copies would fill the memory
        if too_long or not self._reserve:
            return []
        first, common = {edit.new for edit in self(position)}, tones()
        others = [new for new in dict.fromkeys(self._suggested(self._reserve, position)) if new not in first]
        draw = self._subject.random(("further", position)).random
        return sorted(others, key=lambda new: draw() - (" " in new or new in common))

    def _suggested(self, sources: Sequence[Source], position: int) -> Iterable[str]:
        return (new for source in sources for new in source(self._subject, position))
