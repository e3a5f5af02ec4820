"""The shipped table of each common word's nearest counter-fitted neighbours."""

import gzip
from functools import cache

import numpy as np

from textward.text.tables import FOLDER

MOST_NEIGHBOURS = 50
LOWEST_COSINE = 0.5
TABLE_FILE = FOLDER / "neighbours.npz"
ORDER_FILE = FOLDER / "frequency_order.txt.gz"  # outside the tables' digest: no lexicon's answer depends on it


class NeighbourTable:
    """Row i holds the neighbours of word i, nearest first, and their cosines in hundredths."""

    def __init__(self) -> None:
        with np.load(TABLE_FILE) as arrays:
            self.words: list[str] = arrays["words"].tobytes().decode().split()
            self._neighbours = arrays["neighbours"]
            self._hundredths = arrays["hundredths"]
        self._rows = {word: row for row, word in enumerate(self.words)}

    def nearest(self, word: str) -> list[tuple[str, float]]:
        """The neighbours of a lower-case word, with their cosines, down to `LOWEST_COSINE`."""
        row = self._rows.get(word)
        if row is None:
            return []
        pairs = zip(self._neighbours[row].tolist(), self._hundredths[row].tolist(), strict=True)
        return [(self.words[other], hundredths / 100) for other, hundredths in pairs if hundredths]


@cache
def neighbour_table() -> NeighbourTable:
    return NeighbourTable()


def words_by_frequency() -> list[str]:
    """The table's words, the most frequent first."""
    return gzip.decompress(ORDER_FILE.read_bytes()).decode().split()
