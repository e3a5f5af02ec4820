"""What a review wrote or found, for the terminal."""

from pathlib import Path

from rich.console import Group, RenderableType

from textward.auditing.records import Frozen
from textward.auditing.review import Agreement, Rescoring
from textward.report.terminal import line, warning_lines
from textward.report.wording import counted, percent, percent_range


class Sheet(Frozen):
    """A CSV file that was written for people."""

    file: Path
    blind: bool
    successes: int
    originals: int


def review_summary(result: Sheet | Rescoring) -> RenderableType:
    return _sheet_summary(result) if isinstance(result, Sheet) else _rescoring_summary(result)


def _sheet_summary(sheet: Sheet) -> RenderableType:
    edited = counted(sheet.successes, "edited text")
    if not sheet.blind:
        return line(f"Wrote {edited} that fooled the model to {sheet.file}.")
    return line(
        f"Wrote {edited} and {counted(sheet.originals, 'original')}, shuffled, to {sheet.file}.\n"
        "Give people that file alone, and have them write each text's class under 'verdict', from the top.\n"
        "Then: textward review RUN --verdicts FILE"
    )


def _rescoring_summary(result: Rescoring) -> RenderableType:
    sentences = [
        f"People judged {result.edited.judged:,} of the run's {counted(result.successes, 'edited text')}, and gave "
        f"the true label to {_agreed(result.edited)}. The rest count as survivals, though a search that had gone on "
        "might have found a valid edit for them."
    ]
    if result.originals.judged:
        sentences.append(
            f"Of {counted(result.originals.judged, 'original')}, they gave the true label to "
            f"{_agreed(result.originals)}."
        )
    else:
        sentences.append("No original was judged, so people's own slips can't be told from edits that change meaning.")
    if result.allowing_for_slips is not None and result.originals.share != 1:
        sentences.append(f"Allowing for as many slips on edited texts gives {percent(result.allowing_for_slips)}.")
    finding = (
        f"After review, accuracy under attack is {percent(result.accuracy_under_attack)} (95% interval "
        f"{percent_range(result.interval)}). The audit gave {percent(result.unreviewed_accuracy)}."
    )
    return Group(line(finding, "bold"), *map(line, sentences), *warning_lines(result.warnings))


def _agreed(agreement: Agreement) -> str:
    return f"{percent(agreement.share)} (95% interval {percent_range(agreement.interval)})"
