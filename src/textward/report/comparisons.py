"""A comparison in plain sentences, shared by its page and the terminal."""

from textward.auditing.records import ComparedRun, Comparison, Difference
from textward.report.limits import FOR_PAPERS, own_kind, uncapped
from textward.report.names import class_name, series
from textward.report.wording import SURVIVAL, counted, points

# A comparison holds only the attacks' names, not the settings that say what kind each is.
_SENTENCE_LEVEL = ("paraphrase", "word-order", "append")
_VOUCHED = ("viper", "invisible", "evasion")


def comparison_caveats(comparison: Comparison) -> list[str]:
    sentences = []
    if len(classes := {name for run in comparison.runs for name in run.classes}) == 1:
        sentences.append(f"All figures are for the class {class_name(classes.pop())} alone.")
    if comparison.unpaired:
        aside = counted(comparison.unpaired, "example")
        sentences.append(f"The comparison sets aside {aside} that one of the models was trained on.")
    sentences += _limits(comparison.attacks, comparison.limits)
    if any(run.figures.errors for run in comparison.runs):
        sentences.append("Errors count as not correct.")
    return [*sentences, SURVIVAL]


def _limits(attacks: list[str], limits: str) -> list[str]:
    sentence_level = [name for name in attacks if name in _SENTENCE_LEVEL]
    if sentence_level and sentence_level == attacks:
        return [uncapped(attacks)]
    sentences = [f"The runs used the {limits} limits. {FOR_PAPERS}"] if limits in ("stock", "textdefender") else []
    if vouched := [name for name in attacks if name in _VOUCHED or name.startswith("own:")]:
        sentences.append(own_kind(vouched))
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
