"""Reading Grady Ward's Moby Thesaurus II, for the table builders."""

import math
from collections import defaultdict
from pathlib import Path


class Moby:
    """Each line of the file is a headword and all that is near it in any sense, so a listing alone proves little."""

    def __init__(self, path: Path) -> None:
        self._entries: dict[str, set[str]] = {}
        self._listed_under: dict[str, set[str]] = defaultdict(set)
        for line in path.read_text(encoding="latin-1").splitlines():
            head, *others = line.split(",")
            self._entries[head] = {other for other in others if " " not in other}
            for other in self._entries[head]:
                self._listed_under[other].add(head)

    def related(self, lemma: str) -> set[str]:
        """The words listed with the lemma, both ways wherever both are headwords."""
        heads = self._listed_under[lemma]
        if lemma not in self._entries:
            return heads
        return {other for other in self._entries[lemma] if other in heads or other not in self._entries}

    def overlap(self, lemma: str, other: str) -> float:
        """From 0 to 1: the cosine between the sets of entries that list each. Sharing only a side sense scores low."""
        ours, theirs = self._listed_under[lemma], self._listed_under[other]
        return len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1)
