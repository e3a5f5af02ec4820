"""From records to figures."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from textward.auditing.detection import sample_detection
from textward.auditing.records import (
    NO_ANSWER,
    Evaluation,
    Figures,
    Notice,
    Population,
    Record,
    StageFigures,
    Successes,
    Summary,
)
from textward.auditing.statistics import independent_weights, record_weights, weighted_mean, wilson_interval

_MOST_ATTACKS = 50  # a file's column of attacks may hold anything


def summarise(
    records: Sequence[Record],
    population: Population,
    stages: list[StageFigures],
    seconds: float,
    warnings: list[Notice],
    evaluation: Evaluation = "direct",
    other_clean: Sequence[float] = (),
) -> Summary:
    """`other_clean` holds a detector's scores for clean texts beyond the records' own."""
    classes = class_figures(records)
    weights = record_weights(records, population)
    replayed = evaluation == "replayed"
    attacks = Counter(record.attack for record in records if record.source_outcome == "fooled" and record.attack)
    return Summary(
        **overall_figures(records, population).model_dump(),
        seconds=round(seconds, 3),
        classes=classes,
        weakest_class=min(classes, key=lambda name: classes[name].accuracy_under_attack or 0, default=None),
        left_out=population.left_out,
        stages=stages,
        apart=figures_apart(records, population),
        proven=sum(record.stopped == "proven" for record in records),
        certified_accuracy=certified_accuracy(records, weights),
        warnings=warnings,
        evaluation=evaluation,
        measure="accuracy" if all(record.has_true_label for record in records) else "agreement",
        detection=sample_detection(records, weights, other_clean),
        fooled_unflagged=fooled_unflagged(records, weights),
        replayed_successes=replayed_successes(records, weights, other_clean) if replayed else None,
        replayed_by_attack={
            name: replayed_successes(records, weights, other_clean, name)
            for name in sorted(dict(attacks.most_common(_MOST_ATTACKS)))
        },
    )


def certified_accuracy(records: Sequence[Record], weights: Sequence[float]) -> float | None:
    if any(record.certified is None for record in records):
        return None
    return weighted_mean([bool(record.certified) for record in records], weights)


def fooled_unflagged(records: Sequence[Record], weights: Sequence[float]) -> float | None:
    if all(record.flagged is None for record in records):
        return None
    attacked = _attacked(records)
    unseen = [records[index].outcome == "fooled" and not records[index].adversarial_flagged for index in attacked]
    return weighted_mean(unseen, [weights[index] for index in attacked])


def replayed_successes(
    records: Sequence[Record], weights: Sequence[float], other_clean: Sequence[float] = (), attack: str | None = None
) -> Successes:
    """Those of one attack, or of all."""
    rows = [at for at, each in enumerate(records) if each.source_outcome == "fooled" and attack in (None, each.attack)]
    chosen, chosen_weights = [records[at] for at in rows], [weights[at] for at in rows]
    accuracy = weighted_mean([record.adversarial_prediction == record.label for record in chosen], chosen_weights)
    return Successes(
        examples=len(chosen),
        accuracy=accuracy,
        interval=None if accuracy is None else wilson_interval(accuracy, independent_weights(chosen, chosen_weights)),
        detection=sample_detection(records, weights, other_clean, attack),
    )


def figures_apart(records: Sequence[Record], population: Population) -> dict[str, Figures]:
    """For each attack with figures of its own that ran on every attacked example."""
    names = dict.fromkeys(name for record in records for name in record.apart)
    attacked = [record for record in records if record.prediction == record.label]
    return {
        name: overall_figures([_alone(record, name) for record in records], population)
        for name in names
        if all(_queries(record, name) is not None for record in attacked)
    }


def _queries(record: Record, name: str) -> int | None:
    return next((count for account, count in record.stage_queries.items() if account.split("/")[-1] == name), None)


def _alone(record: Record, name: str) -> Record:
    """As if only an attack with figures of its own had run."""
    if record.prediction != record.label:
        return record
    outcome = "error" if name not in record.apart else "fooled" if record.apart[name] else "survived"
    return record.model_copy(update={"outcome": outcome, "queries": _queries(record, name)})


def overall_figures(records: Sequence[Record], population: Population) -> Figures:
    return _figures(records, record_weights(records, population))


def class_figures(records: Sequence[Record]) -> dict[str, Figures]:
    by_class = defaultdict(list)
    for record in records:
        if record.has_true_label or record.label != NO_ANSWER:
            by_class[record.label].append(record)
    return {name: _figures(by_class[name], [1.0] * len(by_class[name])) for name in sorted(by_class)}


def _attacked(records: Sequence[Record]) -> list[int]:
    """Those known to have been right before the attack, and not lost to an error."""
    return [at for at, each in enumerate(records) if each.outcome in ("fooled", "survived") and each.has_original]


def _figures(records: Sequence[Record], weights: Sequence[float]) -> Figures:
    """An error counts against accuracy, and is neither a success nor a failure of the attack."""
    attacked = _attacked(records)
    originals = [index for index, record in enumerate(records) if record.has_original and record.has_true_label]
    right = [records[index].prediction == records[index].label for index in originals]
    attacked_weights = [weights[index] for index in attacked]
    under_attack = weighted_mean([record.outcome == "survived" for record in records], weights)
    return Figures(
        examples=len(records),
        clean_accuracy=weighted_mean(right, [weights[index] for index in originals]),
        accuracy_under_attack=under_attack,
        interval=None if under_attack is None else wilson_interval(under_attack, independent_weights(records, weights)),
        attack_success_rate=weighted_mean([records[index].outcome == "fooled" for index in attacked], attacked_weights),
        mean_queries=weighted_mean([records[index].queries for index in attacked], attacked_weights),
        errors=sum(record.outcome == "error" for record in records),
    )
