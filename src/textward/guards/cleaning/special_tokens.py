"""A model's special tokens, written out in a text, where its tokenizer would obey them."""

import re
from collections.abc import Sequence

from textward.guards.cleaning.spans import Span

_TO_FULL_WIDTH = 0xFEE0  # some tokenizers narrow the text first


class SpecialTokens:
    def __init__(self, tokens: Sequence[str]) -> None:
        longest_first = sorted({token.strip() for token in tokens} - {""}, key=lambda token: (-len(token), token))
        self._pattern = re.compile("|".join(map(_pattern, longest_first)) or r"\A(?!)", re.IGNORECASE)

    def __call__(self, text: str) -> list[Span]:
        """Each becomes a space: with nothing in its place, the text around it could spell another."""
        return [(*match.span(), " ") for match in self._pattern.finditer(text)]


def _pattern(token: str) -> str:
    letters = "".join(
        f"[{re.escape(letter)}{chr(ord(letter) + _TO_FULL_WIDTH)}]" if "!" <= letter <= "~" else re.escape(letter)
        for letter in token
    )
    return rf"\b{letters}\b" if token.isalnum() else letters
