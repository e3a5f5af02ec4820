"""Compare the source vectors and the shipped table with published tables of counter-fitted neighbours."""

import gzip
import json
from pathlib import Path
from statistics import mean

import numpy as np
import wordfreq
from counter_fitting import nearest
from sources import SourceVectors, argument_parser

from textward.text.neighbours import LOWEST_COSINE, MOST_NEIGHBOURS, neighbour_table

Table = dict[str, list[tuple[str, float]]]

COMMON_WORDS = 10_000
PUBLISHED_COSINE = 0.755  # the published tables list up to 8 neighbours at about this cosine or more


def read_pairs(path: Path) -> set[frozenset[str]]:
    with gzip.open(path, "rt") as lines:
        return {frozenset(line.split()) for line in lines}


def recall(table: Table, published: dict[str, list[str]], vocabulary: set[str], top: int) -> float:
    """The share of the published neighbours, among those in our vocabulary, that are in the table's first `top`."""
    return mean(
        other in dict(found[:top])
        for word, found in table.items()
        for other in published.get(word, ())
        if other in vocabulary
    )


def report(name: str, table: Table, published: dict[str, dict[str, list[str]]], antonyms: set[frozenset[str]]) -> None:
    vocabulary = set(neighbour_table().words)
    print(name)
    for source, theirs in published.items():
        top8, top50 = (recall(table, theirs, vocabulary, top) for top in (8, MOST_NEIGHBOURS))
        print(f"  recall of {source}: {top8:.1%} in the first 8, {top50:.1%} in all")
    opposed = mean(frozenset((word, other)) in antonyms for word, found in table.items() for other, _ in found[:8])
    print(f"  antonyms among the first 8: {opposed:.2%}")
    print(f"  neighbours at {LOWEST_COSINE} or more: {mean(map(len, table.values())):.1f}")
    close = mean(sum(cosine >= PUBLISHED_COSINE for _, cosine in found[:8]) for found in table.values())
    print(f"  of the first 8, at {PUBLISHED_COSINE} or more: {close:.1f}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--published", type=Path, required=True, help="holds *.json.gz and *_antonyms.txt.gz")
    arguments = parser.parse_args()
    published = {
        path.name: json.loads(gzip.decompress(path.read_bytes()))
        for path in sorted(arguments.published.glob("*.json.gz"))
    }
    antonyms = set().union(*map(read_pairs, arguments.published.glob("*_antonyms.txt.gz")))
    shipped = neighbour_table()
    rows = {word: row for row, word in enumerate(shipped.words)}
    words = [word for word in wordfreq.top_n_list("en", COMMON_WORDS) if word in rows]
    for source, theirs in published.items():
        print(f"{source}: {mean(len(theirs[word]) for word in words if word in theirs):.1f} neighbours a word")

    vectors = SourceVectors(arguments.model).of(shipped.words)
    found, cosines = nearest(vectors, MOST_NEIGHBOURS, np.array([rows[word] for word in words]))
    before = {
        word: [
            (shipped.words[other], cosine) for other, cosine in zip(others, row, strict=True) if cosine >= LOWEST_COSINE
        ]
        for word, others, row in zip(words, found.tolist(), cosines.tolist(), strict=True)
    }
    report(f"Source vectors, {len(words)} words", before, published, antonyms)
    report("Shipped table", {word: shipped.nearest(word) for word in words}, published, antonyms)


if __name__ == "__main__":
    main()
