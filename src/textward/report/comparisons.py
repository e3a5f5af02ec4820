"""A comparison in plain sentences, shared by its page and the terminal."""

from textward.auditing.records import ComparedRun, Comparison, Difference
from textward.report.evaluation import REPLAY_IS_WEAKER, auroc, how_attacked, score, source_phrase
from textward.report.limits import FOR_PAPERS, UNCHECKED, edited_text, own_kind, uncapped
from textward.report.names import class_name, series
from textward.report.wording import SURVIVAL, counted, measure, percent, points, points_range

DETECTION_HEADERS = ("False alarms", "Recall", "F1", "AUROC", "Fooled and unflagged")


def comparison_caveats(comparison: Comparison) -> list[str]:
    sentences = _evaluations(comparison)
    if comparison.unlabelled:
        sentences.append("The data has no labels: these are agreement with the same predictions, not accuracy.")
    if len(classes := {name for run in comparison.runs for name in run.classes}) == 1:
        sentences.append(f"All figures are for the class {class_name(classes.pop())} alone.")
    if comparison.unpaired:
        aside = counted(comparison.unpaired, "example")
        seen = "trained or fitted" if any(run.guard for run in comparison.runs) else "trained"
        sentences.append(f"The comparison sets aside {aside} that one of the models was {seen} on.")
    if comparison.target is not None:
        sentences.append(f"Only the answer {class_name(comparison.target)} counts as fooled.")
    sentences += _limits(comparison) + edited_text(comparison.edit)
    sentences += _unequal_stages(comparison.runs)
    held_out = [run.held_out.accuracy_under_attack for run in comparison.runs if run.held_out]
    if len(held_out) == len(comparison.runs):
        shares = ", then ".join(map(percent, held_out))
        sentences.append(f"Under the held-out synonyms alone, {measure(comparison).lower()} is {shares}.")
    if any(run.figures.errors for run in comparison.runs):
        sentences.append("Errors count as not correct.")
    return sentences if comparison.replay else [*sentences, SURVIVAL]


def _evaluations(comparison: Comparison) -> list[str]:
    runs = comparison.runs
    if source := comparison.replay:
        sentences = [f"Every run replayed {source_phrase(source)}.", REPLAY_IS_WEAKER]
        if source.successes_only:
            sentences.append("That file holds successes only.")
        elif alone := [percent(run.replayed_successes.accuracy) for run in runs if run.replayed_successes]:
            sentences.append(f"On the successes alone, accuracy is {', then '.join(alone)}.")
        return [*sentences, UNCHECKED] if source.kind == "file" else sentences
    sentences = ["Each model was attacked afresh."] + [
        f"Run {number} is {run.evaluation}. {how_attacked(run.evaluation, run.model, run.guard, bool(run.detection))}"
        for number, run in enumerate(runs, 1)
        if run.guard
    ]
    if any(run.detection for run in runs):
        sentences.append("A detector's recall is on the texts that got through, which differ from run to run.")
    return sentences


def detection_cells(compared: ComparedRun) -> list[str]:
    if not (found := compared.detection):
        return []
    shares = map(percent, (found.false_alarms, found.recall))
    return [*shares, score(found.f1), auroc(found, compared.model), percent(compared.fooled_unflagged)]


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
    figure = "Accuracy on replayed texts" if compared.evaluation == "replayed" else "Accuracy under attack"
    if any(notice.code == "unlabelled" for notice in compared.warnings):
        figure = "Agreement under attack"
    return paired_change(figure, compared.difference)


def paired_change(figure: str, difference: Difference) -> str:
    low, high = difference.interval
    interval = f"(95% interval {points_range(difference.interval)})"
    if low <= 0 <= high:
        return (
            f"{figure} differs from the first run's by {points(difference.change)} points {interval}. "
            "The interval includes zero, so this is no evidence of a change."
        )
    direction = "higher" if difference.change > 0 else "lower"
    return f"{figure} is {points(difference.change).lstrip('+-')} points {direction} than in the first run {interval}."
