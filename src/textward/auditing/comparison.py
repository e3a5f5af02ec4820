"""Runs side by side, paired on the same examples."""

from collections.abc import Callable, Sequence

from textward.auditing.detection import sample_detection
from textward.auditing.records import ComparedRun, Comparison, Difference, Record, Run, Settings
from textward.auditing.statistics import independent_weights, paired_difference, record_weights
from textward.auditing.summary import (
    certified_accuracy,
    class_figures,
    figures_apart,
    fooled_unflagged,
    overall_figures,
    replayed_successes,
)
from textward.data.dataset import label_key
from textward.errors import InputError
from textward.text.display import quoted

_MUST_MATCH = {
    "data_fingerprint": "data",
    "attacks": "attacks",
    "limits": "limits",
    "limits_version": "versions of the limits",
    "max_changed": "--max-changed",
    "max_queries": "--max-queries",
    "protect": "--protect",
    "lexicon_fingerprint": "synonym tables",
    "sentence_encoder": "sentence encoders",
    "masked_model": "masked language models",
    "paraphraser": "paraphrasers",
    "sources_fingerprint": "edit sources",
    "effort": "--effort",
    "edit": "--edit",
}
_OWN_ANSWERS = (
    "the data has no labels, so each of two models was held to its own answers, and the one that agrees with itself "
    "more need not be the better. Audit both on labelled data"
)


def compare_runs(runs: Sequence[Run]) -> Comparison:
    """Each run against the first."""
    if len(runs) < 2:
        raise InputError("Give at least two runs to compare.")
    names = [str(run.folder) if run.folder else f"run {number}" for number, run in enumerate(runs, 1)]
    first = runs[0]
    for run, name in zip(runs[1:], names[1:], strict=True):
        if cause := incomparable(first, run.settings, [record.row for record in run.records]) or _other_answers(
            first, run
        ):
            raise InputError(f"{quoted(names[0], 300)} and {quoted(name, 300)} are not comparable: {cause}.")
    rows = [{record.row for record in run.records} for run in runs]
    shared = set.intersection(*rows)
    if not shared:
        raise InputError(
            "The runs share no example, since a model was trained or fitted on them. Audit both on other data."
        )
    baseline = [record for record in first.records if record.row in shared]
    weights = record_weights(baseline, first.population)

    def difference(records: list[Record], holds: Callable[[Record], bool], among: Sequence[int]) -> Difference | None:
        before, after = ([side[at] for at in among] for side in (baseline, records))
        shares = [weights[at] for at in among]
        independent = independent_weights(before, shares)
        return paired_difference([*map(holds, before)], [*map(holds, after)], shares, independent) if among else None

    def compared(index: int, run: Run) -> ComparedRun:
        own = [record for record in run.records if record.row in shared]
        records = [_relabelled(record, other.label) for record, other in zip(own, baseline, strict=True)]
        paired = range(len(records) if index else 0)
        originals = [at for at in paired if records[at].has_original and records[at].has_true_label]
        return ComparedRun(
            run=names[index],
            model=run.settings.model,
            figures=overall_figures(records, first.population),
            classes=class_figures(records),
            warnings=run.summary.warnings,
            skipped_stages=[stage.stage for stage in run.summary.stages if stage.skipped and stage.stage],
            held_out=figures_apart(records, first.population).get("held-out"),
            certified_accuracy=certified_accuracy(own, weights),
            evaluation=run.summary.evaluation,
            guard=run.settings.guard,
            detection=sample_detection(own, weights),
            fooled_unflagged=fooled_unflagged(own, weights),
            replayed_successes=replayed_successes(own, weights) if run.settings.replay else None,
            clean_difference=difference(records, lambda record: record.prediction == record.label, originals),
            difference=difference(records, lambda record: record.outcome == "survived", paired),
        )

    return Comparison(
        examples=len(shared),
        unpaired=len(set.union(*rows) - shared),
        data=first.settings.data,
        attacks=first.settings.attacks,
        limits=first.settings.limits,
        target=first.settings.target,
        sentence_level=first.settings.sentence_level,
        vouched=first.settings.vouched,
        replay=first.settings.replay,
        edit=first.settings.edit,
        unlabelled=first.settings.unlabelled,
        runs=[compared(index, run) for index, run in enumerate(runs)],
    )


def incomparable(first: Run, other: Settings, rows: Sequence[int]) -> str | None:
    """Why a run with those settings and rows, which need not have begun, cannot be paired with the first."""
    if first.settings.unlabelled != other.unlabelled:
        return "one had true labels and measured accuracy, and one had none and measured agreement"
    weights = {first.settings.model_fingerprint, other.model_fingerprint}
    if other.unlabelled and None not in weights and len(weights) > 1:
        return _OWN_ANSWERS
    source, other_source = first.settings.replay, other.replay
    if bool(source) != bool(other_source):
        return (
            "one replayed texts made against another model, which is the weaker test, and one was attacked afresh. "
            "Replay the same source on both models, or audit both without --replay"
        )
    if source and other_source and source.fingerprint != other_source.fingerprint:
        return "they replayed different texts"
    for setting, described in ({"attacks": "attacks"} if source else _MUST_MATCH).items():
        values = getattr(first.settings, setting), getattr(other, setting)
        if values[0] != values[1]:
            shown = "" if setting.endswith("fingerprint") else f" ({quoted(values[0])} and {quoted(values[1])})"
            return f"they used different {described}{shown}"
    labels, other_labels = (list(map(label_key, settings.labels)) for settings in (first.settings, other))
    for setting in ("only_class", "target"):
        if _as_in_data(first.settings, setting) != _as_in_data(other, setting):
            return f"they used different --{setting.replace('_', '-')}"
    if labels != other_labels and set(labels) == set(other_labels):
        return "they matched the data's labels to different classes"
    same_rows = [record.row for record in first.records] == sorted(rows)
    same_draw = (first.settings.seed, first.settings.examples) == (other.seed, other.examples)
    if not same_rows and not same_draw:
        return "they hold different examples. Audit both with the same --examples and --seed"
    return None


def _other_answers(first: Run, other: Run) -> str | None:
    """Agreement can be paired only where both models were held to the same answers."""
    answers = {record.row: label_key(record.label) for record in first.records if record.prediction is not None}
    differ = any(
        answers.get(record.row) not in (None, label_key(record.label))
        for record in other.records
        if record.prediction is not None
    )
    return _OWN_ANSWERS if first.settings.unlabelled and differ else None


def _as_in_data(settings: Settings, setting: str) -> object:
    """Models may name their classes differently, so a class is known by its place among the data's labels."""
    name = getattr(settings, setting)
    return settings.labels.index(name) if name in settings.labels else name and label_key(name)


def _relabelled(record: Record, label: str) -> Record:
    """Under the first model's name for the class, as models may name their classes differently."""
    return record.model_copy(
        update={"label": label, "prediction": label if record.prediction == record.label else None}
    )
