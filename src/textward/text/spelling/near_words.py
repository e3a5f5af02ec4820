"""Finding the words of a list that are a slip or two from a spelling."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA


class NearWords:
    """Finds all that are within one slip, or most of those within two."""

    def __init__(self, words: Iterable[str], slips: int) -> None:
        self._slips = slips
        self.by_length: dict[int, list[str]] = defaultdict(list)
        for word in words:
            self.by_length[len(word)].append(word)
        self._indexes: dict[int, dict[str, list[str]]] = {}

    def __call__(self, word: str, shortest: int = 2) -> list[str]:
        found: list[str] = []
        for length in range(max(shortest, len(word) - self._slips), len(word) + self._slips + 1):
            index = self._index(length)
            for key in _keys(word, length, self._slips, shifts=(-1, 0, 1)):
                found += index.get(key, ())
        matches = process.extract(word, found, scorer=OSA.distance, score_cutoff=self._slips, limit=None)
        return sorted({match[0] for match in matches})

    def _index(self, length: int) -> dict[str, list[str]]:
        """Built on demand, as one text needs few lengths."""
        if length not in self._indexes:
            index = defaultdict(list)
            for word in self.by_length.get(length, ()):
                for key in _keys(word, length, self._slips, shifts=(0,)):
                    index[key].append(word)
            self._indexes[length] = index
        return self._indexes[length]


def _keys(word: str, length: int, slips: int, shifts: tuple[int, ...]) -> Iterator[str]:
    """One more part of a word of that length than there are slips, so that one part is whole."""
    head, tail = (length // 2, (length - 1) // 2) if slips == 1 else (3, 3)
    yield "<" + word[:head]
    yield ">" + word[max(0, len(word) - tail) :]
    if slips > 1:
        yield from (word[3 + shift : 6 + shift] for shift in shifts)
