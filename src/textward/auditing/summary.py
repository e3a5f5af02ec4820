"""From records to figures."""

from collections import defaultdict
from collections.abc import Sequence

from textward.auditing.records import Figures, Notice, Population, Record, Summary
from textward.auditing.statistics import record_weights, weighted_mean, wilson_interval


def summarise(records: Sequence[Record], population: Population, seconds: float, warnings: list[Notice]) -> Summary:
    classes = class_figures(records)
    return Summary(
        **overall_figures(records, population).model_dump(),
        seconds=round(seconds, 3),
        classes=classes,
        weakest_class=min(classes, key=lambda name: classes[name].accuracy_under_attack or 0, default=None),
        left_out=population.left_out,
        warnings=warnings,
    )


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
