"""A comparison in plain sentences, shared by its page and the terminal."""

from textward.auditing.records import ComparedRun, Comparison, Difference
from textward.report.limits import FOR_PAPERS, own_kind, uncapped
from textward.report.names import class_name, series
from textward.report.wording import SURVIVAL, counted, percent, points


def comparison_caveats(comparison: Comparison) -> list[str]:
    sentences = []
    if len(classes := {name for run in comparison.runs for name in run.classes}) == 1:
        sentences.append(f"All figures are for the class {class_name(classes.pop())} alone.")
    if comparison.unpaired:
        aside = counted(comparison.unpaired, "example")
        sentences.append(f"The comparison sets aside {aside} that one of the models was trained on.")
    if comparison.target is not None:
        sentences.append(f"Only the answer {class_name(comparison.target)} counts as fooled.")
    sentences += _limits(comparison)
    sentences += _unequal_stages(comparison.runs)
    held_out = [run.held_out.accuracy_under_attack for run in comparison.runs if run.held_out]
    if len(held_out) == len(comparison.runs):
        sentences.append(f"Under the held-out synonyms alone, accuracy is {', then '.join(map(percent, held_out))}.")
    if any(run.figures.errors for run in comparison.runs):
        sentences.append("Errors count as not correct.")
    return [*sentences, SURVIVAL]


def _unequal_stages(runs: list[ComparedRun]) -> list[str]:
    skipped = [set(run.skipped_stages) for run in runs]
    if uneven := sorted(set.union(*skipped) - set.intersection(*skipped)):
        return [f"Not every model allowed the search by {series(uneven)}, so one that didn't may look a little better."]
    return []


def _limits(comparison: Comparison) -> list[str]:
    attacks, limits, sentence_level = comparison.attacks, comparison.limits, comparison.sentence_level
    if sentence_level and sentence_level == attacks:
        return [uncapped(attacks)]
    sentences = [f"The runs used the {limits} limits. {FOR_PAPERS}"] if limits in ("stock", "textdefender") else []
    if comparison.vouched:
        sentences.append(own_kind(comparison.vouched))
    if sentence_level:
        sentences.append(f"These figures leave out {series(sentence_level)}; see each run's own report.")
    return sentences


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
