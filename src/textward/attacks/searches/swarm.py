"""The particle swarm search of Zang et al. 2020."""

import math
from collections.abc import Sequence

import numpy as np

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Search, Steps
from textward.attacks.searches.population import GENERATIONS, SIZE, Fitness, affordable_words, by_position, within_cap
from textward.attacks.searches.thrift import shortlist
from textward.attacks.subject import Subject
from textward.models.scores import Floats

_FASTEST = 3.0
_HIGH, _LOW = 0.8, 0.2
_MUTATION_DECLINE = 2  # times the share of the words that have changed
_ROUNDS_AHEAD = 8  # most texts fall early, so a round may spend this fraction of what is left
_LEAST_WEIGHT = 0.05


def particle_swarm(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    words = yield from affordable_words(subject, positions, options)
    return (yield from _Swarm(subject, words, options).run())


class _Swarm:
    def __init__(self, subject: Subject, positions: Sequence[int], options: Options) -> None:
        self._subject = subject
        self._columns = {position: column for column, position in enumerate(positions)}
        self._options = options
        self._random = subject.random("swarm")
        self._fitness = Fitness(subject, lambda _, position: options(position))
        self._promise: dict[int, float] = {}

    def run(self) -> Search:
        fitness, random, positions = self._fitness, self._random, list(self._columns)
        best = yield from fitness.best_swaps(((), position) for position in positions)
        singles = [best[(), position] for position in positions]
        gains = self._gains((), singles)
        self._promise = {position: gain + _LEAST_WEIGHT for position, gain in zip(positions, gains, strict=True)}
        particles = random.choices(singles, gains, k=SIZE)
        own_bests = list(particles)
        velocities = [np.full(len(positions), random.uniform(-_FASTEST, _FASTEST)) for _ in particles]
        for turn in range(GENERATIONS):
            falling, leader = _HIGH - (_HIGH - _LOW) * turn / GENERATIONS, max(own_bests, key=fitness)
            states = zip(particles, velocities, own_bests, strict=True)
            moved = [self._moved(particle, velocity, own, leader, falling) for particle, velocity, own in states]
            yield from fitness.measure(moved)
            particles = yield from self._mutated(moved, GENERATIONS - turn)
            own_bests = [max(held, key=fitness) for held in zip(own_bests, moved, particles, strict=True)]
        return "exhausted"

    def _moved(self, particle: Edits, velocity: Floats, own: Edits, leader: Edits, falling: float) -> Edits:
        """Updates `velocity` too. `falling` is both the inertia and the chance of heeding the particle's own best."""
        subject, random = self._subject, self._random
        words = by_position(subject, particle)
        velocity *= falling
        velocity -= (1 - falling) * 2 * _FASTEST  # as if it agreed with both guides everywhere
        guides = []
        for guide, chance in ((own, falling), (leader, _HIGH + _LOW - falling)):
            theirs = by_position(subject, guide)
            for position in words | theirs:
                if words.get(position) != theirs.get(position):
                    velocity[self._columns[position]] += (1 - falling) * 2 * _FASTEST
            guides += [theirs] if random.random() < chance else []
        for theirs in guides:
            sources = {
                position: theirs if random.random() < _sigmoid(velocity[self._columns[position]]) else words
                for position in words | theirs
            }
            words = {position: source[position] for position, source in sources.items() if position in source}
        return within_cap(subject, list(words.values()), random)

    def _mutated(self, particles: Sequence[Edits], rounds_left: int) -> Steps[list[Edits]]:
        """Those with few edits take one word's best swap, the likelier the more it gains."""
        subject, random = self._subject, self._random
        mutating = [random.random() > _MUTATION_DECLINE * len(edits) / len(subject.words) for edits in particles]
        distinct = dict.fromkeys(edits for edits, mutates in zip(particles, mutating, strict=True) if mutates)
        allowance = (subject.budget - self._fitness.spent) // min(rounds_left, _ROUNDS_AHEAD) // max(1, len(distinct))
        words = {edits: self._words_to_weigh(edits, allowance) for edits in distinct}
        best = yield from self._fitness.best_swaps((edits, p) for edits, weighed in words.items() for p in weighed)
        swapped = {edits: [best[edits, position] for position in weighed] for edits, weighed in words.items()}
        gains = {edits: self._gains(edits, others) for edits, others in swapped.items()}
        return [
            random.choices(swapped[edits], gains[edits])[0] if mutates else edits
            for edits, mutates in zip(particles, mutating, strict=True)
        ]

    def _words_to_weigh(self, particle: Edits, allowance: int) -> list[int]:
        """All that may change; or, to stay within the budget, a sample that favours those that mattered at first."""
        subject = self._subject
        words = list(by_position(subject, particle) if len(particle) == subject.most_edits else self._columns)
        if subject.limits.published:
            return words
        words.sort(key=lambda position: self._random.expovariate(self._promise[position]))
        return shortlist(words, lambda position: len(self._options(position)), allowance)

    def _gains(self, particle: Edits, others: Sequence[Edits]) -> list[float]:
        """As shares of the largest, and all alike if none gains."""
        before = self._fitness(particle)
        gains = [gain if 0 < (gain := self._fitness(other) - before) < math.inf else 0.0 for other in others]
        largest = max(gains)
        return [gain / largest if largest else 1.0 for gain in gains]


def _sigmoid(value: float) -> float:
    return 1 / (1 + math.exp(-value))
