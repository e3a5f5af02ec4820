"""An explanation in the terminal and as a page."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from textward.report import pages
from textward.report.excerpts import WHOLE_TEXT
from textward.report.names import class_name, is_service, series, short_name
from textward.saliency.explanation import SIGNED, Explanation

_DESCRIPTIONS = {
    "gradient": ("Gradient", "How sharply the margin responds to a small change in the word."),
    "guided": ("Guided backpropagation", "The gradient, along only those paths that raise the margin."),
    "relevance": ("Relevance propagation", "The word's part of the margin, handed back layer by layer."),
    "integrated": ("Integrated gradients", "The word's part of the change in the margin as the text fades in."),
    "significance": ("Word significance", "The fall in the margin when the word's vectors are zero."),
    "occlusion": ("Occlusion", "The fall in the margin when the word is replaced by an unknown one."),
}
_SHADES = 8
_TERMINAL_WORDS = 30
_STRONGEST = 5
_LONGEST_GAP = 200


class Piece(NamedTuple):
    text: str
    share: float | None = None
    """Only a word has one."""
    shade: int = 0
    """Negative for a word that speaks against the answer."""


class Panel(NamedTuple):
    name: str
    title: str
    description: str
    signed: bool
    fields: list[list[Piece]]
    strongest: list[Piece]


def explanation_page(explanation: Explanation) -> str:
    panels = []
    for name in explanation.maps:
        words = _words(explanation, name)
        strongest = sorted((word for word in words if word.share), key=lambda word: -abs(word.share or 0))
        fields = [list(_pieces(explanation, field, text, words)) for field, text in _fields(explanation).items()]
        panels.append(Panel(name, *_DESCRIPTIONS[name], name in SIGNED, fields, strongest[:_STRONGEST]))
    return pages.render(
        "explanation.html",
        script=None,
        source=pages.inline_source,
        explanation=explanation,
        finding=_finding(explanation),
        notes=_notes(explanation),
        panels=panels,
        shades=_SHADES,
        share=_share,
    )


def explanation_summary(explanation: Explanation) -> RenderableType:
    columns = {name: _words(explanation, name) for name in explanation.maps}
    rows = list(zip(*columns.values(), strict=True))
    strongest = sorted(range(len(rows)), key=lambda row: -sum(abs(word.share or 0) for word in rows[row]))
    table = Table("Word", box=None, pad_edge=False)
    for name in columns:
        table.add_column(name, justify="right", no_wrap=True)
    for row in sorted(strongest[:_TERMINAL_WORDS]):
        cells = (
            Text(_share(word.share or 0, name in SIGNED), _style(word))
            for name, word in zip(columns, rows[row], strict=True)
        )
        table.add_row(Text(rows[row][0].text, overflow="fold"), *cells)
    notes = _notes(explanation)
    if len(rows) > _TERMINAL_WORDS:
        notes.insert(0, f"These are the {_TERMINAL_WORDS} strongest of {len(rows):,} words; --out and --json give all.")
    body: list[RenderableType] = [table, Text()] if rows else []
    texts = (Text(short_name(text, WHOLE_TEXT)) for text in _fields(explanation).values())
    return Group(Text(_finding(explanation), "bold"), *texts, Text(), *body, *map(Text, notes))


def _finding(explanation: Explanation) -> str:
    who = "The guarded model" if explanation.guard else "The model"
    return (
        f"{who} answers {class_name(explanation.label)}, with probability {explanation.scores[explanation.label]:.4f}"
    )


def _notes(explanation: Explanation) -> list[str]:
    label, notes = class_name(explanation.explained_label), []
    if explanation.guard:
        verdict = "flagged" if explanation.flagged else "did not flag"
        passed = "rewrote it" if explanation.changed else "passed it on unchanged"
        notes.append(f"The {short_name(explanation.guard)} guard {verdict} this text, and {passed}. ")
        notes[-1] += (
            f"What is explained is the whole service's answer, {label}, to that text: its guard can't be left out."
            if is_service(explanation.model)
            else f"What is explained is the bare model's answer, {label}, to the text that it was shown."
        )
    if not explanation.words:
        notes.append("The model read no words in this text.")
    else:
        notes.append("Figures are shares of a method's total over the words.")
        if signed := [name for name in explanation.maps if name in SIGNED]:
            notes.append(f"In {series(signed)}, a plus speaks for {label} and a minus against it.")
        if explanation.significance_total is not None:
            notes.append(f"The total of significance is {explanation.significance_total:.3g} logits.")
    if not explanation.complete:
        notes.append("The text is too long to be explained whole.")
    for why in dict.fromkeys(explanation.skipped.values()):
        notes.append(f"Left out: {series([name for name, own in explanation.skipped.items() if own == why])}. {why}")
    return notes


def _fields(explanation: Explanation) -> dict[str, str]:
    return {"text": explanation.text} | ({} if explanation.text_pair is None else {"text_pair": explanation.text_pair})


def _words(explanation: Explanation, name: str) -> list[Piece]:
    values = explanation.maps[name]
    total, largest = sum(map(abs, values)) or 1, max(map(abs, values), default=0) or 1
    return [
        Piece(short_name(word.text), value / total, round(_SHADES * value / largest))
        for word, value in zip(explanation.words, values, strict=True)
    ]


def _pieces(explanation: Explanation, field: str, text: str, words: list[Piece]) -> Iterator[Piece]:
    copied = 0
    for word, piece in zip(explanation.words, words, strict=True):
        if word.field == field:
            yield Piece(short_name(text[copied : word.start], _LONGEST_GAP))
            yield piece
            copied = word.end
    yield Piece(short_name(text[copied:], _LONGEST_GAP))


def _share(share: float, signed: bool) -> str:
    return f"{share:+.1%}" if signed and round(share, 3) else f"{abs(share):.1%}"


def _style(word: Piece) -> str:
    level = ceil(3 * abs(word.shade) / _SHADES)
    return ("dim", "none", "{}", "bold reverse {}")[level].format("red" if word.shade < 0 else "cyan")
