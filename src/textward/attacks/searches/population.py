"""What the genetic and swarm searches share. A member of a population is a sorted set of edits."""

from collections.abc import Callable, Iterable, Sequence
from random import Random

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Steps
from textward.attacks.searches.moves import with_edit
from textward.attacks.searches.thrift import ranked_if_costly, shortlist, step_allowance, try_all
from textward.attacks.subject import Subject
from textward.text.edits import Edit

SIZE = 60
GENERATIONS = 20
_SWEEPS = 8  # how often the budget must cover every word's options

Site = tuple[Edits, int]
"""A member, and the position of a word to change in it."""


class Fitness:
    """The values found so far. A population repeats itself a great deal, so no text is asked about twice."""

    def __init__(self, subject: Subject, swaps: Callable[[Edits, int], Sequence[Edit]]) -> None:
        self._subject = subject
        self._swaps = swaps
        self._values: dict[Edits, float] = {(): subject.score}
        self._best: dict[Site, Edits] = {}

    def __call__(self, member: Edits) -> float:
        return self._values[member]

    @property
    def spent(self) -> int:
        return len(self._values)

    def measure(self, members: Iterable[Edits]) -> Steps[None]:
        self._values |= yield from try_all(self._subject, (edits for edits in members if edits not in self._values))

    def best_swaps(self, sites: Iterable[Site]) -> Steps[dict[Site, Edits]]:
        """Each site's member with the best swap there, even if that loses; as it was if there is no swap."""
        found: dict[Site, list[Edits]] = {}

        def unmeasured() -> Iterable[Edits]:
            for site in sites:
                if site not in self._best and site not in found:
                    found[site] = [with_edit(site[0], edit) for edit in self._swaps(*site)]
                    yield from found[site]

        yield from self.measure(unmeasured())
        self._best |= {site: max(swapped, key=self, default=site[0]) for site, swapped in found.items()}
        return self._best


def affordable_words(subject: Subject, positions: Sequence[int], options: Options) -> Steps[list[int]]:
    """The positions that have options; of a very long text, only the most important."""

    def cost(position: int) -> int:
        return len(options(position))

    allowance = step_allowance(subject, _SWEEPS)
    order = yield from ranked_if_costly(subject, positions, options, cost, allowance)
    return sorted(shortlist(order, cost, allowance))


def by_position(subject: Subject, member: Edits) -> dict[int, Edit]:
    return {subject.position(edit): edit for edit in member}


def within_cap(subject: Subject, edits: Sequence[Edit], random: Random) -> Edits:
    """Two parents within the cap can have a child beyond it, which loses edits at random."""
    return tuple(sorted(edits if len(edits) <= subject.most_edits else random.sample(edits, subject.most_edits)))
