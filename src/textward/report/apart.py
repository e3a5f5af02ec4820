"""The figures that stand apart from the headline, with a few of their successes."""

from typing import NamedTuple

from textward.auditing.records import Figures, Record, Run
from textward.report.examples import in_turns
from textward.report.excerpts import Piece, excerpts
from textward.report.wording import counted

_SHOWN = 3
_HELD_OUT = (
    "A short search with only a synonym source that textward's training never uses, so it tests whether hardening "
    "carries over to new words. Its successes also count in the headline."
)


class Success(NamedTuple):
    record: Record
    fields: list[list[Piece]]


class Apart(NamedTuple):
    name: str
    figures: Figures
    note: str
    fooled: int
    shown: list[Success]


def apart_results(run: Run) -> list[Apart]:
    return [_result(run, name, figures) for name, figures in run.summary.apart.items()]


def _result(run: Run, name: str, figures: Figures) -> Apart:
    fooled = [record for record in run.records if record.apart.get(name)]
    if name not in run.settings.sentence_level:
        return Apart(name, figures, _HELD_OUT if name == "held-out" else "", len(fooled), [])
    survivors = sum(record.outcome == "survived" for record in fooled)
    note = (
        "Sentence-level, with no cap on words, so not in the headline and not comparable with it. "
        f"It fooled {counted(len(fooled), 'example')}"
        + (f", of which {survivors:,} survived the word-level attacks." if fooled else ".")
    )
    # What the word-level attacks missed comes first, as it shows nowhere else.
    chosen = sorted(
        in_turns([each for each in fooled if each.has_text]), key=lambda record: record.outcome != "survived"
    )[:_SHOWN]
    return Apart(name, figures, note, len(fooled), [Success(each, excerpts(each, each.apart[name])) for each in chosen])
