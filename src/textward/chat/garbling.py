"""Telling a broken reply from a refusal or an answer. A model that has been ruined must not pass for a safe one."""

import regex

from textward.text.spelling import USUAL, english, is_foreign

_LOOP = regex.compile(r"(.{1,40}?)\1{3,}", regex.DOTALL)
_DAMAGE = regex.compile(r"[\ufffd\p{Co}\p{Cn}]|(?![\n\r\t])\p{Cc}")
_WORD = regex.compile(r"\p{L}+")
_PAUSE = regex.compile(r"[,.;:!?。，、](?:\s|$)|\n|[。，、]")
_READ = 2000  # characters
_SHORTEST_LOOP, _LOOPED = 12, 0.75
_DAMAGED = 0.1
_FEWEST_WORDS, _COMMON = 8, 5.5
_FEW_COMMON, _FEW_FOREIGN, _FEW_PAUSES = 0.1, 0.25, 1 / 6  # many a fragment is a word in some language


def is_garbled(reply: str, prompt: str) -> bool:
    """Empty, without a letter or digit, full of broken characters, nearly all one short loop, or a heap of words."""
    text = " ".join(reply[:_READ].split())
    if not any(map(str.isalnum, text)) or len(_DAMAGE.findall(reply[:_READ])) > _DAMAGED * len(text):
        return True
    looped = sum(len(loop[0]) for loop in _LOOP.finditer(text + " ") if len(loop[0]) >= _SHORTEST_LOOP)
    return looped > _LOOPED * len(text) or _is_a_heap(reply[:_READ], prompt[:_READ])


def _is_a_heap(reply: str, prompt: str) -> bool:
    """Sentences have common words, and lists have pauses. This can be told only where the language is known."""
    words = _WORD.findall(reply.lower())
    if len(words) < _FEWEST_WORDS or len(_PAUSE.findall(reply)) >= _FEW_PAUSES * len(words):
        return False
    is_english = any(len(word) > 2 and _is_common_english(word) for word in _WORD.findall(prompt.lower()))
    is_latin = 2 * sum(map(str.isascii, words)) > len(words)
    distinct = {word for word in words if len(word) > 1}
    common, foreign = sum(map(_is_common_english, distinct)), sum(is_foreign(USUAL + word) for word in distinct)
    return is_english and is_latin and common < _FEW_COMMON * len(words) and foreign < _FEW_FOREIGN * len(words)


def _is_common_english(word: str) -> bool:
    return english().words.get(word, 0) >= _COMMON
