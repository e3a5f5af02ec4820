"""Answering a search's requests for scores: from memory if possible, and averaged if the model is random."""

import heapq
import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from textward.attacks.constraints import LEAST_COSINE, windows
from textward.attacks.requests import Edits, Score, Scored
from textward.attacks.subject import Subject
from textward.auditing.noise import ROUGH_DRAWS, raced
from textward.auditing.oracle import Jobs, Oracle
from textward.auditing.scheduler import Job
from textward.models.scores import Floats, Scores
from textward.models.variants import SHORTLIST
from textward.text.edits import Edit


class _Answer(NamedTuple):
    value: float
    promising: bool
    fooling: bool


_Answers = dict[Edits, _Answer]
_UNANSWERED = _Answer(-np.inf, False, False)
_FEWEST_TO_CALL_FLAT = 8
_NEAREST_SHARE = 1 / 8


class Scorer:
    def __init__(self, oracle: Oracle, subject: Subject, tolerance: float) -> None:
        self._oracle = oracle
        self._subject = subject
        self._tolerance = tolerance
        self.glances = False
        """Whether a guard's costly stages are run only on the candidates that come near to success."""
        self.sketches = False
        """Whether a search that wants only the best candidates may get estimates for the others."""
        self._estimates: dict[Edits, float] = {}
        self._paid: set[Edits] = set()  # by a search on estimates, and so free when it is repeated on scores
        self._answers: _Answers = {(): _Answer(subject.score, False, False)}
        self._similar: dict[Edit, bool] = {}
        self.screened: dict[Edits, Scores] = {}
        """The model's answers for the promising."""

    @property
    def flat(self) -> bool:
        """Whether no edit has moved the score."""
        return len(self._answers) > _FEWEST_TO_CALL_FLAT and all(
            answer.value == self._subject.score for answer in self._answers.values()
        )

    def stop_sketching(self) -> bool:
        """Whether the search so far had estimates, and so is worth repeating."""
        sketched, self.sketches = self.sketches and bool(self._estimates), False
        return sketched

    def forget_estimates(self) -> None:
        self._estimates, self._paid = {}, set()

    def score(self, request: Score, *, by_words: bool) -> Jobs[Scored]:
        oracle, candidates = self._oracle, [tuple(sorted(edits)) for edits in request.candidates]
        rows: Sequence[int] = range(len(candidates))
        if by_words and not request.probe:
            dissimilar = yield from self.dissimilar(candidates)
            if dissimilar:
                rows = [row for row in rows if dissimilar.isdisjoint(candidates[row])]
                self._subject.tried |= {edits: -np.inf for edits in candidates if not dissimilar.isdisjoint(edits)}
        draws = min(self._subject.draws, ROUGH_DRAWS) if request.rough else self._subject.draws
        affordable = max(0, oracle.left - self._subject.kept_queries) // draws
        oracle.cut |= affordable < len(rows)
        asked = {row: candidates[row] for row in rows[:affordable]}
        new = [edits for edits in dict.fromkeys(asked.values()) if edits not in self._answers]
        queries, passes = oracle.queries + len(asked), oracle.forward_passes + len(set(new).difference(self._estimates))
        oracle.queries += len(asked) - len(new)
        if request.best_only and self.sketches and (yield from self._sketched(new)):
            fresh, dropped = yield from self._best_of(new, request.probe)
        else:
            fresh, dropped = (yield from self._ask(new, draws, request.probe)) if new else {}, {}
        if self._estimates:  # a text that is sketched and then scored is one query
            repeated = 0 if self.sketches else sum(edits in self._paid for edits in asked.values())
            oracle.queries, oracle.forward_passes = queries - repeated, passes
        if self.sketches:
            self._paid.update(asked.values())
        answers = [_UNANSWERED] * len(candidates)
        for row, edits in asked.items():
            answers[row] = fresh.get(edits) or dropped.get(edits) or self._answers[edits]
        if request.remember:
            self._answers |= fresh
        if request.remember and not request.probe:
            self._subject.tried.update(
                (edits, answers[row].value) for row, edits in asked.items() if edits not in dropped
            )
        table = np.fromiter(chain.from_iterable(answers), np.float64).reshape(-1, 3)
        return Scored(table[:, 0], table[:, 1] > 0, table[:, 2] > 0)

    def dissimilar(self, candidates: Sequence[Edits]) -> Jobs[set[Edit]]:
        """The edits that the limits' sentence encoder, if they have one, turns down. That costs no query."""
        if not self._subject.limits.checks_similarity:
            return set()
        edits = list(dict.fromkeys(edit for candidate in candidates for edit in candidate))
        unjudged = (edit for edit in edits if edit not in self._similar)
        pairs = {edit: pair for edit in unjudged if (pair := windows(self._subject, (), edit))}
        if pairs:
            cosines = yield Job("similarity", list(pairs.values()), self._oracle.characters)
            self._similar.update(zip(pairs, cosines >= LEAST_COSINE, strict=True))
        return {edit for edit in edits if not self._similar.setdefault(edit, True)}

    def _sketched(self, candidates: Sequence[Edits]) -> Jobs[bool]:
        """Whether they all have estimates now."""
        if len(candidates) <= SHORTLIST:
            return False
        if all(edits in self._estimates for edits in candidates):
            return True
        if estimates := (yield from self._oracle.sketch(candidates)):
            self._estimates.update(zip(candidates, self._oracle.goal.values(estimates).tolist(), strict=True))
        return estimates is not None

    def _best_of(self, candidates: Sequence[Edits], probe: bool) -> Jobs[tuple[_Answers, _Answers]]:
        """The screen's answers for the best estimates, and the other estimates. Probes only rank, so need no more."""
        best = [] if probe else heapq.nlargest(SHORTLIST, candidates, key=self._estimates.__getitem__)
        answers = (yield from self._ask(best, 1, probe)) if best else {}
        ceiling = math.nextafter(max((answer.value for answer in answers.values()), default=math.inf), -math.inf)
        others = (edits for edits in candidates if edits not in answers)
        return answers, {edits: _Answer(min(self._estimates[edits], ceiling), False, False) for edits in others}

    def _ask(self, candidates: Sequence[Edits], draws: int, probe: bool) -> Jobs[_Answers]:
        oracle = self._oracle
        if oracle.noise:
            return self._read(candidates, (yield from raced(oracle, candidates, draws)), probe)
        if not self.glances:
            return self._read(candidates, (yield from oracle.ask("screen", candidates)), probe)
        glanced = yield from oracle.ask("glance", candidates)
        margins = oracle.goal.margins(glanced)
        margins[list(glanced.errors)] = -np.inf
        answers = {
            edits: _Answer(margin, False, False) for edits, margin in zip(candidates, margins.tolist(), strict=True)
        }
        if chosen := [candidates[row] for row in self._worth_inspecting(margins, probe)]:
            answers |= self._read(chosen, (yield from oracle.ask("screen", chosen, glanced=True)), probe)
        return answers

    def _worth_inspecting(self, margins: Floats, probe: bool) -> list[int]:
        """Those that flip the model behind the guard, and the nearest to it, which a false alarm may push over."""
        chosen = margins > -self._tolerance
        if not (probe or self._oracle.goal.unflagged):
            others = np.flatnonzero(~chosen)
            chosen[others[np.argsort(-margins[others], kind="stable")[: math.ceil(len(others) * _NEAREST_SHARE)]]] = (
                True
            )
        return np.flatnonzero(chosen & np.isfinite(margins)).tolist()

    def _read(self, candidates: Sequence[Edits], scores: Scores, probe: bool) -> _Answers:
        goal = self._oracle.goal
        fooling = goal.reached(scores)
        promising = goal.reached(scores, by=-self._tolerance) if self._tolerance else fooling
        answers = list(map(_Answer, goal.values(scores).tolist(), promising.tolist(), fooling.tolist(), strict=True))
        for row in scores.errors:
            answers[row] = _UNANSWERED
        if not probe:
            self.screened |= {candidates[row]: scores[row : row + 1] for row in np.flatnonzero(promising).tolist()}
        return dict(zip(candidates, answers, strict=True))
