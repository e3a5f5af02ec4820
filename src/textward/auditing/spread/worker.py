"""One worker: a model of its own, and the trials that it keeps going between the calls that feed it."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from textward.auditing.plan import Plan
from textward.auditing.privacy import Discretion
from textward.auditing.records import Engine, Record
from textward.auditing.runner import Aids, engaged
from textward.auditing.scheduler import Lockstep
from textward.auditing.trial import Trial
from textward.data.dataset import Example
from textward.errors import InputError
from textward.text.edits import Fields

_SECONDS_BETWEEN_REPORTS = 0.25


class Commission(Protocol):
    """All that a worker needs to set the audit up again."""

    @property
    def precision(self) -> str: ...

    def set_up(self, has_gpu: bool, pace: Any) -> tuple[Plan, Aids]: ...


class Refused(NamedTuple):
    """An InputError, sent back as a value so that Ray neither logs it nor wraps it in a traceback."""

    message: str


class Worker:
    def __init__(self, threads: int, discretion: Discretion) -> None:
        self._discretion = discretion
        if discretion.no_text:  # these two lead to Ray's logs, and native code writes straight to them
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, 1)
            os.dup2(nowhere, 2)
        _limit_threads(threads)

    def placed(self) -> None:
        """Answers as soon as Ray has found room."""

    def load(self, commission: Commission, has_gpu: bool, pace: Any) -> Refused | None:
        def load() -> None:
            self._precision = commission.precision
            self._plan, self._aids = commission.set_up(has_gpu, pace)

        return self._discreetly(load)

    def engage(self, samples: Sequence[Fields], chosen: Engine | None) -> Engine | Refused:
        def engage() -> Engine:
            engine, self._plan, services = engaged(self._plan, self._aids, samples, self._precision, chosen)
            self._trials: Lockstep[Record] = Lockstep(services)
            return engine

        return self._discreetly(engage)

    def step(self, examples: Sequence[Example]) -> list[Record] | Refused:
        """Takes on more examples, and works until it is time to report or to ask for more."""

        def step() -> list[Record]:
            trials, deadline = self._trials, time.monotonic() + _SECONDS_BETWEEN_REPORTS
            records = list(trials.start(Trial(self._plan, example).run() for example in examples))
            while len(trials) > len(records):
                records += trials.round()
                if time.monotonic() > deadline:
                    break
            return records

        return self._discreetly(step)

    def _discreetly[Result](self, work: Callable[[], Result]) -> Result | Refused:
        try:
            with self._discretion.kept():
                return work()
        except InputError as error:
            return Refused(str(error))
        except SystemExit, KeyboardInterrupt:  # a death like any other, and Ray would log its message
            os._exit(1)


def _limit_threads(threads: int) -> None:
    """The variables reach libraries that are yet to be loaded, torch among them."""
    from threadpoolctl import threadpool_limits

    for name in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{name}_NUM_THREADS"] = str(threads)
    threadpool_limits(threads)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)
