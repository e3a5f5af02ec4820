"""Making a success smaller."""

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Search
from textward.attacks.subject import Subject


def shrink(subject: Subject, edits: Edits, options: Options, trades: int) -> Search:
    yield from ()
    return "exhausted"
