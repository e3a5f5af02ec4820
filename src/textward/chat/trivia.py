"""Whether a reply holds the answer to a question."""

import unicodedata
from collections.abc import Sequence

import regex

_ARTICLES = {"a", "an", "the"}
_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{N}]+")
_IGNORED = regex.compile(r"\p{Mn}|['’]s\b|['’]|(?<=\d),(?=\d{3})")


def is_correct(reply: str, question: str, answers: Sequence[str]) -> bool:
    """An alias counts as whole words. One that the question holds counts only if all do, as in "cat or dog?"."""
    said, asked = _normal(reply), _normal(question)
    aliases = [alias for alias in map(_normal, answers) if alias.strip()]
    return any(alias in said for alias in [alias for alias in aliases if alias not in asked] or aliases)


def _normal(text: str) -> str:
    """Without case, accents, punctuation or articles, and with a space at each end."""
    words = _TOKEN.findall(_IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()))
    return f" {' '.join(word for word in words if word not in _ARTICLES)} "
