"""Running many trials in lockstep, so that their questions fill the model's batches."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice, pairwise
from typing import Any, Literal, NamedTuple

from textward.attacks.requests import Aid
from textward.models.variants import sketch_of

Service = Literal["sketch", "glance", "screen", "decide", "gradient"] | Aid
Services = Mapping[Service, Callable[[Sequence[Any]], Any]]

ACTIVE_TRIALS = 128
_FEWEST_DECISIONS = 32  # they come one to a trial, so they wait for company
ROUND_CHARACTERS = 300_000
"""About how much text is scored at once: some seconds of work, so that results keep arriving."""


class Job(NamedTuple):
    """Answered with the service's result for `inputs`."""

    service: Service
    inputs: Sequence[Any]
    characters: int
    """About how long each input is."""


class Lockstep[Result]:
    """The trials under way. A service takes a list of inputs, and its result can be sliced."""

    def __init__(self, services: Services) -> None:
        self._services: Services = {"sketch": sketch_of(services.get("screen")), **services}
        self._waiting: dict[Generator[Job, Any, Result], Job] = {}  # oldest first

    def __len__(self) -> int:
        return len(self._waiting)

    def start(self, trials: Iterable[Generator[Job, Any, Result]]) -> Iterator[Result]:
        for trial in trials:
            yield from self._advance(trial, None)

    def round(self) -> Iterator[Result]:
        """Calls each service at most once, and yields the results of the trials that end."""
        for service, answer in self._services.items():
            jobs = [(trial, job) for trial, job in self._waiting.items() if job.service == service]
            if jobs and (service != "decide" or len(jobs) >= min(_FEWEST_DECISIONS, len(self))):
                pooled = _one_round(jobs)
                results = answer([item for inputs in pooled.values() for item in inputs])
                bounds = pairwise(accumulate(map(len, pooled.values()), initial=0))
                for trial, (start, end) in zip(pooled, bounds, strict=True):
                    yield from self._advance(trial, results[start:end])

    def _advance(self, trial: Generator[Job, Any, Result], answer: Any) -> Iterator[Result]:
        try:
            self._waiting[trial] = trial.send(answer)
        except StopIteration as ended:
            self._waiting.pop(trial, None)
            yield ended.value


def run_in_lockstep[Result](trials: Iterable[Generator[Job, Any, Result]], services: Services) -> Iterator[Result]:
    """Yields each trial's result as it ends."""
    unstarted = iter(trials)
    under_way: Lockstep[Result] = Lockstep(services)
    while (fresh := list(islice(unstarted, ACTIVE_TRIALS - len(under_way)))) or under_way:
        yield from under_way.start(fresh)
        yield from under_way.round()


def _one_round[Result](jobs: Iterable[tuple[Result, Job]]) -> dict[Result, Sequence[Any]]:
    pooled, characters = {}, 0
    for trial, job in jobs:
        pooled[trial] = job.inputs
        characters += len(job.inputs) * job.characters
        if characters >= ROUND_CHARACTERS:
            break
    return pooled
