"""Build the tables of WordNet's synonyms, irregular forms and opposites."""

import re
from collections import defaultdict

from sources import argument_parser, write_table
from word_forms import inflections
from wordnet_database import ANTONYM, PERTAINS_TO, SIMILAR, Synset, WordNet


def is_one_word(lemma: str) -> bool:
    """As TextAttack counts words: "Dr." is one, "U.S." two."""
    pieces = [piece for piece in re.findall(r"[\w'*@-]+", lemma) if piece.strip("'-*@")]
    return "_" not in lemma and len(pieces) == 1


def synonym_table(wordnet: WordNet) -> dict[str, str]:
    return {
        f"{lemma} {part}": " ".join(sorted({name for synset in senses for name in synset.lemmas if is_one_word(name)}))
        for (lemma, part), senses in wordnet.senses.items()
    }


def synset_poles(wordnet: WordNet) -> dict[Synset, set[int]]:
    """Number each antonym pair, positive at one end and negative at the other. Satellites follow their heads."""
    poles: dict[Synset, set[int]] = defaultdict(set)
    numbers: dict[frozenset[Synset], int] = {}
    for synset in wordnet.synsets:
        for other in synset.links[ANTONYM]:
            pair = frozenset((synset, other))
            if pair not in numbers and len(pair) == 2:
                numbers[pair] = len(numbers) + 1
                for head, pole in ((synset, numbers[pair]), (other, -numbers[pair])):
                    for member in (head, *head.links[SIMILAR]):
                        poles[member].add(pole)
    return poles


def opposite_table(wordnet: WordNet) -> dict[str, str]:
    poles = synset_poles(wordnet)
    poles_of_form: dict[str, set[int]] = defaultdict(set)
    for synset in wordnet.synsets:
        for lemma in synset.common_words if synset in poles else ():
            for spellings in inflections(lemma, synset.part).values():
                for form in spellings:
                    poles_of_form[form] |= poles[synset]
        for kind, adverb, adjective, _ in synset.lemma_links:
            if kind == PERTAINS_TO and synset.part == "r" and adverb in synset.common_words:
                poles_of_form[adverb] |= poles.get(adjective, set())
    return {form: " ".join(map(str, sorted(found))) for form, found in poles_of_form.items()}


def main() -> None:
    wordnet = WordNet(argument_parser(__doc__, needs_model=False).parse_args().wordnet)
    write_table("wordnet_synonyms", synonym_table(wordnet))
    irregular = {f"{form} {part}": " ".join(bases) for (form, part), bases in wordnet.irregular.items()}
    write_table("wordnet_irregular", irregular)
    write_table("opposites", opposite_table(wordnet))


if __name__ == "__main__":
    main()
