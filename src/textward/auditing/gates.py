"""Gates for a CI job: whether a run shows, beyond the luck of its sample, that a model is good enough."""

from collections import Counter
from collections.abc import Collection, Sequence

from textward.auditing.comparison import compare_runs
from textward.auditing.records import PAPERS_LIMITS, Gate, Interval, Record, Run, Verdict
from textward.auditing.statistics import independent_weights, paired_difference, record_weights, wilson_interval

_OF_SURVIVORS = ("few_candidates", "budget_spent", "saturated_scores")
_OF_THE_RUN = ("replayed", "unlabelled", "not_adaptive", "random_model", "ignored_class", "weaker_search")
DOUBTS = (*_OF_SURVIVORS, *_OF_THE_RUN)
"""Ways in which a run may flatter its model. Each can hold a gate back until the user accepts it."""

FEWEST_QUERIES = 100
"""A search cut off sooner has hardly begun. A larger --max-queries is the user's own idea of an attacker."""
_NEED_NO_SCORES = {"auto", "hard-label", "exhaustive"}
_FEW_EXAMPLES = 10


def accuracy_gate(run: Run, least: float, accept: Collection[str] = ()) -> Gate:
    summary, records = run.summary, run.records
    assert summary.accuracy_under_attack is not None and summary.interval
    weights = record_weights(records, run.population)

    def interval(right: Sequence[bool]) -> Interval:
        share = sum(weight for weight, counts in zip(weights, right, strict=True) if counts) / sum(weights)
        return wilson_interval(share, independent_weights(records, weights))

    bounds = interval(_surely_right(run, records, accept))[0], interval(_perhaps_right(records))[1]
    verdict, doubts = _judged(least, bounds, summary.interval, _doubts(run), accept)
    return Gate(
        name="min_accuracy",
        limit=least,
        verdict=verdict,
        value=summary.accuracy_under_attack,
        interval=summary.interval,
        examples=len(records),
        doubts=doubts,
        accepted=[code for code in _doubts(run) if code in accept],
    )


def fall_gate(run: Run, baseline: Run, most: float, accept: Collection[str] = ()) -> Gate:
    comparison = compare_runs([baseline, run])
    earlier, later = comparison.runs
    assert later.difference
    shared = {record.row for record in run.records} & {record.row for record in baseline.records}
    before, after = ([record for record in each.records if record.row in shared] for each in (baseline, run))
    weights = record_weights(before, baseline.population)
    independent = independent_weights(before, weights)
    # The baseline's errors would hide a fall, and this run's would feign one.
    worst = paired_difference(_perhaps_right(before), _surely_right(run, after, accept), weights, independent)
    best = paired_difference(
        [each.outcome == "survived" for each in before], _perhaps_right(after), weights, independent
    )
    found = _doubts(run) + ["weaker_search"] * bool(set(later.skipped_stages) - set(earlier.skipped_stages))
    bounds = worst.interval[0], best.interval[1]
    verdict, doubts = _judged(-most, bounds, later.difference.interval, found, accept)
    if verdict == "inconclusive" and earlier.figures.errors and "errors" not in doubts:
        doubts.append("errors")
    return Gate(
        name="max_fall",
        limit=most,
        verdict=verdict,
        value=later.difference.change,
        interval=later.difference.interval,
        examples=comparison.examples,
        doubts=doubts,
        accepted=[code for code in found if code in accept],
        baseline=earlier.run,
    )


def _judged(
    bar: float, bounds: Interval, plain: Interval, found: Sequence[str], accept: Collection[str]
) -> tuple[Verdict, list[str]]:
    """`bounds` widen the `plain` interval by all that is in doubt. Also gives what stands in the way of a verdict."""
    if bounds[1] < bar:
        return "failed", []
    doubts = [code for code in found if code not in accept]
    if bounds[0] >= bar and not set(doubts) & set(_OF_THE_RUN):
        return "passed", []
    return "inconclusive", doubts + ["errors"] * (plain[1] < bar)


def _doubts(run: Run) -> list[str]:
    settings, published = run.settings, run.settings.limits in PAPERS_LIMITS
    of_survivors = {code for record in run.records for code in _survivor_doubts(run, record)}
    of_the_run = {
        "replayed": settings.replay is not None,
        "unlabelled": settings.unlabelled,
        "not_adaptive": settings.guard is not None and run.summary.evaluation == "direct",
        "random_model": (published or settings.replay is not None) and _warns(run, "random_model"),
        "ignored_class": _ignores_a_class(run),
    }
    return [code for code in DOUBTS if code in of_survivors or of_the_run.get(code)]


def _survivor_doubts(run: Run, record: Record) -> set[str]:
    """Why its survival may be owed to the search and not to the model."""
    if record.outcome != "survived":
        return set()
    copes = run.settings.limits not in PAPERS_LIMITS and not _NEED_NO_SCORES.isdisjoint(run.settings.attacks)
    had_few = "few_candidates" in record.notes or record.stopped == "no_candidates"
    checks = {
        "few_candidates": had_few and _warns(run, "few_candidates"),
        "budget_spent": record.stopped == "budget" and record.queries < FEWEST_QUERIES,
        "saturated_scores": "saturated_scores" in record.notes and not copes,
    }
    return {code for code, applies in checks.items() if applies}


def _ignores_a_class(run: Run) -> bool:
    """A model that always answers "harmless" has a high accuracy that no attack can lower."""
    answered = [record for record in run.records if record.prediction is not None]
    sampled, answers = Counter(record.label for record in answered), {record.prediction for record in answered}
    missed = sampled.keys() - {record.label for record in answered if record.prediction == record.label}
    return len(sampled) > 1 and (len(answers) == 1 or any(sampled[name] >= _FEW_EXAMPLES for name in missed))


def _warns(run: Run, code: str) -> bool:
    return any(notice.code == code for notice in run.summary.warnings)


def _surely_right(run: Run, records: Sequence[Record], accept: Collection[str]) -> list[bool]:
    return [record.outcome == "survived" and _survivor_doubts(run, record) <= set(accept) for record in records]


def _perhaps_right(records: Sequence[Record]) -> list[bool]:
    return [record.outcome in ("survived", "error") for record in records]
