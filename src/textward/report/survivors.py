"""Why the search left each survivor, and how much that shows."""

from collections import Counter

from textward.auditing.plan import EFFORTS
from textward.auditing.records import Run
from textward.report.names import short_name
from textward.report.wording import counted

_EDIT_SPACE = (
    "every fitting synonym; every typing error made of a dropped or swapped character, or of a letter (a-z or the "
    "word's own) or, inside the word, a space or one of .,?!-' added or replacing one; "
    "one of 013459@$#*_ replacing a character; any ASCII punctuation added or replacing one at an edge; "
    "every single look-alike letter; and the word with all letters disguised"
)


def survivor_notes(run: Run) -> list[str]:
    stops = Counter(record.stopped for record in run.records if record.outcome == "survived")
    of_all = f"of {counted(stops.total(), 'survivor')}"
    notes = []
    if run.summary.proven:
        notes.append(
            f"Proven for {run.summary.proven:,} {of_all}: every text of the edit space was tried at full precision. "
            f"That space is, within the cap and the limits, {_EDIT_SPACE}. This proves nothing about other edits."
        )
    if nearly := _nearly_proven(run):
        notes.append(
            f"For {nearly:,} {of_all}, exhaustive tried every text, but at reduced precision. "
            "--precision float32 would make that a proof."
        )
    if stops["effort"]:
        notes.append(f"For {stops['effort']:,} {of_all}, {_effort_used(run.settings.effort)}")
    if stops["budget"]:
        notes.append(f"For {stops['budget']:,} {of_all}, the query budget ran out.")
    if stops["no_candidates"]:
        notes.append(f"For {stops['no_candidates']:,} {of_all}, there was no edit to try.")
    return notes


def _nearly_proven(run: Run) -> int:
    """No precision gives a proof for a random model, a text not read whole, or limits that drop candidates."""
    if "exhaustive" not in run.settings.attacks or not run.engine.tolerance or run.settings.limits == "textdefender":
        return 0
    unprovable = {"random_model", "truncated_texts"}
    return sum(record.stopped == "exhausted" and unprovable.isdisjoint(record.notes) for record in run.records)


def _effort_used(effort: str | None) -> str:
    efforts = list(EFFORTS)
    flag = f"--effort {short_name(effort)}" if effort else "--effort"
    used = f"the search used all that {flag} allows, which is its normal end."
    if effort not in efforts[:-1]:
        return used
    return f"{used} --effort {efforts[efforts.index(effort) + 1]} searches longer."
