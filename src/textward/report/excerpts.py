"""A text cut into pieces around its edits, and shortened if it is long."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from textward.auditing.records import Record, WordEdit
from textward.report.names import foreign_characters, one_line, short_name

WHOLE_TEXT = 1000
"""Texts up to this many characters are shown whole."""
_CONTEXT = 100
_MOST_EDITS = 50


class Change(TypedDict):
    old: str
    new: str
    characters: str


class Gap(TypedDict):
    skipped: int
    edits: NotRequired[int]


Piece = str | Change | Gap


def excerpts(record: Record, edits: Sequence[WordEdit]) -> list[list[Piece]]:
    """One for each of the record's fields."""
    fields = {"text": record.text, "text_pair": record.text_pair}
    return [
        excerpt(text, [edit for edit in edits if edit.field == field])
        for field, text in fields.items()
        if text is not None
    ]


def excerpt(text: str, edits: Sequence[WordEdit]) -> list[Piece]:
    """The unchanged stretches of `text`, its changes, and a gap wherever something is left out."""
    edits = sorted(edits, key=lambda edit: (edit.start, edit.end))
    whole = len(text) <= WHOLE_TEXT
    if whole and not edits:
        return [one_line(text)]
    if not edits:
        return [one_line(text[:WHOLE_TEXT]), Gap(skipped=len(text) - WHOLE_TEXT)]
    shown = edits if whole else edits[:_MOST_EDITS]
    context = WHOLE_TEXT if whole else _CONTEXT
    pieces: list[Piece] = []
    copied = 0
    for edit in shown:
        pieces += _stretch(text[copied : edit.start], head=context if pieces else 0, tail=context)
        pieces.append(change(text[edit.start : edit.end], edit.new))
        copied = edit.end
    if len(shown) < len(edits):
        return [*pieces, Gap(skipped=len(text) - copied, edits=len(edits) - len(shown))]
    return pieces + _stretch(text[copied:], head=context, tail=0)


def change(old: str, new: str) -> Change:
    return Change(old=_span(old), new=_span(new), characters=foreign_characters(old, new))


def _span(span: str) -> str:
    """A word or, from a sentence-level attack, as much as the whole text."""
    if len(span) <= WHOLE_TEXT:
        return one_line(span)
    return f"{short_name(span, 2 * _CONTEXT)} ⟨shortened from {len(span):,} characters⟩"


def _stretch(text: str, head: int, tail: int) -> list[Piece]:
    """Unchanged text, of which the first `head` and last `tail` characters are kept."""
    skipped = len(text) - head - tail
    pieces: list[Piece] = [text]
    if skipped > _CONTEXT // 2:
        pieces = [text[:head], Gap(skipped=skipped), text[head + skipped :]]
    return [one_line(piece) if isinstance(piece, str) else piece for piece in pieces if piece]
