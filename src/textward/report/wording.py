"""Results in plain sentences, shared by the pages and the terminal."""

from textward.auditing.records import ComparedRun, Difference, Interval, Run, Settings
from textward.report.names import short_name

SURVIVAL = "Surviving means only that these attacks found nothing; a stronger attack might."
STOCK_LIMITS = (
    "Each attack keeps its published (stock) limits. These are for comparison with papers only, "
    "and a success may change the meaning of the text."
)
_WORD_CHANGES = {
    "standard": "a synonym that fits, one typing error or a look-alike",
    "strict": "a close synonym, one typing error that spells no other common word, or a look-alike",
}


def percent(share: float | None) -> str:
    """A share to one decimal place. Only none is "0%", and only all is "100%"."""
    if share is None:
        return "n/a"
    if share in (0, 1):
        return "100%" if share else "0%"
    rounded = f"{share:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(rounded, rounded)


def percent_range(interval: Interval | None) -> str:
    return " to ".join(map(percent, interval)) if interval else "n/a"


def points(change: float) -> str:
    """A signed change in percentage points, with a further digit or so where one would pass for zero."""
    for digits in range(1, 7):
        if round(100 * change, digits):
            return f"{100 * change:+.{digits}f}"
    return "0.0"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(run: Run) -> str:
    """One paragraph: the result, and all that is needed to read it rightly."""
    return " ".join([finding(run), *particulars(run), allowed_edits(run.settings), *caveats(run)])


def finding(run: Run) -> str:
    clean, attacked = run.summary.clean_accuracy, run.summary.accuracy_under_attack
    if clean is None or attacked is None:
        return "No accuracy could be measured."
    if run.summary.errors == run.summary.examples:
        return "Every example ended in an error, so this run says nothing about the model's robustness."
    if clean == 0:
        return "Accuracy is 0% before any edit, so there was nothing to attack."
    if not any(record.outcome == "fooled" for record in run.records):
        return f"No attack succeeded: accuracy is {percent(clean)} on clean text and {percent(attacked)} under attack."
    return f"Accuracy falls from {percent(clean)} on clean text to {percent(attacked)} under attack."


def particulars(run: Run) -> list[str]:
    """How sure the finding is, and where it is worst."""
    summary, sentences = run.summary, []
    if summary.interval:
        low, high = map(percent, summary.interval)
        sentences.append(
            f"Judging by {counted(summary.examples, 'example')}, the true accuracy under these attacks "
            f"is likely between {low} and {high} (95% interval)."
        )
    if summary.weakest_class is not None:
        weakest = summary.classes[summary.weakest_class]
        sentences.append(
            f'The weakest class is "{short_name(summary.weakest_class)}", with '
            f"{percent(weakest.accuracy_under_attack)} under attack on {counted(weakest.examples, 'example')}."
        )
    return sentences


def allowed_edits(settings: Settings) -> str:
    cap = None
    if settings.max_changed is not None:
        cap = f"at most {100 * settings.max_changed:g}% of the words change (one always may)"
    if settings.limits == "stock":
        return STOCK_LIMITS + (f" In this run, {cap}." if cap else "")
    if settings.limits not in _WORD_CHANGES:
        return f"Edits keep to the {short_name(settings.limits)} limits" + (f": {cap}." if cap else ".")
    return (
        f"Under the {settings.limits} limits, {cap or 'any number of words may change'}, each to "
        f"{_WORD_CHANGES[settings.limits]}. Negations, numbers, links and handles stay."
    )


def caveats(run: Run) -> list[str]:
    sentences = []
    if run.population.weighted:
        sentences.append(
            "Small classes were sampled beyond their share, so overall figures are weighted back to the file."
        )
    if run.summary.left_out:
        sentences.append(f"The audit left out {counted(run.summary.left_out, 'row')} that the model was trained on.")
    if run.summary.errors:
        sentences.append(f"{counted(run.summary.errors, 'example')} ended in an error; errors count as not correct.")
    return [*sentences, SURVIVAL]


def verdict(compared: ComparedRun) -> str:
    """How a run's accuracy under attack differs from the first run's."""
    if compared.difference is None:
        return "This is the baseline that the other runs are compared with."
    return paired_change("Accuracy under attack", compared.difference)


def paired_change(figure: str, difference: Difference) -> str:
    low, high = difference.interval
    interval = f"(95% interval {points(low)} to {points(high)})"
    if low <= 0 <= high:
        return (
            f"{figure} differs from the first run's by {points(difference.change)} points {interval}. "
            "The interval includes zero, so this is no evidence of a change."
        )
    direction = "higher" if difference.change > 0 else "lower"
    return f"{figure} is {points(difference.change).lstrip('+-')} points {direction} than in the first run {interval}."
