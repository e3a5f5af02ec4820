"""An audit whose trials run in workers. Its records are kept, and summed up, as any other's."""

from collections.abc import Container, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field

import ray

from textward.auditing.records import Engine, Record
from textward.auditing.runner import Audit
from textward.auditing.spread.cluster import connected, share_out
from textward.auditing.spread.crew import Crew
from textward.auditing.spread.ledger import DEATHS_ALONE
from textward.auditing.spread.pacing import start_keeper
from textward.auditing.spread.worker import Commission
from textward.auditing.trial import Trial
from textward.data.dataset import Example
from textward.models.remote.classifier import RemoteClassifier

_CALIBRATION_TEXTS = 96  # those that an engine would pick from the whole sample
_KILLED = f"WorkerError: its worker died on it, and {DEATHS_ALONE} more did when they had this example alone"


@dataclass(kw_only=True)
class SpreadAudit(Audit):
    commission: Commission
    workers: int | None
    address: str | None
    gpu: bool | None
    """Whether the model needs one; None if it takes one where there is any."""
    remote: RemoteClassifier | None
    _held: ExitStack = field(default_factory=ExitStack)

    def _release(self) -> None:
        self._held.close()

    def _start(self, earlier: Engine | None, done: Container[int]) -> tuple[Engine, Iterator[Record]]:
        left = [example for example in self.examples if example.row not in done]
        started_here = self._held.enter_context(connected(self.address, min(self.workers or 1, len(left))))
        shares = share_out(self.workers, len(left), self.gpu, started_here)
        if pace := self.remote and start_keeper(self.remote, shares.workers):
            self._held.callback(ray.kill, pace)
        spaced = self.examples[:: max(1, len(self.examples) // _CALIBRATION_TEXTS)][:_CALIBRATION_TEXTS]
        crew = Crew(shares, self.commission, pace, [example.fields for example in spaced], self.discretion)
        self._held.callback(crew.dismiss)
        return crew.start(earlier), crew.records(left, self._given_up, has_worked=len(left) < len(self.examples))

    def _given_up(self, example: Example) -> Record:
        return Trial(self.plan, example).abandoned(_KILLED)
