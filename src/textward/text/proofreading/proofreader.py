"""The likeliest way to read a whole text, in which any word may be a slip for another."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from textward.text.proofreading.meanings import BOLD, Meaning, Meanings
from textward.text.proofreading.pieces import PAUSE, Piece, split_pieces
from textward.text.proofreading.usage import Counts, Usage
from textward.text.spelling import USUAL, english, is_foreign
from textward.text.words import cased_like

_SLACK = 1.5  # what a reading may gain when a neighbour is read otherwise too
_NAME, _ACRONYM = 1.5, 2.5  # in favour of leaving a word with capitals as it is
_GAPS, _ODD_GAP = {" ": 0.0, "-": -1.0, "/": -1.0, "(": -1.0}, -3.0  # beside a space, between two words
_JOINERS = frozenset("./&")
_TITLES = frozenset({"Mr", "Mrs", "Ms", "Dr"})
_FOREIGN_SHARE = 0.25
_COMMON = 4.5


class _Arc(NamedTuple):
    """A reading of the pieces from one place to just before `end`."""

    end: int
    meaning: Meaning
    is_change: bool


class Proofreader:
    def __init__(self, counts: Counts, odds: float = BOLD) -> None:
        self.usage = Usage(counts)
        self.meanings = Meanings(self.usage, odds)

    def __call__(self, text: str) -> list[tuple[int, int, str]]:
        """Sorted (start, end, new). A text in another language has none."""
        pieces = split_pieces(text)
        arcs = [self._arcs(text, pieces, place) for place in range(1, len(pieces) - 1)]
        if not any(arc.is_change for own in arcs for arc in own) or _is_in_another_language(pieces):
            return []
        spans = []
        for place, arc in self._likeliest(arcs):
            if arc.is_change:
                start, end = pieces[place].start, pieces[arc.end - 1].end
                spans.append((start, end, cased_like(text[start:end], " ".join(arc.meaning.words))))
        return spans

    def fit(self, meaning: Meaning, before: str, after: str) -> float:
        """The logarithm of its chance between two words, but for a constant."""
        lift = self.usage.lift
        return meaning.chance + lift(before, meaning.words[0]) + lift(meaning.words[-1], after)

    def _arcs(self, text: str, pieces: Sequence[Piece], place: int) -> list[_Arc]:
        """The readings that start at a piece and have a hope."""
        start, end, word, is_fixed = pieces[place]
        before, following = pieces[place - 1], pieces[place + 1]
        capitals = 0.0 if text[start:end] == word else _for_capitals(text[start:end], text[before.start : before.end])
        written = Meaning(self.usage.chance(word) + capitals, (word,))
        arcs = [_Arc(place + 1, written, False)]
        if is_fixed:
            return arcs
        is_initial = len(word) == 1 and not _JOINERS.isdisjoint(text[max(0, start - 1) : end + 1])  # as in "w/o"
        if not is_initial and (others := self.meanings.of(word)):
            fits = [self.fit(meaning, before.word, following.word) for meaning in (written, *others)]
            least = max(fits) - _SLACK
            arcs += [_Arc(place + 1, other, True) for other, fit in zip(others, fits[1:], strict=True) if fit > least]
        last = place + 1 + (following.word == PAUSE and place + 2 < len(pieces))
        is_next = pieces[last].start == end + 1 and pieces[last].word != PAUSE and text[end] not in "\r\n"
        if is_next and not (text[end] in "/&" and len(word) == len(pieces[last].word) == 1):
            # What the gap would cost if the pieces were two words is counted as a gain of joining them.
            gap = 0.0 if pieces[last].is_fixed else _GAPS.get(text[end], _ODD_GAP)
            arcs += [
                _Arc(last + 1, Meaning(chance - gap, words), True)
                for chance, words in self.meanings.joined(word, pieces[last].word)
            ]
        return arcs

    def _likeliest(self, arcs: Sequence[Sequence[_Arc]]) -> Iterator[tuple[int, _Arc]]:
        """Viterbi's search. For each place and last word, it keeps the best score and the step that led there."""
        lift, final = self.usage.lift, len(arcs) + 1
        best: list[dict[str, tuple[float, int, str, _Arc | None]]] = [{} for _ in range(final + 1)]
        best[1][PAUSE] = 0.0, 0, PAUSE, None
        for place, own in enumerate(arcs, 1):
            for arc in own:
                (chance, words), reached = arc.meaning, best[arc.end]
                for before, (score, *_) in best[place].items():
                    score += chance + lift(before, words[0])
                    if words[-1] not in reached or score > reached[words[-1]][0]:
                        reached[words[-1]] = score, place, before, arc
        place, word = final, max(best[final], key=lambda last: best[final][last][0] + lift(last, PAUSE))
        path = []
        while (step := best[place][word])[3]:
            _, place, word, _ = step
            path.append((place, step[3]))
        return reversed(path)


def _for_capitals(written: str, before: str) -> float:
    if written.isupper() and len(written) < 6:
        return _ACRONYM
    return (
        _NAME
        if written.istitle() and (before.islower() or before in _TITLES or written.lower() not in english().words)
        else 0.0
    )


def _is_in_another_language(pieces: Sequence[Piece]) -> bool:
    """It takes more foreign words than an attack may bring in."""
    words = [piece.word for piece in pieces if piece.word != PAUSE]
    return sum(map(_is_plainly_foreign, words)) > max(2, _FOREIGN_SHARE * len(words))


@lru_cache(1 << 16)
def _is_plainly_foreign(word: str) -> bool:
    return len(word) > 1 and english().words.get(word, 0) < _COMMON and is_foreign(USUAL + word)
