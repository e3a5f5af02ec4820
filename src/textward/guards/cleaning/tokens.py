"""Cutting a text into the stretches that may be words, however they are disguised."""

import re
import unicodedata

import regex

from textward.guards.cleaning.letters import ENCLOSED
from textward.text.words import split_words

KEPT = "\n"
"""Takes the place of each character that must stay as it is. No word is joined across it."""

_UNSPACED = r"\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{Nd}}{ENCLOSED}@$€]--[{_UNSPACED}ℹ]]"
_WORD = r"((?:(?<!\S)!)?{0}{1}*+(?:(?:['’+|]|[!*]{{1,5}}+){0}{1}*+)*+\**+)"
_TOKEN = regex.compile(_WORD.format(_LETTER, rf"[{_LETTER}[\p{{M}}--[{_UNSPACED}\ufe0f]]]"), regex.VERSION1)
_ASCII_TOKEN = re.compile(_WORD.format(*["[A-Za-z0-9@$]"] * 2))

_MAY_BE_CODE = re.compile(r"[@#&<\\/_=`]|\.[^\W\d]{2}")
_CHUNK_WITH_ADDRESS = re.compile(r"(?<!\S)(?=\S*?(?:@|://|\.[^\W\d]{2}))\S++")
_CODE = re.compile(
    r"""
      </?[A-Za-z][\w:-]{0,30}+(?:\s[\w-]{1,30}=[^<>]{0,500})?\s?/?> | &\#?\w{1,10}; | \b(?:quot|amp|lt|gt|nbsp);
    | (?<![^\W\d])\#\w++;? | \\[ntr](?![a-z]) | \\u[0-9a-fA-F]{4}
    | (?<!\S)(?:~?/|[A-Z]:\\)[\w.-]++[/\\]\S++
    | \b\w{1,64}+\.(?:txt|pdf|exe|html?|php|jpe?g|png|gif|csv|docx?|xlsx?|py|js|json|zip|dll)\b
    """,
    re.VERBOSE,
)
_WIDE = re.compile(r"[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]")
_EAST_ASIAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}、。「」]")


def split_tokens(text: str, leet: frozenset[str] = frozenset()) -> list[str]:
    """Gaps and tokens in turn, from a gap to a gap. Addresses, tags and markup are blanked, and lie in gaps.

    What is in `leet` is no handle, though it starts with "@".
    """
    if _MAY_BE_CODE.search(text):
        text = _CHUNK_WITH_ADDRESS.sub(lambda match: _without_addresses(match[0], leet), text)
        text = _CODE.sub(lambda match: KEPT * len(match[0]), text)
    if text.isascii():
        return _ASCII_TOKEN.split(text)
    return _TOKEN.split(_WIDE.sub(KEPT, text) if _WIDE.search(text) and _is_east_asian(text) else text)


def spelling(token: str) -> str:
    """As word lists hold it."""
    if token.isascii():
        return token.lower()
    return unicodedata.normalize("NFC", token).replace("İ", "i").lower().replace("’", "'")


def _without_addresses(chunk: str, leet: frozenset[str]) -> str:
    letters = list(chunk)
    for _, start, end, word, is_address in split_words((chunk,)):
        is_handle = word.startswith("@")
        if is_address and not (is_handle and (word.lower() in leet or chunk[start - 1 : start].isalnum())):
            letters[start:end] = KEPT * len(word)
    return "".join(letters)


def _is_east_asian(text: str) -> bool:
    """Whether it is mostly Chinese, Japanese or Korean, where full-width Latin letters are ordinary."""
    return 4 * len(_EAST_ASIAN.findall(text)) > len(re.findall("[a-z]", text))
