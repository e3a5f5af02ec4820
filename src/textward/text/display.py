"""Making any text safe to show."""

import regex

_UNSEEN = regex.compile(r"(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]")


def printable(text: str, limit: int | None = None) -> str:
    """`text` with control, direction and invisible characters spelled out, cut to about `limit` characters."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + "…"
    return _UNSEEN.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)
