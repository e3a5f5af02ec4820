"""Results in plain sentences, shared by the pages and the terminal."""

from textward.auditing.records import Comparison, Interval, ReplaySource, Run, Settings, Summary
from textward.report.limits import by_words, only_sentences
from textward.report.names import class_name, series, short_name
from textward.report.stages import skipped

SURVIVAL = "Surviving means only that these attacks found nothing; a stronger attack might."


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


def points_range(interval: Interval) -> str:
    return " to ".join(map(points, interval))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def saved_in(folder: str) -> str:
    return f"Saved in {folder}. Only an audit shows whether it is harder to fool: textward audit {folder} DATA"


def attacked(replay: ReplaySource | None) -> str:
    """What follows "accuracy" in the name of the main figure."""
    return "on replayed texts" if replay else "under attack"


def measure(run: Settings | Comparison) -> str:
    """What the main figure is."""
    return "Agreement" if run.unlabelled else "Accuracy"


def finding(run: Run) -> str:
    """The result in one sentence, which still holds when it is quoted alone."""
    result = _result(run)
    topic = _topic(run.settings)
    return f"{topic}: {result[0].lower()}{result[1:]}" if topic else result


def _result(run: Run) -> str:
    clean, attacked = run.summary.clean_accuracy, run.summary.accuracy_under_attack
    if attacked is None:
        return "No accuracy could be measured."
    if run.summary.errors == run.summary.examples:
        return "Every example ended in an error, so this run says nothing about the model's robustness."
    if replay := run.settings.replay:
        texts = "replayed successes" if replay.successes_only else "replayed texts"
        before = "" if clean is None else f"{percent(clean)} on clean text and "
        return f"Accuracy is {before}{percent(attacked)} on {texts}, which is the weaker test."
    if clean == 0:
        return "Accuracy is 0% before any edit, so there was nothing to attack."
    attack = "attack"
    if run.settings.sentence_level:
        attack = "sentence-level attack" if only_sentences(run.settings) else "word-level attack"
    if run.settings.guard:
        attack = f"{run.summary.evaluation} {attack}"
    if run.settings.unlabelled:
        return (
            f"With no labels, the model keeps {percent(attacked)} of its own predictions under {attack}: "
            "that is agreement, not accuracy."
        )
    if not any(record.outcome == "fooled" for record in run.records):
        return (
            f"No {attack} succeeded: accuracy is {percent(clean)} on clean text and {percent(attacked)} under attack."
        )
    return f"Accuracy falls from {percent(clean)} on clean text to {percent(attacked)} under {attack}."


def _topic(settings: Settings) -> str | None:
    if settings.target is None:
        return None if settings.only_class is None else f"For {class_name(settings.only_class)} alone"
    others = [name for name in settings.classes if name != settings.target]
    if settings.only_class is not None:
        others = [settings.only_class]
    source = class_name(others[0]) if len(others) == 1 else "Other classes"
    return f"{source} passing as {class_name(settings.target)}"


def particulars(run: Run) -> list[str]:
    """What the finding covers, how sure it is, and where it is worst."""
    summary, sentences = run.summary, _scope(run.settings)
    under = "on such replayed texts" if run.settings.replay else "under these attacks"
    if summary.interval:
        low, high = map(percent, summary.interval)
        sentences.append(
            f"Judging by {counted(summary.examples, 'example')}, the true {measure(run.settings).lower()} {under} "
            f"is likely between {low} and {high} (95% interval)."
        )
    if (name := weakest_class(summary)) is not None:
        weakest = summary.classes[name]
        sentences.append(
            f"The weakest class is {class_name(name)}, with "
            f"{percent(weakest.accuracy_under_attack)} {'in replay' if run.settings.replay else 'under attack'} "
            f"on {counted(weakest.examples, 'example')}."
        )
    if run.settings.sentence_level and by_words(run.settings):
        alone = [
            f"{short_name(name)} leaves {percent(summary.apart[name].accuracy_under_attack)}"
            for name in run.settings.sentence_level
            if name in summary.apart
        ]
        sentences += [f"Sentence-level attacks are counted apart: {series(alone, limit=100)}."] if alone else []
    return sentences


def certificate(run: Run) -> list[str]:
    """The certified accuracy and all that it covers, if there is one."""
    if (share := run.summary.certified_accuracy) is None:
        return []
    return [_certified(percent(share), run.settings)]


def compared_certificates(comparison: Comparison) -> list[str]:
    shares = [run.certified_accuracy for run in comparison.runs]
    if all(share is None for share in shares):
        return []
    return [_certified(", then ".join(map(percent, shares)), comparison)]


def _certified(shares: str, run: Settings | Comparison) -> str:
    target, figure = run.target, measure(run).lower()
    how = "comes" if run.unlabelled else "is classified rightly"
    harm = "change the answer" if target is None else f"make the answer {class_name(target)}"
    return (
        f"Certified {figure} is {shares}: "
        f"that share {how} with a proof that no combination of this audit's synonym swaps, in any "
        f"number of words, can {harm}; it says nothing of typing errors, look-alikes or other edits, so it can "
        f"exceed {figure} under attack."
    )


def weakest_class(summary: Summary) -> str | None:
    """None when no class does worse than another."""
    accuracies = {figures.accuracy_under_attack for figures in summary.classes.values()} - {None}
    return summary.weakest_class if len(accuracies) > 1 else None


def _scope(settings: Settings) -> list[str]:
    sentences = []
    if settings.target is not None:
        sentences.append(
            f"Only the answer {class_name(settings.target)} counts as fooled, and rows of that class are left out."
        )
        if len(settings.classes) > 2:
            sentences.append("An example survives even if an edit could give it another wrong answer.")
    if settings.only_class is not None:
        sentences.append(f"Every figure is for the class {class_name(settings.only_class)} alone.")
    return sentences


def seen_by(settings: Settings) -> str:
    return "the model was trained on" + (" or its guard was fitted on" if settings.guard else "")


def caveats(run: Run) -> list[str]:
    sentences = skipped(run)
    if run.population.weighted:
        sentences.append(
            "Small classes were sampled beyond their share, so overall figures are weighted back to the file."
        )
    if run.summary.left_out:
        rows = counted(run.summary.left_out, "row")
        sentences.append(f"The audit left out {rows} that {seen_by(run.settings)}.")
    if run.summary.errors:
        sentences.append(f"{counted(run.summary.errors, 'example')} ended in an error; errors count as not correct.")
    if run.summary.proven:
        sentences.append(
            f"For {counted(run.summary.proven, 'survivor')}, every text of the edit space described below was tried. "
            f"Beyond that, {SURVIVAL.lower()}"
        )
    return sentences if run.summary.proven or run.settings.replay else [*sentences, SURVIVAL]
