"""Which worker holds which example, and what becomes of those whose worker died."""

from collections import Counter, deque
from collections.abc import Hashable, Sequence

from textward.auditing.scheduler import ACTIVE_TRIALS
from textward.data.dataset import Example

DEATHS_ALONE = 2


class Ledger:
    """A worker dies with many examples in hand. Each is then tried alone, so that only the guilty one is given up."""

    def __init__(self, examples: Sequence[Example], workers: int) -> None:
        self.unfinished = len(examples)
        self._fresh = deque(examples)
        self._suspects: deque[Example] = deque()
        self._held: dict[Hashable, dict[int, Example]] = {}
        self._deaths: Counter[int] = Counter()
        # Half of a small run is kept back for whichever worker is done first.
        self._most = max(1, min(ACTIVE_TRIALS, len(examples) // (2 * workers)))

    def holds(self, worker: Hashable) -> bool:
        return bool(self._held.get(worker))

    def give(self, worker: Hashable) -> list[Example]:
        held = self._held.setdefault(worker, {})
        if any(row in self._deaths for row in held):
            return []
        if self._suspects and not held:
            given = [self._suspects.popleft()]
        else:
            given = [self._fresh.popleft() for _ in range(min(self._most - len(held), len(self._fresh)))]
        held |= {example.row: example for example in given}
        return given

    def finished(self, worker: Hashable, row: int) -> None:
        del self._held[worker][row]
        self._deaths.pop(row, None)
        self.unfinished -= 1

    def died(self, worker: Hashable) -> list[Example]:
        """The examples that are given up. An example's first death doesn't count as one alone."""
        held = self._held.pop(worker, {})
        self._deaths.update(held.keys())
        given_up = [example for row, example in held.items() if self._deaths[row] > DEATHS_ALONE]
        self._suspects += (example for row, example in held.items() if self._deaths[row] <= DEATHS_ALONE)
        self.unfinished -= len(given_up)
        return given_up
