"""Markdown in which a user's text stays text."""

import json
import re
from collections.abc import Iterable, Sequence

from textward.text.display import printable

_LONGEST = 500
_PLAIN_SENTENCE = re.compile(r"[A-Za-z](?:[A-Za-z0-9 ,%]|[.:;](?=[ 0-9]|$)|-(?=[a-z]))*")


def literal(value: object) -> str:
    """As a code span. Backslashes would stop markup, but not the links that viewers make of bare addresses."""
    text = value if isinstance(value, str) and value.strip() else json.dumps(value, ensure_ascii=False, default=str)
    text = printable(text, _LONGEST).replace("\n", "↵")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " if "`" in text or text != text.strip() else ""
    return f"{fence}{space}{text}{space}{fence}"


def sentence(message: object) -> str:
    """As prose, unless it holds anything that could be read as markup."""
    return message if isinstance(message, str) and _PLAIN_SENTENCE.fullmatch(message) else literal(message)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing, if there are no rows."""
    body = [list(map(_cell, row)) for row in rows]
    lines = [headers, ["---"] * len(headers), *body] if body else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(text: str) -> str:
    """Viewers disagree on a backslash before a bar, so that one is spelt out."""
    return text.replace("\\|", "⟨U+005C⟩|").replace("|", "\\|")
