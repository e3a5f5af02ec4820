"""Which kind of test a run was, and what it shows of a detector, in plain sentences."""

from typing import NamedTuple

from textward.auditing.records import Detection, Evaluation, ReplaySource, Run, Successes
from textward.report.limits import by_words
from textward.report.names import is_service, series, short_name
from textward.report.wording import counted, percent, percent_range

REPLAY_IS_WEAKER = (
    "Replay is the weaker test: nothing searched for this model's own weak spots. Audit without --replay for that."
)


class Figure(NamedTuple):
    name: str
    value: str
    note: str


def evaluation_sentence(run: Run) -> str:
    settings = run.settings
    if settings.replay:
        return f"Evaluation: replayed, with {source_phrase(settings.replay)}. {REPLAY_IS_WEAKER}"
    how = how_attacked(run.summary.evaluation, settings.model, settings.guard, run.summary.detection is not None)
    return f"Evaluation: {run.summary.evaluation}. {how}"


def how_attacked(evaluation: Evaluation, model: str, guard: str | None, has_detector: bool) -> str:
    if guard is None:
        return "The attacks searched against this model itself."
    whole = f"The model was attacked together with its guard ({short_name(guard)})"
    if has_detector and is_service(model):
        return f"{whole}, but the service hides its detector's score, so that is not adaptive. Audit its folder."
    if evaluation == "direct":
        return f"{whole}, but the searches saw only the final probability, as in the papers. That is not adaptive."
    return f"{whole}, with the detector's score in the objective." if has_detector else f"{whole}."


def source_phrase(source: ReplaySource) -> str:
    made = f"made against {short_name(source.model, 80)}" if source.model else "made against another model"
    return f"the texts of {short_name(source.name, 80)}, {made}"


def replay_notes(run: Run) -> list[str]:
    if not (source := run.settings.replay):
        return []
    if source.kind == "run":
        covered = (
            "The headline covers every row of that run: the adversarial text where its model was fooled, and the "
            "original where the attack failed or that model was wrong already."
        )
    elif source.successes_only:
        covered = "The file holds successes only, so the headline is for such texts alone."
    else:
        covered = "The headline covers every row of the file, failed attempts included."
    notes = [f"{covered} A row counts only if the answer is right on its original too."]
    if run.settings.sentence_level and by_words(run.settings):
        notes.append(f"What that run counted apart ({series(run.settings.sentence_level)}) was not replayed.")
    if len({record.original_id for record in run.records}) < len(run.records):
        notes.append("Texts that share an original count as one in the intervals and in false alarms.")
    return notes


def successes_sentence(successes: Successes) -> str:
    if not successes.examples:
        return "None of the replayed texts had fooled the model that it was made for."
    return (
        f"On the successes alone ({counted(successes.examples, 'text')} that had fooled the other model), accuracy is "
        f"{percent(successes.accuracy)} (95% interval {percent_range(successes.interval)}), whatever the answers on "
        "their originals."
    )


def successes_cells(successes: Successes, model: str) -> list[str]:
    cells = [f"{successes.examples:,}", percent(successes.accuracy), percent_range(successes.interval)]
    found = successes.detection
    return [*cells, percent(found.recall), score(found.f1), auroc(found, model)] if found else cells


def successes_headers(successes: Successes) -> list[str]:
    return ["Successes", "Accuracy", "95% interval", *(["Flagged", "F1", "AUROC"] if successes.detection else [])]


def score(value: float | None) -> str:
    """Only a perfect score is 1.000."""
    return "n/a" if value is None else ">0.999" if 0.9995 <= value < 1 else f"{value:.3f}"


def auroc(found: Detection, model: str) -> str:
    return score(None if is_service(model) else found.auroc)


def detection_rows(run: Run) -> list[Figure]:
    if not (found := run.summary.detection):
        return []
    alarms = f"{found.clean_flagged:,} of {counted(found.clean, 'clean text')} flagged"
    caught = f"{found.adversarial_flagged:,} of {counted(found.adversarial, 'adversarial text')} flagged"
    by_score = [
        Figure("AUROC", score(found.auroc), "0.5 is chance"),
        _recall_at(1, found.recall_at_1, found),
        _recall_at(5, found.recall_at_5, found),
    ]
    return [
        Figure("False alarms", percent(found.false_alarms), _with_interval(alarms, found.false_alarms_interval)),
        Figure("Recall", percent(found.recall), _with_interval(caught, found.recall_interval)),
        Figure("F1", score(found.f1), "clean and adversarial texts weighted equally, as in the papers"),
        *([] if is_service(run.settings.model) else by_score),
        Figure("Fooled and unflagged", percent(run.summary.fooled_unflagged), "of the examples attacked"),
    ]


def detection_notes(run: Run) -> list[str]:
    if not (found := run.summary.detection):
        return []
    notes = [
        "The adversarial texts are those that had fooled the other model. A replay seeks no way past the detector."
        if run.settings.replay
        else "The adversarial texts are those that fooled the guarded system. They are selected for getting through, "
        "so these figures say little about other attacks.",
        "A flagged text whose final label is wrong still counts as fooled.",
    ]
    if is_service(run.settings.model):
        notes.append("A service tells only which texts it flagged, so there are no figures for other thresholds.")
    own = len({record.original_id for record in run.records if record.suspicion is not None})
    if found.clean > own:
        notes.append(f"{counted(found.clean - own, 'clean text')} came from the data, for lack of originals.")
    elif not found.clean:
        notes.append("To measure false alarms, give a file of clean texts as the data.")
    return [*notes, "Shares are weighted back to the file, and counts are not."] if run.population.weighted else notes


def _with_interval(counts: str, interval: tuple[float, float] | None) -> str:
    return f"{counts}; 95% interval {percent_range(interval)}" if interval else counts


def _recall_at(level: int, recall: float | None, found: Detection) -> Figure:
    note = "with the threshold moved there on these clean texts"
    if recall is None:
        note = f"needs {100 // level} clean texts, or more if weighted" if found.adversarial else "no adversarial text"
    return Figure(f"Recall at {level}% false alarms", percent(recall), note)
