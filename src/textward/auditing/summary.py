"""From records to figures."""

from collections import defaultdict
from collections.abc import Sequence

from textward.auditing.records import Figures, Notice, Population, Record, StageFigures, Summary
from textward.auditing.statistics import record_weights, weighted_mean, wilson_interval


def summarise(
    records: Sequence[Record],
    population: Population,
    stages: list[StageFigures],
    seconds: float,
    warnings: list[Notice],
) -> Summary:
    classes = class_figures(records)
    return Summary(
        **overall_figures(records, population).model_dump(),
        seconds=round(seconds, 3),
        classes=classes,
        weakest_class=min(classes, key=lambda name: classes[name].accuracy_under_attack or 0, default=None),
        left_out=population.left_out,
        stages=stages,
        apart=figures_apart(records, population),
        proven=sum(record.stopped == "proven" for record in records),
        warnings=warnings,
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
        by_class[record.label].append(record)
    return {name: _figures(by_class[name], [1.0] * len(by_class[name])) for name in sorted(by_class)}


def _figures(records: Sequence[Record], weights: Sequence[float]) -> Figures:
    """An error counts against accuracy, and is neither a success nor a failure of the attack."""
    attacked = [index for index, record in enumerate(records) if record.outcome in ("fooled", "survived")]
    attacked_weights = [weights[index] for index in attacked]
    under_attack = weighted_mean([record.outcome == "survived" for record in records], weights)
    return Figures(
        examples=len(records),
        clean_accuracy=weighted_mean([record.prediction == record.label for record in records], weights),
        accuracy_under_attack=under_attack,
        interval=None if under_attack is None else wilson_interval(under_attack, weights),
        attack_success_rate=weighted_mean([records[index].outcome == "fooled" for index in attacked], attacked_weights),
        mean_queries=weighted_mean([records[index].queries for index in attacked], attacked_weights),
        errors=sum(record.outcome == "error" for record in records),
    )
