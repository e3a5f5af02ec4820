"""WordNet's synonyms, found as NLTK finds them so that PWWS gets the candidates it gets in TextAttack."""

from functools import lru_cache

from textward.text.tables import read_table

# For each part of speech: an ending, and what replaces it in the base form.
_ENDINGS = {
    "n": {"s": [""], "ses": ["s"], "ves": ["f"], "xes": ["x"], "zes": ["z"], "ches": ["ch"], "shes": ["sh"]}
    | {"men": ["man"], "ies": ["y"]},
    "v": {"s": [""], "ies": ["y"], "es": ["e", ""], "ed": ["e", ""], "ing": ["e", ""]},
    "a": {"er": ["", "e"], "est": ["", "e"]},
    "r": {},
}


@lru_cache(maxsize=4096)
def wordnet_synonyms(word: str) -> tuple[str, ...]:
    """Every one-word lemma that shares a sense with any base form of the word, sorted and not inflected."""
    synonyms = read_table("wordnet_synonyms")
    found = {
        synonym
        for part in _ENDINGS
        for base in _possible_bases(word.lower(), part)
        for synonym in synonyms.get(f"{base} {part}", "").split()
    }
    return tuple(sorted(found - {word}))


def _possible_bases(word: str, part: str) -> list[str]:
    if irregular := read_table("wordnet_irregular").get(f"{word} {part}"):
        return [word, *irregular.split()]
    endings = _ENDINGS[part].items()
    return [word, *(word.removesuffix(old) + new for old, news in endings if word.endswith(old) for new in news)]
