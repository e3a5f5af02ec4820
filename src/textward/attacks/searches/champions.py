"""For each word, the replacements that have done best so far, and a queue of challengers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Steps
from textward.attacks.searches.moves import values_of, with_edit
from textward.attacks.subject import Subject
from textward.text.edits import Edit

_KEPT = 2


class Champions:
    """An edit's effect depends on the other edits, so champions meet their challengers in the same text."""

    def __init__(self, subject: Subject, options: Options) -> None:
        self._subject = subject
        self._options = options
        self._best: dict[int, list[Edit]] = defaultdict(list)
        self._turn: dict[int, int] = defaultdict(int)
        self.hopes: dict[int, float] = {}
        """The best value that each word's edits had when last tried."""
        for edits in sorted(subject.tried, key=subject.tried.__getitem__, reverse=True):
            for edit in edits:
                best = self._best[subject.position(edit)]
                if len(best) < _KEPT and edit not in best:
                    best.append(edit)

    def contenders(self, position: int, context: Edits, challengers: int, *, dig: bool) -> tuple[list[Edit], bool]:
        """The champions with the next edits that are untried beside `context`, and whether there may be more.

        `dig` goes past the word's first options.
        """
        best, tried = self._best[position], self._subject.tried
        untried = (edit for edit in self._queue(position, dig) if with_edit(context, edit) not in tried)
        fresh = list(islice((edit for edit in untried if edit not in best), challengers))
        return best + fresh, len(fresh) == challengers

    def contest(self, entries: Mapping[tuple[int, Edits], Sequence[Edit]]) -> Steps[dict[Edits, float]]:
        """Tries each position's contenders beside a context, and crowns the winners."""
        candidates = [with_edit(context, edit) for (_, context), edits in entries.items() for edit in edits]
        values = (yield from values_of(self._subject, candidates)).tolist()
        results: dict[int, list[tuple[float, Edit]]] = defaultdict(list)
        moves = ((position, edit) for (position, _), edits in entries.items() for edit in edits)
        for value, (position, edit) in zip(values, moves, strict=True):
            results[position].append((value, edit))
        for position, scored in results.items():
            scored.sort(key=lambda result: -result[0])
            self.hopes[position] = scored[0][0]
            self._best[position] = list(dict.fromkeys(edit for _, edit in scored))[:_KEPT]
        return dict(zip(candidates, values, strict=True))

    def best(self, position: int) -> Edit:
        return self._best[position][0]

    def _queue(self, position: int, dig: bool) -> Iterator[Edit]:
        """Once round, from where the last call stopped."""
        start, end = self._turn[position], None if dig else len(self._options(position))
        for low, high in ((start, end), (0, min(start, end or start))):
            edits = islice(self._options.every(position, low), None if high is None else max(0, high - low))
            for turn, edit in enumerate(edits, low + 1):
                self._turn[position] = turn
                yield edit
