"""The figures that tables take from a run, each with its count and 95% interval."""

import math
from collections.abc import Sequence

import numpy as np

from textward.auditing.records import Detection, Interval, Run
from textward.auditing.statistics import Z_95, record_weights, wilson_interval
from textward.report.reproduced import Figure

_TIMED_TEXTS = 1000


def figure(value: float, n: int, interval: Interval | None = None) -> Figure:
    rounded = interval and (round(interval[0], 4), round(interval[1], 4))
    return Figure(value=round(value, 4), n=n, interval=rounded)


def share_of(outcomes: Sequence[bool]) -> Figure:
    share = float(np.mean(outcomes))
    return figure(share, len(outcomes), wilson_interval(share, [1.0] * len(outcomes)))


def run_figures(run: Run) -> dict[str, Figure]:
    """One that is undefined, such as the success rate where nothing was right, is left out.

    As in TextShield's paper, "replayed" is accuracy on the texts that the attack left, whatever the originals got.
    """
    summary, found = run.summary, {}
    if summary.accuracy_under_attack is not None:
        found["attacked"] = figure(summary.accuracy_under_attack, summary.examples, summary.interval)
    found["replayed"] = share_of(
        [(each.adversarial_prediction or each.prediction) == each.label for each in run.records]
    )
    if summary.detection and summary.detection.f1 is not None:
        found |= _detection_figures(summary.detection)
    weighted = zip(run.records, record_weights(run.records, run.population), strict=True)
    attacked = [(record, weight) for record, weight in weighted if record.outcome in ("fooled", "survived")]
    if run.settings.replay or summary.attack_success_rate is None or summary.mean_queries is None:
        return found
    weights, success, mean = [weight for _, weight in attacked], summary.attack_success_rate, summary.mean_queries
    reach = Z_95 * float(np.std([record.queries for record, _ in attacked])) / math.sqrt(len(attacked))
    return found | {
        "success": figure(success, len(attacked), wilson_interval(success, weights)),
        "queries": figure(mean, len(attacked), (max(0.0, mean - reach), mean + reach)),
        "seconds": figure(summary.seconds * _TIMED_TEXTS / summary.examples, summary.examples),
    }


def _detection_figures(found: Detection) -> dict[str, Figure]:
    """F1's interval pairs the worst recall with the most false alarms, and the best with the fewest."""
    assert found.f1 is not None and found.false_alarms is not None
    assert found.recall_interval and found.false_alarms_interval
    ends = zip(found.recall_interval, found.false_alarms_interval[::-1], strict=True)
    low, high = (2 * recall / (1 + recall + false_alarms) for recall, false_alarms in ends)
    return {
        "f1": figure(found.f1, found.adversarial, (low, high)),
        "false_alarms": figure(found.false_alarms, found.clean, found.false_alarms_interval),
    }
