"""Making any text safe to show."""

from collections.abc import Iterable, Sequence

import regex

_UNSEEN = regex.compile(r"(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]")


def printable(text: str, limit: int | None = None) -> str:
    """`text` with control, direction and invisible characters spelled out, cut to about `limit` characters."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + "…"
    return _UNSEEN.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)


def quoted(value: object, limit: int = 80) -> str:
    """A user's value, fit for a one-line message."""
    return "'" + printable(str(value), limit).replace("\n", "\\n") + "'"


def joined(phrases: Sequence[str], most: int = 20) -> str:
    return ", ".join(phrases[:most]) + (f" and {len(phrases) - most} more" if len(phrases) > most else "")


def listed(values: Iterable[object]) -> str:
    """Several of a user's values, fit for a one-line message."""
    return joined([quoted(value) for value in values])


def described(error: BaseException) -> str:
    """An error from a user's own code, with its type."""
    return printable(f"{type(error).__name__}: {error}", 300)


def first_line(error: BaseException, limit: int = 200) -> str:
    """Of a library's error, which may go on for a page."""
    return printable(str(error).strip().partition("\n")[0], limit)
