"""Running one search on one example: answering its requests until it ends, succeeds or runs out of queries."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from textward.attacks.edit_space import COMPLETE
from textward.attacks.recipe import Recipe
from textward.attacks.requests import Gradient, Propose, Score, Search
from textward.attacks.subject import Subject
from textward.auditing.oracle import Jobs, Oracle
from textward.auditing.plan import Plan
from textward.auditing.scheduler import Job
from textward.auditing.scoring import Scorer
from textward.auditing.verifier import Success, Verifier
from textward.text.word_lists import LONGEST_WORD


class Driver:
    def __init__(self, plan: Plan, oracle: Oracle, subject: Subject) -> None:
        self._plan = plan
        self._oracle = oracle
        self._subject = subject
        self._forget()
        self.spent: dict[str, int] = {}
        """Queries, by "attack" or "attack/stage"."""

    def aim(self, *, unflagged: bool) -> None:
        """Whether a success must get past the detector too. Values under one goal say nothing under the other."""
        if self._oracle.goal.unflagged != unflagged:
            self._oracle.goal = replace(self._oracle.goal, unflagged=unflagged)
            self._subject.tried = {(): self._subject.score}
            earlier = self.verifier
            self._forget()
            # These are facts about the model, whatever the goal.
            self.verifier.saw_noise, self.verifier.saw_tie = earlier.saw_noise, earlier.saw_tie

    def _forget(self) -> None:
        self.scorer = Scorer(self._oracle, self._subject, self._plan.tolerance)
        self.verifier = Verifier(self._plan, self._oracle, self._subject, self.scorer)

    def drive(
        self, recipe: Recipe, start: Callable[[], Search], account: str, allowance: int, *, by_labels: bool = False
    ) -> Jobs[Any]:
        """A success, or why the search ended. One that goes `by_labels` always gets the whole system's answer."""
        self.scorer.glances = self._plan.glances and not by_labels
        self.scorer.sketches = self._may_sketch(recipe, allowance)
        oracle, subject, before = self._oracle, self._subject, self._oracle.queries
        oracle.allowance, oracle.cut = allowance, False
        subject.budget = oracle.left // subject.draws
        outcome = yield from self._answer_requests(recipe, start())
        if self.scorer.stop_sketching() and not isinstance(outcome, Success):  # no survivor rests on estimates
            oracle.allowance, oracle.cut = allowance + oracle.queries - before, False
            outcome = yield from self._answer_requests(recipe, start())
        self.scorer.forget_estimates()
        self.spent[account] = self.spent.get(account, 0) + oracle.queries - before
        if isinstance(outcome, Success):
            return outcome
        return "budget" if oracle.cut else "proven" if outcome == "tried_all" and self._is_exact(recipe) else outcome

    def _may_sketch(self, recipe: Recipe, allowance: int) -> bool:
        """Only with the queries to search twice, and not in a cascade, whose stages build on every score."""
        plan, oracle = self._plan, self._oracle
        limited = plan.max_queries or plan.limits.most_queries(self._subject.length)
        return not (limited or recipe.is_cascade or oracle.noise) and 2 * allowance <= plan.budget(oracle.characters)

    def _answer_requests(self, recipe: Recipe, search: Search) -> Jobs[Success | str]:
        oracle = self._oracle
        answer: Any = None
        while True:
            try:
                request = search.send(answer)
            except StopIteration as ended:
                return str(ended.value)
            answer = None
            if isinstance(request, Propose):
                if success := (yield from self.verifier.verify(recipe, request.edits)):
                    return success
            elif oracle.cut:  # the answer that was cut short has been passed on, and its best proposed
                return "budget"
            elif isinstance(request, Score):
                answer = yield from self.scorer.score(request, by_words=not recipe.sentence_rule)
            elif isinstance(request, Gradient):
                if oracle.left <= self._subject.kept_queries + 1:  # no query would be left to try an edit
                    oracle.cut = True
                    return "budget"
                answer = yield from oracle.slopes(self._subject, request)
            else:
                answer = (yield Job(request.aid, request.inputs, oracle.characters)) if request.inputs else []

    def _is_exact(self, recipe: Recipe) -> bool:
        """Whether the space was the complete one, and every answer the model's own, on a text that it read whole."""
        plan, subject, verifier = self._plan, self._subject, self.verifier
        if recipe.reserve != COMPLETE or plan.limits.published or plan.glances:
            return False
        if any(len(subject.words[position].text) > LONGEST_WORD for position in subject.editable):
            return False
        random = self._oracle.noise or verifier.saw_noise
        return not (plan.tolerance or random or verifier.saw_tie or subject.truncated)
