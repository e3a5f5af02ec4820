"""On the first 1,000 texts of a JSON Lines file, compare the tagger with spaCy's and count the fitting synonyms."""

import gzip
import json
from itertools import islice
from pathlib import Path
from statistics import mean

from build_tagger import tag_with_spacy, tagged_contexts
from sources import argument_parser

from textward.text import grammar
from textward.text.grammar import CLASS_OF_TAG
from textward.text.lexicon import load_lexicon
from textward.text.word_lists import is_function_word

TEXTS = 1000


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("texts", type=Path, help="a .jsonl.gz file whose rows have a text")
    arguments = parser.parse_args()
    with gzip.open(arguments.texts, "rt") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, TEXTS)]
    words = [
        (word, context, theirs)
        for word, context, theirs in tagged_contexts(tag_with_spacy(arguments.model, texts))
        if not is_function_word(word) and not any(map(str.isdigit, word))
    ]
    known = [entry for entry in words if grammar.tag_priors(entry[0].lower())]
    print(f"{len(words)} content words, {len(known) / len(words):.1%} known to the tagger")
    taggers = {"tagger": grammar.tag, "commonest tag": lambda word, _: next(iter(grammar.tag_priors(word.lower())))}
    for name, tagger in taggers.items():
        agreement = mean(
            CLASS_OF_TAG[tagger(word, context)] == CLASS_OF_TAG.get(theirs) for word, context, theirs in known
        )
        print(f"{name}: same word class as spaCy for {agreement:.1%} of the known words")
    for source in ("wordnet", "neighbours", "both", "held_out", "all"):
        counts = [count for word, context, _ in words if (count := len(load_lexicon().fitting(word, context, source)))]
        print(f"{source}: {len(counts) / len(words):.1%} of content words have synonyms, {mean(counts):.1f} each")


if __name__ == "__main__":
    main()
