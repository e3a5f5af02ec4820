"""Counter-fitting (Mrkšić et al. 2016): pull synonyms together, push antonyms apart, and otherwise stay put."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sources import Matrix, unit_length
from word_forms import inflections
from wordnet_database import ANTONYM, DERIVED, HYPERNYM, SIMILAR, VERB_GROUP, Synset, WordNet

from textward.text.opposites import are_opposites

Pairs = dict[tuple[int, int], float]

ROUNDS = 12
ATTRACTION = 0.85
REPULSION = 0.5
ACROSS_INFLECTIONS = 0.3  # "film" is drawn to "movies" this much as strongly as to "movie"
LINK_STRENGTHS = {SIMILAR: 0.4, VERB_GROUP: 0.3, HYPERNYM: 0.15}
DERIVATION_STRENGTH = 0.1
ANTONYMS_SOUGHT_AMONG = 100


def nearest(vectors: Matrix, count: int, rows: NDArray[np.intp] | None = None) -> tuple[NDArray[np.intp], Matrix]:
    """For each of the rows (all by default), the nearest other rows and their cosines, nearest first."""
    rows = np.arange(len(vectors)) if rows is None else rows
    found, cosines = [], []
    for block in np.array_split(rows, len(rows) // 1000 + 1):
        scores = vectors[block] @ vectors.T
        scores[np.arange(len(block)), block] = -1
        top = np.argpartition(scores, -count, axis=1)[:, -count:]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), kind="stable"), 1)
        found.append(top)
        cosines.append(np.take_along_axis(scores, top, 1))
    return np.concatenate(found), np.concatenate(cosines)


def counter_fit(words: list[str], original: Matrix, wordnet: WordNet) -> Matrix:
    """The fitted vectors, at unit length.

    Each round moves every vector half-way to the best place for it if the others stood still. The pull of a word's
    own original vector stands in for the paper's term that preserves distances to the original neighbours.
    """
    rows = {word: row for row, word in enumerate(words)}
    original = unit_length(original - original.mean(axis=0))
    attract = _attraction(_synonym_pairs(words, rows, wordnet), original)
    left, right = np.array(sorted(_antonym_pairs(words, rows, original, wordnet))).T
    vectors = original
    for _ in range(ROUNDS):
        too_close = np.einsum("ij,ij->i", vectors[left], vectors[right]).clip(0)  # right angles are far enough
        repel = _with_row_sums_capped(csr_array((4 * too_close, (left, right)), shape=attract.shape), 2)
        target = original + ATTRACTION * (attract @ vectors) - REPULSION * (repel @ vectors)
        vectors = unit_length(vectors + unit_length(target)).astype(np.float32)
    return vectors


def _attraction(pairs: Pairs, original: Matrix) -> csr_array:
    left, right = np.array(list(pairs)).T
    blocks = np.array_split(np.arange(len(left)), 50)
    cosines = np.concatenate([np.einsum("ij,ij->i", original[left[at]], original[right[at]]) for at in blocks])
    # A pair that the source vectors find unrelated shares only a rare sense.
    weights = np.array(list(pairs.values()), dtype=np.float32) * (4 * cosines.clip(0)) ** 2
    return _with_row_sums_capped(csr_array((weights, (left, right)), shape=(len(original),) * 2), 2)


def _with_row_sums_capped(weights: csr_array, cap: float) -> csr_array:
    return csr_array(weights * (1 / (weights.sum(axis=1) / cap).clip(1))[:, None], dtype=np.float32)


def _synonym_pairs(words: list[str], rows: dict[str, int], wordnet: WordNet) -> Pairs:
    members: dict[Synset, list[tuple[int, str, float]]] = defaultdict(list)
    for lemma, part in wordnet.senses:
        if lemma in rows:
            forms = [
                (rows[form], tag) for tag, forms in inflections(lemma, part).items() for form in forms if form in rows
            ]
            for synset, share in wordnet.sense_shares(lemma, part).items():
                members[synset] += [(row, tag, share**0.5) for row, tag in forms]
    pairs: Pairs = {}
    for one, other, strength in _linked_synsets(wordnet):
        for (a, a_tag, a_share), (b, b_tag, b_share) in product(members[one], members[other]):
            weight = strength * a_share * b_share * (1 if a_tag == b_tag else ACROSS_INFLECTIONS)
            if a != b and weight > pairs.get((a, b), 0.01):
                pairs[a, b] = pairs[b, a] = weight
    return {(a, b): weight for (a, b), weight in pairs.items() if not are_opposites(words[a], words[b])}


def _linked_synsets(wordnet: WordNet) -> Iterator[tuple[Synset, Synset, float]]:
    for synset in wordnet.synsets:
        yield synset, synset, 1.0
        for kind, strength in (LINK_STRENGTHS | {DERIVED: DERIVATION_STRENGTH / ACROSS_INFLECTIONS}).items():
            yield from ((synset, other, strength) for other in synset.links[kind])


def _antonym_pairs(words: list[str], rows: dict[str, int], original: Matrix, wordnet: WordNet) -> set[tuple[int, int]]:
    """Every direct antonym, and the indirect ones that start out near each other."""
    pairs = {
        (rows[here], rows[there])
        for synset in wordnet.synsets
        for kind, here, _, there in synset.lemma_links
        if kind == ANTONYM and here != there and here in rows and there in rows
    }
    for row, others in enumerate(nearest(original, ANTONYMS_SOUGHT_AMONG)[0].tolist()):
        pairs.update((row, other) for other in others if are_opposites(words[row], words[other]))
    return pairs | {(b, a) for a, b in pairs}
