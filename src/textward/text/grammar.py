"""A small part-of-speech tagger: how often a word bears each tag, corrected by weights for the words around it."""

from collections.abc import Sequence
from functools import lru_cache

from textward.text.tables import read_table
from textward.text.word_lists import LONGEST_WORD

Context = tuple[Sequence[str], Sequence[str]]
"""Up to 4 words before and 3 after, without punctuation."""

NAME = "NNP"
CLASS_OF_TAG = {
    **dict.fromkeys(["NN", "NNS", NAME], "noun"),
    **dict.fromkeys(["VB", "VBD", "VBG", "VBN", "VBZ", "MD"], "verb"),
    **dict.fromkeys(["JJ", "JJR", "JJS"], "adjective"),
    **dict.fromkeys(["RB", "RBR", "RBS"], "adverb"),
    **dict.fromkeys(["PRP", "PRP$", "WP"], "pronoun"),
    **{"DT": "determiner", "IN": "preposition", "TO": "particle", "CC": "conjunction", "CD": "number"},
}
"""The tags in use, which are the Penn Treebank's with a few merged, and the word class of each."""

_EDGE = "|"
_UNKNOWN = "?"
_CLOSE_CALL = 2.0  # in log-odds
_LONGEST_ABBREVIATION = 3  # the tagger takes "txt" and its like for names
_NEARLY_ALWAYS = -0.25  # a log-probability
_NEVER_LAST_IN_A_SENTENCE = frozenset({"a", "an", "the", "of", "at", "by", "from", "and", "with", "in", "for", "to"})


def tag(word: str, context: Context) -> str | None:
    """The word's likeliest tag here, or None for an unknown word. Case is ignored."""
    scores = _tag_scores(word, context)
    return max(scores, key=scores.__getitem__, default=None)


def plausible_tags(word: str, context: Context) -> list[str]:
    """The likeliest tag and any that come close, best first."""
    scores = _tag_scores(word, context)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return [name for name in ranked if scores[name] >= scores[ranked[0]] - _CLOSE_CALL]


def word_classes(word: str) -> set[str]:
    """The classes that the word can have as anything but a name; empty for an unknown word."""
    return {CLASS_OF_TAG[name] for name in tag_priors(_key(word)) if name != NAME}


def is_capitalised_name(word: str, context: Context) -> bool:
    """Whether a capital marks an ordinary word as a name here: "at Apple", "George Bush".

    A context has no punctuation, so the capital counts only where a sentence can hardly be starting.
    """
    before, after = context
    if not word.istitle():
        return False
    if any(other.istitle() and _usual_tag(_key(other)) == NAME for other in before[-1:]):
        return True
    if tag(word, context) not in ("NN", "NNS"):
        return False
    follows_mid_sentence = bool(before) and before[-1] in _NEVER_LAST_IN_A_SENTENCE
    return follows_mid_sentence or any(other.istitle() and _usual_tag(_key(other)) == NAME for other in after[:1])


def is_usually_a_name(word: str) -> bool:
    """Whether the word is a name nearly everywhere, with or without its capital: "london", "Spielberg's"."""
    word = _key(word).removesuffix("'s")
    return len(word) > _LONGEST_ABBREVIATION and tag_priors(word).get(NAME, _NEARLY_ALWAYS) > _NEARLY_ALWAYS


def context_features(word: str, context: Context) -> list[str]:
    """The names of the weights that apply. The builder of the table trains on exactly these."""
    far, near, last = [_EDGE, _EDGE, _EDGE, *map(_key, context[0][-3:])][-3:]
    following, beyond = [*map(_key, context[1][:2]), _EDGE, _EDGE][:2]
    own, far_tag, near_tag, last_tag = map(_usual_tag, (_key(word), far, near, last))
    following_tag, beyond_tag = _usual_tag(following), _usual_tag(beyond)
    return [
        f"last {last}",
        f"near {near}",
        f"next {following}",
        f"last-tags {_usual_tags(last)}",
        f"next-tags {_usual_tags(following)}",
        f"two-before {near_tag} {last_tag}",
        f"three-before {far_tag} {near_tag} {last_tag}",
        f"two-after {following_tag} {beyond_tag}",
        f"around {last_tag} {following_tag}",
        f"own-last {own} {last_tag}",
        f"own-next {own} {following_tag}",
    ]


@lru_cache(maxsize=32768)
def tag_priors(word: str) -> dict[str, float]:
    """The log-probability of each tag that a lower-case word can bear, commonest first."""
    return _parse_scores(read_table("tag_priors").get(word, ""))


def _tag_scores(word: str, context: Context) -> dict[str, float]:
    scores = dict(tag_priors(_key(word)))
    if len(scores) > 1:
        for weights in map(_feature_weights, context_features(word, context)):
            for name in scores:
                scores[name] += weights.get(name, 0.0)
    return scores


@lru_cache(maxsize=16384)
def _feature_weights(feature: str) -> dict[str, float]:
    return _parse_scores(read_table("tag_weights").get(feature, ""))


def _parse_scores(text: str) -> dict[str, float]:
    cells = text.split()
    return dict(zip(cells[::2], map(float, cells[1::2]), strict=True))


def _key(word: str) -> str:
    if len(word) > LONGEST_WORD:
        return _UNKNOWN
    return "two" if word[:1].isdigit() else word.lower().replace("’", "'")


def _usual_tag(word: str) -> str:
    return _EDGE if word == _EDGE else next(iter(tag_priors(word)), _UNKNOWN)


def _usual_tags(word: str) -> str:
    return " ".join([name for name, prior in tag_priors(word).items() if prior > -_CLOSE_CALL][:2])
