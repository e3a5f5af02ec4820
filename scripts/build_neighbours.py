"""Build the table of each common word's nearest neighbours among counter-fitted vectors."""

from itertools import islice

import numpy as np
import wordfreq
from counter_fitting import counter_fit, nearest
from sources import Matrix, SourceVectors, argument_parser
from wordnet_database import WordNet

from textward.text.neighbours import LOWEST_COSINE, MOST_NEIGHBOURS, TABLE_FILE

VOCABULARY_SIZE = 50_000


def common_words(vectors: SourceVectors) -> list[str]:
    usable = (word for word in wordfreq.iter_wordlist("en") if word in vectors.rows)
    return sorted(islice(usable, VOCABULARY_SIZE))


def write_neighbours(words: list[str], fitted: Matrix) -> None:
    neighbours, cosines = nearest(fitted, MOST_NEIGHBOURS)
    kept = cosines >= LOWEST_COSINE
    np.savez_compressed(
        TABLE_FILE,
        words=np.frombuffer(" ".join(words).encode(), dtype=np.uint8),
        neighbours=(neighbours * kept).astype(np.uint16),
        hundredths=(np.floor(100 * cosines) * kept).astype(np.uint8),
    )
    print(f"{TABLE_FILE.name}: {len(words)} rows, {TABLE_FILE.stat().st_size / 1e6:.2f} MB")


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    vectors = SourceVectors(arguments.model)
    words = common_words(vectors)
    write_neighbours(words, counter_fit(words, vectors.of(words), WordNet(arguments.wordnet)))


if __name__ == "__main__":
    main()
