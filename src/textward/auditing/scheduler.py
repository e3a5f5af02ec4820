"""Running many trials in lockstep, so that their questions fill the model's batches."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice, pairwise
from typing import Any, Literal, NamedTuple, TypeVar

from textward.attacks.requests import Aid

Service = Literal["glance", "screen", "decide", "gradient"] | Aid
Result = TypeVar("Result")

_ACTIVE_TRIALS = 128
_FEWEST_DECISIONS = 32  # they come one to a trial, so they wait for company
ROUND_CHARACTERS = 300_000
"""About how much text is scored at once: some seconds of work, so that results keep arriving."""


class Job(NamedTuple):
    """Answered with the service's result for `inputs`."""

    service: Service
    inputs: Sequence[Any]
    characters: int
    """About how long each input is."""


def run_in_lockstep(
    trials: Iterable[Generator[Job, Any, Result]], services: Mapping[Service, Callable[[Sequence[Any]], Any]]
) -> Iterator[Result]:
    """Yields each trial's result as it ends. A service takes a list of inputs, and its result can be sliced."""
    unstarted = iter(trials)
    waiting: dict[Generator[Job, Any, Result], Job] = {}  # oldest first

    def advance(trial: Generator[Job, Any, Result], answer: Any) -> Iterator[Result]:
        try:
            waiting[trial] = trial.send(answer)
        except StopIteration as ended:
            waiting.pop(trial, None)
            yield ended.value

    while (fresh := list(islice(unstarted, _ACTIVE_TRIALS - len(waiting)))) or waiting:
        for trial in fresh:
            yield from advance(trial, None)
        for service, answer in services.items():
            jobs = [(trial, job) for trial, job in waiting.items() if job.service == service]
            if jobs and (service != "decide" or len(jobs) >= min(_FEWEST_DECISIONS, len(waiting))):
                pooled = _one_round(jobs)
                results = answer([item for inputs in pooled.values() for item in inputs])
                bounds = pairwise(accumulate(map(len, pooled.values()), initial=0))
                for trial, (start, end) in zip(pooled, bounds, strict=True):
                    yield from advance(trial, results[start:end])


def _one_round(jobs: Iterable[tuple[Result, Job]]) -> dict[Result, Sequence[Any]]:
    pooled, characters = {}, 0
    for trial, job in jobs:
        pooled[trial] = job.inputs
        characters += len(job.inputs) * job.characters
        if characters >= ROUND_CHARACTERS:
            break
    return pooled
