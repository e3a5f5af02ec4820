"""Remembering which rows a model has seen, without keeping their text."""

import hashlib
import unicodedata
from dataclasses import dataclass

from textward.text.edits import Fields


def row_hash(fields: Fields) -> int:
    """63 bits that ignore letter case and spacing, so that a row saved again is still recognised."""
    plain = "\n".join("".join(unicodedata.normalize("NFKC", text).casefold().split()) for text in fields)
    return int.from_bytes(hashlib.blake2b(plain.encode(errors="surrogatepass"), digest_size=8).digest()) >> 1


@dataclass(frozen=True)
class SeenRows:
    trained: frozenset[int] = frozenset()
    validated: frozenset[int] = frozenset()
    """Rows that only chose the checkpoint."""
