"""The examples that a page carries as JSON for its script to search and show."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

from markupsafe import Markup

from textward.auditing.records import Outcome, Record
from textward.report.excerpts import WHOLE_TEXT, excerpts
from textward.report.names import series, short_name
from textward.report.wording import counted

_BUDGET = 10_000_000
"""Characters of JSON, about what a phone opens without a wait."""
_OUTCOMES = get_args(Outcome)
_ENDINGS = {
    "exhausted": "every allowed edit that the search proposed failed",
    "edit_limit": "the search reached the limit on edits",
    "effort": "the search used all that --effort allows",
    "proven": "proven: every text of the edit space was tried",
    "budget": "the query budget ran out",
    "no_candidates": "no edit was available to try",
}

_SOURCE_OUTCOMES = {
    "fooled": "Had fooled the other model",
    "survived": "Had failed against the other model",
    "misclassified": "The other model was wrong before any edit",
    "error": "Had ended in an error",
}


class Examples(NamedTuple):
    json: Markup
    held: int
    classes: list[str]
    """An example gives its class as a position here, since shortened names may coincide."""


def embedded_examples(records: Sequence[Record], budget: int = _BUDGET) -> Examples:
    """As many records as fit in `budget`, the fooled first."""
    classes = {name: index for index, name in enumerate(sorted({record.label for record in records}))}
    held = []
    for record in in_turns(records):
        entry = json.dumps(_example(record, classes[record.label]), ensure_ascii=False, separators=(",", ":"))
        entry = entry.replace("<", "\\u003c")  # the only character that can end a script element
        budget -= len(entry)
        if budget < 0:
            break
        held.append((_OUTCOMES.index(record.outcome), record.row, entry))
    return Examples(Markup(f"[{','.join(entry for *_, entry in sorted(held))}]"), len(held), list(classes))


def in_turns(records: Sequence[Record]) -> list[Record]:
    """One of each class and outcome, then another of each, so that a cut leaves every filter something to show."""
    taken: Counter[tuple[str, str]] = Counter()

    def turn(record: Record) -> int:
        taken[record.label, record.outcome] += 1
        return taken[record.label, record.outcome]

    return sorted(records, key=turn)


def _example(record: Record, label: int) -> dict[str, object]:
    edited = record.adversarial_prediction is not None and record.outcome != "misclassified"
    answer = record.adversarial_prediction if edited else record.prediction
    shown = record.adversarial_shown if record.adversarial_text is not None else record.shown
    flags = {"original flagged": record.flagged, "flagged": record.adversarial_flagged}
    extras = {
        "id": record.id and short_name(record.id),
        "flags": [name for name, flagged in flags.items() if flagged],
        "shown": shown and short_name(" | ".join(shown), WHOLE_TEXT),
    }
    return {name: value for name, value in extras.items() if value} | {
        "row": record.row,
        "outcome": record.outcome,
        "label": label,
        "answer": None if answer is None else short_name(answer),
        "fields": excerpts(record, record.edits) if record.has_text else [],
        "detail": _detail(record),
    }


def _replay_detail(record: Record) -> str:
    parts = [_SOURCE_OUTCOMES[record.source_outcome or "error"]]
    if record.adversarial_text is None:
        parts.append("the original was replayed")
    else:
        made = counted(len(record.edits), "edit") if record.has_original else "no original; made"
        parts.append(f"{made} by {short_name(record.attack or 'an attack')}")
    if record.outcome == "misclassified" and record.adversarial_prediction == record.label:
        parts.append("wrong on the original and right on this text, so it counts only among the successes alone")
    return " · ".join(parts)


def _detail(record: Record) -> str:
    if record.source_outcome and record.outcome != "error":
        return _replay_detail(record)
    queries = "1 query" if record.queries == 1 else f"{record.queries:,} queries"
    match record.outcome:
        case "fooled":
            attack = "/".join(map(short_name, filter(None, [record.attack or "an attack", record.stage])))
            return f"{counted(len(record.edits), 'edit')} by {attack} · {queries}"
        case "survived":
            detail = f"{queries} · {_ENDINGS.get(record.stopped, record.stopped)}"
            others = [name for name, edits in record.apart.items() if edits]
            return f"{detail} · fooled by {series(others)}, apart from the headline" if others else detail
        case "misclassified":
            return "Wrong before any edit, so not attacked"
        case "error":
            return short_name(record.error or "The model gave no answer", 300)
