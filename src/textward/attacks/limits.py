"""The named limits: how many words may change, and by which rules."""

import math
from dataclasses import dataclass

from textward.attacks.word_rules import AnyChange, SmallChanges, WordRules
from textward.errors import InputError
from textward.text.display import listed, quoted
from textward.text.lexicon import Lexicon

LIMITS_VERSION = 2
"""Raise this whenever the set of allowed texts changes: runs of different versions are not compared."""

_MAX_CHANGED = {"standard": 0.2, "strict": 0.1, "stock": None, "textdefender": 0.3}
_TEXTDEFENDER_CANDIDATES = 50
_FIELDS = {"text": (0,), "pair": (1,), "both": (0, 1)}


@dataclass(frozen=True)
class Limits:
    name: str
    lexicon: Lexicon
    rules: WordRules
    max_changed: float | None
    protect: tuple[str, ...] = ()
    """Words and phrases that must stay."""
    fields: tuple[int, ...] = _FIELDS["both"]
    """Those of a pair that may be edited."""

    @property
    def published(self) -> bool:
        """Whether attacks run as in their papers: unfiltered candidates, the score 1 - p, and one draw of any noise."""
        return isinstance(self.rules, AnyChange)

    @property
    def checks_similarity(self) -> bool:
        """Whether a sentence encoder must pass every edit."""
        return self.name == "textdefender"

    @property
    def most_candidates(self) -> int | None:
        """For one word."""
        return _TEXTDEFENDER_CANDIDATES if self.name == "textdefender" else None

    def most_queries(self, words: int) -> int | None:
        return self.most_candidates and self.most_candidates * max(1, words)

    def most_edits(self, words: int) -> int:
        if self.max_changed is None:
            return words
        rounded = math.ceil if self.name == "textdefender" else math.floor
        return max(1, rounded(round(self.max_changed * words, 9)))


def named_limits(
    name: str, lexicon: Lexicon, max_changed: float | None = None, protect: tuple[str, ...] = (), edit: str = "both"
) -> Limits:
    if not isinstance(edit, str) or edit not in _FIELDS:
        raise InputError(f"--edit is one of {listed(_FIELDS)}, not {quoted(edit)}.")
    if name not in _MAX_CHANGED:
        raise InputError(f"Unknown limits {quoted(name)}. Choose from {listed(_MAX_CHANGED)}.")
    if max_changed is not None and not (isinstance(max_changed, int | float) and 0 < max_changed <= 1):
        raise InputError(f"--max-changed is a share above 0 and up to 1, such as 0.2, not {max_changed!r}.")
    rules = SmallChanges(lexicon, strict=name == "strict") if name in ("standard", "strict") else AnyChange(lexicon)
    return Limits(
        name, lexicon, rules, _MAX_CHANGED[name] if max_changed is None else max_changed, protect, _FIELDS[edit]
    )
