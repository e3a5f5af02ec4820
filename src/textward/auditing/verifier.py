"""The only part that can declare a success. It trusts nothing of a search."""

from typing import NamedTuple

from textward.attacks.recipe import Recipe
from textward.attacks.requests import Edits
from textward.attacks.subject import Subject
from textward.auditing.noise import settled, spread
from textward.auditing.oracle import Jobs, Oracle
from textward.auditing.plan import Plan
from textward.auditing.scoring import Scorer
from textward.models.scores import Scores


class Success(NamedTuple):
    edits: Edits
    scores: Scores


class FoundNoise(Exception):
    """The model has turned out to be random, so what was learnt from single draws is void."""


class Verifier:
    def __init__(self, plan: Plan, oracle: Oracle, subject: Subject, scorer: Scorer) -> None:
        self._plan = plan
        self._oracle = oracle
        self._subject = subject
        self._scorer = scorer
        self._refused: set[Edits] = set()
        self.saw_tie = False
        """Whether some edits flipped the decision by no more than rounding could."""
        self.saw_noise = False

    def verify(self, recipe: Recipe, proposed: Edits) -> Jobs[Success | None]:
        """Checks the limits against the original, rebuilds the text, and asks by the model's ordinary path."""
        oracle, edits = self._oracle, tuple(sorted(proposed))
        if edits in self._refused or not recipe.permits(self._subject, edits):
            return None
        if not recipe.sentence_rule and (yield from self._scorer.dissimilar([edits])):
            return None
        if not oracle.left:
            oracle.cut = True
            return None
        scores = yield from self._answer(edits)
        if scores and not scores.errors and oracle.goal.reached(scores)[0]:
            if oracle.goal.reached(scores, by=self._plan.classifier.rounding)[0]:
                return Success(edits, scores[0:1])
            self.saw_tie = True
        self._refused.add(edits)
        return None

    def _answer(self, edits: Edits) -> Jobs[Scores | None]:
        oracle, plan, screened = self._oracle, self._plan, self._scorer.screened.get(edits)
        if screened and plan.single_draw:
            return screened
        if oracle.noise:
            verdict = yield from settled(oracle, oracle.goal, edits)
            oracle.cut |= not verdict.certain and not oracle.left
            return verdict.scores if verdict.certain else None
        scores = yield from oracle.ask("decide", [edits] * min(self._subject.kept_queries, oracle.left))
        draws = Scores.joined([scores, screened]) if screened and not plan.tolerance else scores
        if not plan.classifier.steady and (noise := spread(oracle.goal, draws)):
            self.saw_noise = True
            if not plan.limits.published:
                oracle.noise = noise
                raise FoundNoise
        return scores
