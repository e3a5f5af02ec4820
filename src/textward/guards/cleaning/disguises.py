"""The words behind leet, masked and stretched spellings. Scores are as for misspellings."""

import re
from itertools import islice, product

from textward.guards.cleaning.misspellings import Guess, safest
from textward.guards.cleaning.vocabulary import Vocabulary
from textward.text.word_lists import is_offensive

LEET = dict(
    zip("013456789@$!|+€", ("o", "il", "e", "a", "s", "gb", "t", "b", "g", "a", "s", "il", "li", "t", "e"), strict=True)
)
STRETCH = re.compile(r"([^\W\d])\1{2,}")

_MOST_READINGS = 32
_CODE = re.compile(
    r"""
      [$€]?\d+(?!(?<=[34])nd)(?:[a-z]{1,2}|[a-z]?(?:ft|lb|hr|yr|min|sec|day|bit|mph|ish|pt|mil|mo|ppm)s?)  # 2nd, 100k
    | [a-z]{1,3}[$€]\d* | [a-z]\d+ | l10n | a11y | [a-z]{0,2}[$€]\d+[a-z]{0,2}
    """,
    re.VERBOSE,
)
_NUMBERED = re.compile(r"([a-z]{2,})(\d+)|(\d+)([a-z]{3,})")
_SHORT_LEET = re.compile("[dgnst]0|0[fnr]|[1!][fnt]|[bhmw]3|@[nst]|i\\$")
_NOT_STRETCHED = re.compile("[cdlmx]*(?:iii|xxx|ccc|mmm)[ivxlc]*|h+m+|[aou]+h+|[ae]+w+|u+m+|ps+t|sh+|[bg]r+|e+r+m*")


def leet_readings(word: str) -> list[str]:
    """None for a number with its unit, or a code such as "b12"."""
    if _CODE.fullmatch(word) and not _SHORT_LEET.fullmatch(word):
        return []
    return ["".join(letters) for letters in islice(product(*(LEET.get(sign, sign) for sign in word)), _MOST_READINGS)]


def unleeted(word: str, vocabulary: Vocabulary) -> Guess | None:
    rarest = {2: 5.5, 3: 4.2, 4: 3.0}.get(len(word), 0)  # short codes spell rare words by chance
    if numbered := _NUMBERED.fullmatch(word):  # "top5" and "4ever" are words already
        stem = numbered[1] or numbered[4]
        if vocabulary.is_word(stem):
            rarest = max(rarest, vocabulary.frequency(stem) + 0.2)
    readings = [
        *leet_readings(word),
        *([re.sub("[!|+@$]", "", word)] if len(word) > 4 and word[0].isalpha() and word[-1].isalpha() else []),
    ]
    return safest({new: zipf for new in readings if (zipf := vocabulary.targets.get(new, 0)) > rarest})


def unmasked(word: str, vocabulary: Vocabulary) -> Guess | None:
    """As "sp*m" and "s*p*a*m". People mask vowels, or else obscenities."""
    bare = word.replace("*", "")
    if len(bare) > 2 and "*".join(bare) == word and bare in vocabulary.targets:
        return bare, vocabulary.targets[bare]
    scores = {}
    for meant in vocabulary.matching(word) if len(bare) > 1 and bare.replace("'", "").isalpha() else ():
        consonants = sum(sign == "*" and letter not in "aeiou" for sign, letter in zip(word, meant, strict=True))
        scores[meant] = vocabulary.targets[meant] + (1 if is_offensive(meant) else -consonants)
    return safest(scores)


def unstretched(word: str, vocabulary: Vocabulary) -> Guess | None:
    if _NOT_STRETCHED.fullmatch(word):  # a Roman numeral or a noise
        return None
    if word.startswith("lll") and (negated := "i" + word[1:]) in vocabulary.targets:  # a small l for a capital I
        return negated, vocabulary.targets[negated]
    parts = STRETCH.split(word)
    choices = [(part, part * 2) if index % 2 else (part,) for index, part in enumerate(parts)]
    scores = {}
    for new in map("".join, islice(product(*choices), _MOST_READINGS)):
        if (zipf := vocabulary.targets.get(new, 0)) >= (5 if len(new) < 3 else 2) and len(set(new)) > 1:
            scores[new] = min(zipf, 5.8) + 0.3 * len(new)  # "too" rather than "to"
    best = safest(scores)
    return best and (best[0], vocabulary.targets[best[0]])
