"""Build the table of synonyms that fit a word's place: for each word and tag, inflected and best first.

Run the other builders first; this one reads their tables.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import dropwhile, islice, product, takewhile
from pathlib import Path

import wordfreq
from moby import Moby
from polarity import along_seeds, polarities
from sources import SourceVectors, argument_parser, unit_length, write_table
from word_forms import inflections
from wordnet_database import (
    HAS_ADVERB,
    HYPERNYM,
    HYPONYM,
    PERTAINS_TO,
    SEE_ALSO,
    SIMILAR,
    USAGE,
    VERB_GROUP,
    Synset,
    WordNet,
)

from textward.text.grammar import CLASS_OF_TAG, NAME, tag_priors
from textward.text.neighbours import neighbour_table
from textward.text.opposites import are_opposites
from textward.text.tones import keeps_tone
from textward.text.word_lists import is_function_word, is_number_word

MOST_FROM_A_SOURCE = 25
RAREST_CANDIDATE = 1.7  # Zipf frequency: once in 20 million words
LEAST_SHARE_OF_TAG = 0.1  # a candidate that seldom bears the tag would be misread
LEAST_SHARE_AS_VERB = 0.03
FIRM_LINK = 0.05  # a verb tied this firmly needs no least share: "please phone now"
LEAST_WORDNET_SCORE = 0.06
LEAST_WORDNET_COSINE = 0.15
WEIGHT_OF_LINK = 0.1
LEAST_UNLINKED_COSINE = 0.53  # for a neighbour that WordNet does not tie to the word
FREQUENT = 4.2  # Zipf frequency above which words are near everything, and so need a higher cosine
COSINE_PER_ZIPF = 0.13
LEAST_SOURCE_COSINE = 0.28
WIDEST_PRAISE_GAP = 0.8  # for words that WordNet does not tie firmly
WIDEST_UNBACKED_TONE_GAP = 0.4  # for a neighbour that neither dictionary ties to the word
LEAST_BACKING_OVERLAP = 0.2
LEAST_BACKED_COSINE = 0.4
LEAST_UNBACKED_COSINE = {"a": 0.5, "r": 0.55, "n": 0.65, "v": 1.0}  # verbs are near whatever shares their syntax
LEAST_THESAURUS_COSINE = 0.32
LEAST_THESAURUS_OVERLAP = 0.17
WIDEST_THESAURUS_TONE_GAP = 0.5
LEAST_THESAURUS_SCORE = 0.52  # the cosine plus the weighted overlap
WEIGHT_OF_OVERLAP = 0.6
OVERLAP_ACROSS_TOPICS = 0.4
MOST_HELD_OUT = 12
CLOSE_LINK = 0.1
CLOSE_OVERLAP = 0.3
CLOSE_COSINE = 0.5
CLOSE_TONE = 0.4
MANY_SENSES = 5.2  # Zipf frequency from which an adjective's close synonyms need WordNet's link
MAIN_SENSE = 0.1  # the share from which a sense counts as one that readers think of

LINK_STRENGTHS = {
    "n": {HYPERNYM: 0.2, HYPONYM: 0.04},
    "v": {VERB_GROUP: 0.4, HYPERNYM: 0.25, HYPONYM: 0.12},
    "a": {SIMILAR: 0.45, SEE_ALSO: 0.25},
    "r": {},
}
SIBLING_SATELLITE_STRENGTH = 0.2
# Lexicographer files in which neighbours are alike in meaning: act, attribute, cognition, communication, event,
# feeling, motive and state. Elsewhere they are other things of the same kind: cat and dog, Monday and Tuesday.
ABSTRACT_TOPICS = {4, 7, 9, 10, 11, 12, 16, 26}
RELATIONAL_ADJECTIVES = 1  # the lexicographer file of dental, lunar, musical
# Heads whose satellites exclude one another.
CONTRAST_SETS = {"chromatic", "achromatic", "cardinal", "ordinal", "fractional", "multiple", "coloured", "colored"}
# Innocent words, but not as synonyms.
HURTFUL_OUT_OF_PLACE = {
    *("colored", "coloured", "fairy", "gay", "queer", "autistic", "spastic", "cripple", "gypsy"),
    *("prostitute", "harlot", "hooker", "mistress", "concubine", "dominatrix", "wench", "hussy"),
}
OFFENSIVE_USAGES = {"obscenity", "ethnic_slur", "disparagement"}


class SynonymFinder:
    def __init__(self, wordnet: WordNet, vectors: SourceVectors, moby: Moby, polarity: dict[str, float]) -> None:
        self._wordnet = wordnet
        self._related, self._overlap = cache(moby.related), cache(moby.overlap)
        self._rows = vectors.rows
        self._vectors = unit_length(vectors.matrix - vectors.of(neighbour_table().words).mean(axis=0))
        self._polarity = polarity
        self._praise = along_seeds(vectors)
        self._shares = cache(wordnet.sense_shares)
        self._linked_lemmas = cache(self._find_linked_lemmas)
        self._thesaurus_score = cache(self._find_thesaurus_score)
        self.readings: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        """For a form and a tag, the lemmas and parts of speech that it can stand for."""
        for lemma, part in wordnet.senses:
            if lemma in self._rows and self._shares(lemma, part):
                for tag, spellings in inflections(lemma, part).items():
                    for form in spellings:
                        if tag in tag_priors(form) and form in self._rows:
                            self.readings[form, tag].append((lemma, part))

    def marked_synonyms(self, word: str) -> Iterator[tuple[str, list[str]]]:
        """For each tag, best first, each after a mark, which is a capital for a close synonym.

        The marks are w from WordNet, n from the neighbours, b from both, and h held out from the thesaurus.
        """
        tags = [tag for tag in tag_priors(word) if (word, tag) in self.readings]
        found = {tag: (_best(self._from_wordnet(word, tag)), _best(self._from_neighbours(word, tag))) for tag in tags}
        # Under any tag, since training meets the word in other places too.
        in_training = {new for linked, near in found.values() for new in linked | near}
        for tag, (linked, near) in found.items():
            unseen = (pair for pair in self._from_thesaurus(word, tag) if pair[0] not in in_training)
            held_out = _best(unseen, MOST_HELD_OUT)
            scores = {new: linked.get(new, 0) + near.get(new, 0) for new in linked | near} | held_out
            marks = dict.fromkeys(held_out, "h") | dict.fromkeys(near, "n")
            marks |= {new: "b" if new in near else "w" for new in linked}
            marks |= {new: mark.upper() for new, mark in marks.items() if self._is_close(word, new, tag)}
            yield tag, [marks[new] + new for new in sorted(scores, key=lambda new: (-scores[new], new))]

    def _from_wordnet(self, word: str, tag: str) -> Iterator[tuple[str, float]]:
        for lemma, part in self.readings[word, tag]:
            for other, link in self._linked_lemmas(lemma, part).items():
                if new := self._inflect_if_fit(word, lemma, other, part, tag):
                    cosine = (self._cosine(word, new) + self._cosine(lemma, other)) / 2
                    if part == "v":
                        cosine = max(cosine, self._cosine_of_past_tenses(lemma, other))
                    score = cosine + WEIGHT_OF_LINK * math.log(link)
                    if cosine >= LEAST_WORDNET_COSINE and score >= LEAST_WORDNET_SCORE:
                        yield new, score

    def _from_neighbours(self, word: str, tag: str) -> Iterator[tuple[str, float]]:
        for lemma, part in self.readings[word, tag]:
            base_tag = next(iter(inflections(lemma, part)))
            for start, start_tag in dict.fromkeys([(word, tag), (lemma, base_tag)]):
                for near, cosine in neighbour_table().nearest(start):
                    for other, _ in self.readings.get((near, start_tag), ()):
                        new = self._inflect_if_fit(word, lemma, other, part, tag)
                        if new and self._alike(lemma, other, part, cosine):
                            yield new, cosine - 0.4  # on about the scale of WordNet's scores

    def _from_thesaurus(self, word: str, tag: str) -> Iterator[tuple[str, float]]:
        for lemma, part in self.readings[word, tag]:
            for other in self._related(lemma):
                if other not in self._rows or (other, part) not in self._wordnet.senses or is_function_word(other):
                    continue
                score = self._thesaurus_score(lemma, other, part)
                if score < LEAST_THESAURUS_SCORE or not (new := self._inflect_if_fit(word, lemma, other, part, tag)):
                    continue
                is_near = self._cosine(word, new) >= LEAST_THESAURUS_COSINE
                if is_near and self._tone_gap(word, new) <= WIDEST_THESAURUS_TONE_GAP:
                    yield new, score - LEAST_THESAURUS_SCORE

    def _find_thesaurus_score(self, lemma: str, other: str, part: str) -> float:
        cosine = self._cosine(lemma, other) - COSINE_PER_ZIPF * max(0, _zipf(other) - FREQUENT)
        if cosine < LEAST_SOURCE_COSINE or not self._shares(other, part):
            return 0
        overlap = self._overlap(lemma, other)
        ours, theirs = self._main_senses(lemma, part), self._main_senses(other, part)
        if overlap < LEAST_THESAURUS_OVERLAP or any(map(_is_one_of_a_contrast_set, (ours[0], theirs[0]))):
            return 0
        topics = {synset.topic for synset in ours} & {synset.topic for synset in theirs}
        if not (topics & ABSTRACT_TOPICS if part == "n" else topics) and overlap < OVERLAP_ACROSS_TOPICS:
            return 0
        return cosine + WEIGHT_OF_OVERLAP * overlap

    def _is_close(self, word: str, new: str, tag: str) -> bool:
        """Whether the vectors and a dictionary agree that the words' main senses are alike."""
        cosine = self._cosine(word, new)
        if self._tone_gap(word, new) > CLOSE_TONE:
            return False
        for (lemma, part), (other, _) in product(self.readings[word, tag], self.readings.get((new, tag), ())):
            link, overlap = self._linked_lemmas(lemma, part).get(other, 0), self._overlap(lemma, other)
            votes = (link >= CLOSE_LINK) + (overlap >= CLOSE_OVERLAP) + (cosine >= CLOSE_COSINE)
            if votes >= 2 and cosine >= LEAST_SOURCE_COSINE and (link or (part == "a" and _zipf(word) < MANY_SENSES)):
                return True
        return False

    def _find_linked_lemmas(self, lemma: str, part: str) -> dict[str, float]:
        """How strongly WordNet ties each other lemma to this one, weighing every sense by how common it is."""
        links: dict[str, float] = defaultdict(float)
        for sense, share in self._shares(lemma, part).items():
            for synset, strength in _related_synsets(sense).items():
                for other in filter(self._rows.__contains__, synset.common_words):
                    links[other] += share * strength * self._shares(other, part)[synset] ** 0.6
        return links

    def _alike(self, lemma: str, other: str, part: str, cosine: float) -> bool:
        """Whether WordNet gives reason to think two neighbours more than merely related."""
        if self._linked_lemmas(lemma, part).get(other, 0) >= 0.004:
            return True
        if is_function_word(other) or self._cosine(lemma, other) < LEAST_SOURCE_COSINE:
            return False
        if not self._is_backed(lemma, other, part):
            return False
        ours, theirs = self._main_senses(lemma, part), self._main_senses(other, part)
        if part == "a" and any(map(_is_one_of_a_contrast_set, (ours[0], theirs[0]))):
            return False
        if any(lemma in _defining_words(sense) for sense in theirs) or any(
            other in _defining_words(sense) for sense in ours
        ):
            return True
        if cosine < LEAST_UNLINKED_COSINE + COSINE_PER_ZIPF * max(0, _zipf(other) - FREQUENT):
            return False
        topics = {synset.topic for synset in ours} & {synset.topic for synset in theirs}
        return bool(topics & ABSTRACT_TOPICS if part == "n" else topics)

    def _is_backed(self, lemma: str, other: str, part: str) -> bool:
        """Whether the thesaurus, or else a high cosine, bears out a neighbour that WordNet does not link."""
        cosine = self._cosine(lemma, other)
        if self._overlap(lemma, other) >= LEAST_BACKING_OVERLAP:
            return cosine >= LEAST_BACKED_COSINE
        return cosine >= LEAST_UNBACKED_COSINE[part] and self._tone_gap(lemma, other) <= WIDEST_UNBACKED_TONE_GAP

    def _inflect_if_fit(self, word: str, lemma: str, other: str, part: str, tag: str) -> str | None:
        new = inflections(other, part).get(tag, ("",))[0]
        if other in HURTFUL_OUT_OF_PLACE:
            return None
        if other in (lemma, "be") or new == word or not _can_stand_as(new, tag) or new not in self._rows:
            return None
        is_firm = self._linked_lemmas(lemma, part).get(other, 0) >= FIRM_LINK
        least_share = LEAST_SHARE_OF_TAG if part != "v" else 0 if is_firm else LEAST_SHARE_AS_VERB
        if math.exp(tag_priors(new)[tag]) < least_share:
            return None
        if not is_firm and abs(self._praise[self._rows[word]] - self._praise[self._rows[new]]) > WIDEST_PRAISE_GAP:
            return None
        if are_opposites(word, new) or self._changes_tone(word, new) or self._changes_tone(lemma, other):
            return None
        return None if _is_offensive(self._main_senses(other, part)[0]) else new

    def _changes_tone(self, word: str, new: str) -> bool:
        return not keeps_tone(self._polarity[word], self._polarity[new])

    def _tone_gap(self, word: str, new: str) -> float:
        return abs(self._polarity[word] - self._polarity[new])

    def _main_senses(self, lemma: str, part: str) -> list[Synset]:
        shares = self._shares(lemma, part).items()
        return [synset for rank, (synset, share) in enumerate(shares) if rank == 0 or share >= MAIN_SENSE]

    def _cosine_of_past_tenses(self, lemma: str, other: str) -> float:
        """The vector of "book" is mostly a noun's, but that of "booked" is the verb's."""
        past, other_past = (inflections(verb, "v").get("VBD", ("",))[0] for verb in (lemma, other))
        return self._cosine(past, other_past) if past in self._rows and other_past in self._rows else 0.0

    def _cosine(self, word: str, other: str) -> float:
        return float(self._vectors[self._rows[word]] @ self._vectors[self._rows[other]])


@cache
def _related_synsets(sense: Synset) -> dict[Synset, float]:
    related = {}
    if sense.part == "r":  # adverbs have no clusters of their own, so they borrow their adjectives'
        for adjective in sense.links[PERTAINS_TO]:
            for synset, strength in _related_synsets(adjective).items():
                related |= dict.fromkeys(synset.links[HAS_ADVERB], 0.7 * strength)
    elif sense.is_satellite and not _is_one_of_a_contrast_set(sense):
        related |= dict.fromkeys(sense.links[SIMILAR][0].links[SIMILAR], SIBLING_SATELLITE_STRENGTH)
    if not _is_one_of_a_contrast_set(sense):
        for kind, strength in LINK_STRENGTHS[sense.part].items():
            related |= {other: strength for other in sense.links[kind] if other.part == sense.part}
    return related | {sense: 1.0}


@cache
def _defining_words(sense: Synset) -> set[str]:
    """The words that open the definition, which mostly name the kind: cash is "money in the form of bills"."""
    words = re.findall("[a-z-]+", re.sub(r"\(.*?\)", "", sense.gloss.split('"')[0]))
    opening = dropwhile(is_function_word, words)
    return set(takewhile(lambda word: word in ("or", "and") or not is_function_word(word), islice(opening, 4)))


@cache
def _zipf(word: str) -> float:
    return wordfreq.zipf_frequency(word, "en")


def _is_one_of_a_contrast_set(synset: Synset) -> bool:
    if synset.is_satellite:
        return synset.links[SIMILAR][0].lemmas[0] in CONTRAST_SETS
    return synset.topic == RELATIONAL_ADJECTIVES


def _is_offensive(synset: Synset) -> bool:
    return any(usage.lemmas[0] in OFFENSIVE_USAGES for usage in synset.links[USAGE])


@cache
def _can_stand_as(word: str, tag: str) -> bool:
    """Whether a reader knows the word, which can bear the tag and is no name, number or insult."""
    priors, word_class = tag_priors(word), CLASS_OF_TAG[tag]
    if tag not in priors or len(word) < 2 or next(iter(priors)) == NAME:
        return False
    if is_function_word(word) and word_class != "adverb":
        return False
    if word in HURTFUL_OUT_OF_PLACE or any(map(is_number_word, word.split("-"))):
        return False
    return _zipf(word) >= RAREST_CANDIDATE


def _best(scored: Iterator[tuple[str, float]], most: int = MOST_FROM_A_SOURCE) -> dict[str, float]:
    best: dict[str, float] = {}
    for new, score in sorted(scored, key=lambda pair: (-pair[1], pair[0])):
        if len(best) < most:
            best.setdefault(new, score)
    return best


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("moby", type=Path, help="Moby Thesaurus II, one entry on each line")
    parser.add_argument("vader", type=Path, help="vader_lexicon.txt")
    arguments = parser.parse_args()
    vectors = SourceVectors(arguments.model)
    polarity = polarities(vectors, arguments.vader)
    finder = SynonymFinder(WordNet(arguments.wordnet), vectors, Moby(arguments.moby), polarity)
    words = {word for word, _ in finder.readings}
    table = {f"{word} {tag}": " ".join(marked) for word in words for tag, marked in finder.marked_synonyms(word)}
    write_table("fitting", table)


if __name__ == "__main__":
    main()
