"""Build the table of common English words, each with how favourable it sounds, in tenths."""

from pathlib import Path

import wordfreq
from polarity import polarities
from sources import SourceVectors, argument_parser, write_table
from word_forms import inflections
from wordnet_database import WordNet

from textward.text.word_lists import is_function_word

RAREST = 2.0  # Zipf frequency: once in 10 million words. A reader takes a rarer word for a typing error.
RAREST_IF_SHORT = 3.0  # the counts of short words are swollen by abbreviations and other languages
SHORT = 3


def is_common(word: str) -> bool:
    return wordfreq.zipf_frequency(word, "en") >= (RAREST_IF_SHORT if len(word) <= SHORT else RAREST)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("vader", type=Path, help="vader_lexicon.txt")
    arguments = parser.parse_args()
    wordnet, vectors = WordNet(arguments.wordnet), SourceVectors(arguments.model)
    words = set(filter(is_function_word, vectors.rows))
    for lemma, part in wordnet.senses:
        if lemma in vectors.rows and len(lemma) > 1 and wordnet.sense_shares(lemma, part):
            words.update(form for forms in inflections(lemma, part).values() for form in forms if is_common(form))
    polarity = polarities(vectors, arguments.vader)
    write_table("tones", {word: str(round(10 * polarity[word])) for word in words if word in polarity})


if __name__ == "__main__":
    main()
