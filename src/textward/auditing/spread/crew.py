"""The workers of one audit: starting them, keeping them fed, and replacing those that die."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import ray
from ray.exceptions import RayError, RayTaskError

from textward.auditing.privacy import Discretion
from textward.auditing.records import Engine, Record
from textward.auditing.spread.cluster import Shares
from textward.auditing.spread.ledger import Ledger
from textward.auditing.spread.worker import Commission, Refused, Worker
from textward.data.dataset import Example
from textward.errors import InputError
from textward.text.edits import Fields

_SECONDS_FOR_ROOM = 60.0
_SECONDS_FOR_STRAGGLERS = 10.0
_FALSE_STARTS = 3  # for each worker, in a row
_HOPELESS = 5  # examples given up before any has been finished

_log = logging.getLogger("textward")
_RemoteWorker: Any = ray.remote(Worker)


class _Call(NamedTuple):
    worker: Any
    stage: Literal["placed", "load", "engage", "step"]


class Crew:
    """Each worker has at most one call under way, and the ledger bounds what it holds."""

    def __init__(
        self, shares: Shares, commission: Commission, pace: Any, samples: Sequence[Fields], discretion: Discretion
    ) -> None:
        self._shares, self._pace, self._samples, self._discretion = shares, pace, samples, discretion
        self._commission = ray.put(commission)
        self._engine: Engine | None = None
        self._calls: dict[Any, _Call] = {}
        self._workers: set[Any] = set()
        self._loaded: list[Any] = []
        self._idle: list[Any] = []
        self._false_starts = 0
        self._had_room = time.monotonic()

    def start(self, earlier: Engine | None) -> Engine:
        """Returns when the models are loaded. The first worker chooses the engine for all."""
        self._engine = earlier
        for _ in range(self._shares.workers):
            self._hire()
        while not self._idle:
            self._wait()
        deadline = time.monotonic() + _SECONDS_FOR_STRAGGLERS
        while self._calls and time.monotonic() < deadline:
            self._wait()
        if late := sum(call.stage == "placed" for call in self._calls.values()):
            _log.warning("Warning: Ray has no room yet for %d of the workers. They will join when it has.", late)
        assert self._engine
        return self._engine

    def records(
        self, examples: Sequence[Example], give_up: Callable[[Example], Record], has_worked: bool
    ) -> Iterator[Record]:
        """`has_worked` says whether an earlier session finished any example."""
        ledger, given_up = Ledger(examples, self._shares.workers), 0
        while ledger.unfinished:
            for worker in self._idle.copy():
                if (given := ledger.give(worker)) or ledger.holds(worker):
                    self._idle.remove(worker)
                    self._calls[worker.step.remote(given)] = _Call(worker, "step")
            worker, records = self._wait()
            for record in records or ():
                ledger.finished(worker, record.row)
                has_worked = True
                yield record
            for example in ledger.died(worker) if records is None else ():
                given_up += 1
                yield give_up(example)
            if given_up >= _HOPELESS and not has_worked:
                raise InputError(
                    f"The workers died on each of the first {given_up} examples. Memory may be short, so try fewer "
                    "--workers; or leave that out, to see the model fail."
                )

    def dismiss(self) -> None:
        while self._workers:
            ray.kill(self._workers.pop())

    def _hire(self) -> None:
        shares = self._shares
        kind = _RemoteWorker.options(num_cpus=shares.cpus, num_gpus=shares.gpus)
        worker = kind.remote(shares.threads, self._discretion)
        self._workers.add(worker)
        self._calls[worker.placed.remote()] = _Call(worker, "placed")

    def _wait(self) -> tuple[Any, Sequence[Record] | None]:
        """Sees to one answer, if any comes soon. Gives its worker with the records, or with None if it died."""
        self._engage_loaded()
        self._check_room()
        ready, _ = ray.wait(list(self._calls), timeout=1)
        if not ready:
            return None, ()
        worker, stage = self._calls.pop(ready[0])
        try:
            answer = ray.get(ready[0])
        except RayTaskError:  # a fault, which would also have stopped one process
            raise
        except RayError:
            self._replace(worker, started=stage == "step")
            return worker, None
        if isinstance(answer, Refused):
            raise InputError(answer.message)
        if stage == "placed":
            loading = worker.load.remote(self._commission, bool(self._shares.gpus), self._pace)
            self._calls[loading] = _Call(worker, "load")
        elif stage == "load":
            self._loaded.append(worker)
        else:
            self._idle.append(worker)
        if stage == "engage":
            self._engine, self._false_starts = answer, 0
        return worker, answer if stage == "step" else ()

    def _engage_loaded(self) -> None:
        while self._loaded and (self._engine or all(call.stage != "engage" for call in self._calls.values())):
            worker = self._loaded.pop()
            self._calls[worker.engage.remote(self._samples, self._engine)] = _Call(worker, "engage")

    def _check_room(self) -> None:
        if self._idle or any(call.stage != "placed" for call in self._calls.values()):
            self._had_room = time.monotonic()
        elif time.monotonic() - self._had_room > _SECONDS_FOR_ROOM:
            raise InputError(
                f"Ray found no room for a worker in {_SECONDS_FOR_ROOM:.0f} seconds, as other work holds its CPUs or "
                "GPUs. See `ray status`. An audit with --out resumes."
            )

    def _replace(self, worker: Any, *, started: bool) -> None:
        self._workers.discard(worker)
        ray.kill(worker)
        self._false_starts += not started
        if self._false_starts >= _FALSE_STARTS * self._shares.workers:
            raise InputError(
                "The workers keep dying before their model is loaded. Memory may be short, so try fewer --workers. "
                "On a cluster, every machine needs textward installed. An audit with --out resumes."
            )
        _log.warning("Warning: A worker died. Another takes its place, and its examples are given out again.")
        self._hire()
