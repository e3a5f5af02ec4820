"""The genetic searches of Alzantot et al. 2018 and of Wang et al. 2019."""

import math
from collections.abc import Sequence

from textward.attacks.candidates import CLOSE_COSINE
from textward.attacks.options import Options
from textward.attacks.requests import Edits, Search, Steps
from textward.attacks.searches.population import GENERATIONS, SIZE, Fitness, affordable_words, by_position, within_cap
from textward.attacks.subject import Subject
from textward.text.edits import Edit

_TEMPERATURE = 0.3
_MOST_REPLACEMENTS = 5


def genetic(subject: Subject, positions: Sequence[int], options: Options, *, improved: bool = False) -> Search:
    words = yield from affordable_words(subject, positions, options)
    return (yield from (_ImprovedEvolution if improved else _Evolution)(subject, words, options).run())


def parent_weights(values: Sequence[float], published: bool) -> list[float]:
    """A softmax that favours the fittest. Margins are first made to span 1, as probabilities do at most."""
    known = [value for value in values if math.isfinite(value)]
    if not known:
        return [1.0] * len(values)
    best = max(known)
    spread = 1.0 if published else best - min(known) or 1.0
    return [math.exp((value - best) / spread / _TEMPERATURE) if math.isfinite(value) else 0.0 for value in values]


class _Evolution:
    """Each word comes from either parent, and changes once at most."""

    def __init__(self, subject: Subject, positions: Sequence[int], options: Options) -> None:
        self._subject = subject
        self._positions = positions
        self._options = options
        self._random = subject.random("genetic")
        self._fitness = Fitness(subject, self._swaps)
        self._weights = {position: self._weight(position, None) for position in positions}

    def run(self) -> Search:
        population = yield from self._founders()
        for _ in range(GENERATIONS):
            weights = parent_weights(list(map(self._fitness, population)), self._subject.limits.published)
            couples = (self._random.choices(population, weights, k=2) for _ in range(SIZE - 1))
            children = [within_cap(self._subject, self._crossed(*couple), self._random) for couple in couples]
            yield from self._fitness.measure(children)
            population = [max(population, key=self._fitness), *(yield from self._mutated(children))]
        return "exhausted"

    def _mutated(self, members: Sequence[Edits]) -> Steps[list[Edits]]:
        """Each tries words at random until one's best swap is a gain. They go in step, to share their requests."""
        mutated, fitness = list(members), self._fitness
        trying = dict(enumerate(map(self._open_words, members)))
        while trying := {index: words for index, words in trying.items() if words}:
            sites = {index: (members[index], self._take(words)) for index, words in trying.items()}
            best = yield from fitness.best_swaps(sites.values())
            for index, site in sites.items():
                if fitness(best[site]) > fitness(members[index]):
                    mutated[index] = best[site]
                    del trying[index]
        return mutated

    def _open_words(self, member: Edits) -> dict[int, int]:
        """The positions that may change, with their weights."""
        edited = {p: self._weight(p, edit) for p, edit in by_position(self._subject, member).items()}
        weights = edited if len(member) == self._subject.most_edits else self._weights | edited
        return {position: weight for position, weight in weights.items() if weight}

    def _take(self, words: dict[int, int]) -> int:
        [position] = self._random.choices(list(words), list(words.values()))
        del words[position]
        return position

    def _founders(self) -> Steps[list[Edits]]:
        return self._mutated([()] * SIZE)

    def _crossed(self, first: Edits, second: Edits) -> list[Edit]:
        parents = by_position(self._subject, first), by_position(self._subject, second)
        return [edit for position in parents[0] | parents[1] if (edit := self._random.choice(parents).get(position))]

    def _weight(self, position: int, edit: Edit | None) -> int:
        return 0 if edit else len(self._options(position))

    def _swaps(self, member: Edits, position: int) -> Sequence[Edit]:
        return self._options(position)


class _ImprovedEvolution(_Evolution):
    """Parents are cut at one point, and a word may change again: under published limits, to a synonym's synonym."""

    def __init__(self, subject: Subject, positions: Sequence[int], options: Options) -> None:
        self._replacements: dict[Edit, int] = {}  # how many lead from the original word to each edit
        self._onward: dict[Edit, list[Edit]] = {}
        super().__init__(subject, positions, options)

    def _founders(self) -> Steps[list[Edits]]:
        best = yield from self._fitness.best_swaps(((), position) for position in self._positions)
        return sorted((best[(), position] for position in self._positions), key=self._fitness, reverse=True)[:SIZE]

    def _crossed(self, first: Edits, second: Edits) -> list[Edit]:
        cut, position = self._random.randrange(len(self._subject.words)), self._subject.position
        return [edit for edit in first if position(edit) < cut] + [edit for edit in second if position(edit) >= cut]

    def _weight(self, position: int, edit: Edit | None) -> int:
        return _MOST_REPLACEMENTS - (self._replacements.get(edit, 1) if edit else 0)

    def _swaps(self, member: Edits, position: int) -> Sequence[Edit]:
        subject, edit = self._subject, by_position(self._subject, member).get(position)
        if edit is None or not subject.limits.published:
            return self._options(position)
        if edit not in self._onward:
            self._onward[edit] = subject.allowed(position, subject.limits.lexicon.neighbours(edit.new, CLOSE_COSINE))
            for onward in self._onward[edit]:
                if onward not in self._options(position):
                    self._replacements.setdefault(onward, self._replacements.get(edit, 1) + 1)
        return self._onward[edit]
