"""Reading WordNet's own database files, for the table builders."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

DEBIAN_FOLDER = Path("/usr/share/wordnet")
FILE_OF_PART = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}

ANTONYM, SIMILAR, SEE_ALSO, VERB_GROUP, HYPERNYM, HYPONYM, PERTAINS_TO, USAGE = "!", "&", "^", "$", "@", "~", "\\", ";u"
DERIVED = "+"
HAS_ADVERB = "adverb"  # not in the files: the reverse of an adverb's link to its adjective

_PART_OF_SENSE_KEY = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}


@dataclass(eq=False)
class Synset:
    part: str
    topic: int
    """The number of the lexicographer's file: animals, feelings, verbs of motion and so on."""
    is_satellite: bool
    lemmas: list[str]
    gloss: str
    links: dict[str, list[Synset]] = field(default_factory=lambda: defaultdict(list))
    lemma_links: list[tuple[str, str, Synset, str]] = field(default_factory=list)
    """Links between single lemmas: kind, lemma here, other synset, lemma there."""

    @property
    def common_words(self) -> list[str]:
        """The lemmas that are one lower-case word."""
        return [lemma for lemma in self.lemmas if re.fullmatch("[a-z]+(-[a-z]+)*", lemma)]


class WordNet:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        by_offset = self._read_synsets()
        self.synsets = list(by_offset.values())
        self.senses: dict[tuple[str, str], list[Synset]] = {}
        """For a lower-case lemma and its part of speech, the synsets from commonest to rarest."""
        self.irregular: dict[tuple[str, str], list[str]] = {}
        for part, name in FILE_OF_PART.items():
            for lemma, _, count, *rest in map(str.split, self._lines(f"index.{name}")):
                self.senses[lemma, part] = [by_offset[part, offset] for offset in rest[-int(count) :]]
            for form, *bases in map(str.split, self._lines(f"{name}.exc")):
                self.irregular[form, part] = bases
        self._counts: dict[tuple[str, str, int], int] = {}
        for key, number, count in map(str.split, self._lines("cntlist.rev")):
            lemma, code = key.split("%")
            self._counts[lemma, _PART_OF_SENSE_KEY[code[0]], int(number)] = int(count)

    def sense_counts(self, lemma: str, part: str) -> list[int]:
        """How often each sense occurs in WordNet's tagged texts."""
        numbers = range(1, len(self.senses.get((lemma, part), ())) + 1)
        return [self._counts.get((lemma, part, number), 0) for number in numbers]

    def sense_shares(self, lemma: str, part: str) -> dict[Synset, float]:
        """An estimate of how often the lower-case lemma has each sense. Senses that are names are left out."""
        senses = zip(self.senses.get((lemma, part), ()), self.sense_counts(lemma, part), strict=True)
        # The tagged texts are small and old, so their counts are damped and the order of senses also counts.
        weights = {
            synset: count**0.75 + 1.5 / rank**0.5
            for rank, (synset, count) in enumerate(senses, 1)
            if lemma in synset.lemmas
        }
        total = sum(weights.values())
        return {synset: weight / total for synset, weight in weights.items()}

    def _read_synsets(self) -> dict[tuple[str, str], Synset]:
        synsets, pointers = {}, {}
        for part, name in FILE_OF_PART.items():
            for line in self._lines(f"data.{name}"):
                head, _, gloss = line.partition(" | ")
                offset, topic, kind, count, *rest = head.split()
                end = 2 * int(count, 16)
                lemmas = [re.sub(r"\(\w+\)$", "", lemma) for lemma in rest[:end:2]]
                synsets[part, offset] = Synset(part, int(topic), kind == "s", lemmas, gloss.strip())
                pointers[part, offset] = rest[end + 1 : end + 1 + 4 * int(rest[end])]
        for key, synset in synsets.items():
            for start in range(0, len(pointers[key]), 4):
                kind, offset, part, ends = pointers[key][start : start + 4]
                other = synsets[part.replace("s", "a"), offset]
                synset.links[kind].append(other)
                if kind == PERTAINS_TO and synset.part == "r":
                    other.links[HAS_ADVERB].append(synset)
                if ends != "0000":
                    here, there = synset.lemmas[int(ends[:2], 16) - 1], other.lemmas[int(ends[2:], 16) - 1]
                    synset.lemma_links.append((kind, here, other, there))
        return synsets

    def _lines(self, name: str) -> Iterator[str]:
        lines = (self._folder / name).read_text(encoding="utf-8").splitlines()
        return (line for line in lines if not line.startswith(" "))  # the licence is indented
