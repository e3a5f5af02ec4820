"""The attacks on one correctly classified example, stage by stage, each within its share of the queries."""

from functools import partial
from typing import Any

from textward.attacks.edit_space import COMPLETE
from textward.attacks.recipe import Recipe, Stage
from textward.attacks.recipes import RECIPES
from textward.attacks.recipes.own import HELD_OUT
from textward.attacks.requests import Edits, Gradient, Propose, Score, Search
from textward.attacks.searches.shrinking import shrink
from textward.attacks.subject import Subject
from textward.auditing.oracle import Jobs, Oracle
from textward.auditing.plan import Plan
from textward.auditing.records import Stop
from textward.auditing.scheduler import Job
from textward.auditing.scoring import Scorer
from textward.auditing.verifier import Success, Verifier
from textward.errors import InputError
from textward.text.display import listed, quoted

_SHRINKING_SHARE = 1 / 16  # of a cascade's queries, besides those for dropping edits that aren't needed
_HELD_OUT_SHARE = 1 / 8


class Campaign:
    def __init__(self, plan: Plan, oracle: Oracle, subject: Subject, budget: int, *, has_scores: bool) -> None:
        self._plan = plan
        self._oracle = oracle
        self._subject = subject
        self._budget = budget
        self._lacking = plan.lacking(has_scores)
        self._scorer = Scorer(oracle, subject, plan.tolerance)
        self._verifier = Verifier(plan, oracle, subject, self._scorer)
        self._stops: list[Stop] = []
        self._apart_cut = False
        self.success: Success | None = None
        self.attack: str | None = None
        self.stage: str | None = None
        self.spent: dict[str, int] = {}
        """Queries, by "attack" or "attack/stage"."""
        self.apart: dict[str, Edits] = {}
        """What each attack with figures of its own found; nothing if it failed."""

    @property
    def stopped(self) -> Stop:
        """Why a survivor was left."""
        searched: list[Stop] = [stop for stop in self._stops if stop != "no_candidates"] or ["no_candidates"]
        return "budget" if "budget" in searched else "proven" if "proven" in searched else searched[-1]

    @property
    def notes(self) -> set[str]:
        flat = self._scorer.flat and not self.success and "scores" not in self._lacking
        checks = {"saturated_scores": flat, "random_model": self._verifier.saw_noise, "budget_spent": self._apart_cut}
        return {code for code, applies in checks.items() if applies}

    def run(self) -> Jobs[None]:
        plan = self._plan
        for recipe in (*plan.recipes, *plan.apart):
            self._refuse_without_scores(recipe)
        for turn, recipe in enumerate(plan.recipes):
            if not self.success:
                # An equal share of what is left, or one greedy attack would starve the rest.
                yield from self._attack(recipe, len(plan.recipes) - turn + len(plan.apart))
        for turn, recipe in enumerate(plan.apart):
            end, _ = self._end(recipe, len(plan.apart) - turn)
            yield from self._apart(recipe, recipe.name, end, by_effort=False)

    def _attack(self, recipe: Recipe, sharers: int) -> Jobs[None]:
        oracle, subject = self._oracle, self._subject
        end, by_effort = self._end(recipe, sharers)
        queries = end - oracle.queries
        has_held_out = recipe is RECIPES["auto"] and subject.limits.lexicon.has_held_out
        held_back = int(queries * _HELD_OUT_SHARE) if has_held_out else 0
        found, stage, stop = yield from self._search(recipe, recipe.name, end - held_back)
        if has_held_out:
            alone = yield from self._apart(HELD_OUT, "auto/held-out", min(end, oracle.queries + held_back), by_effort)
            if alone and (not found or len(alone.edits) < len(found.edits)):
                found, stage = alone, stage if found else "held-out"
        if found and recipe.is_cascade:
            found = yield from self._shrunk(recipe, found, end, int(queries * _SHRINKING_SHARE))
        if found:
            self.success, self.attack, self.stage = found, recipe.name, stage if recipe.is_cascade else None
        self._stops.append("effort" if stop == "budget" and by_effort and recipe.is_cascade else stop)

    def _end(self, recipe: Recipe, sharers: int) -> tuple[int, bool]:
        """The count of queries at which an attack must end, and whether --effort sets it."""
        share = (self._budget - self._oracle.queries) // sharers
        work = self._plan.work(recipe, self._subject.coarse) * self._subject.draws
        return self._oracle.queries + min(share, work), work <= share

    def _apart(self, recipe: Recipe, name: str, end: int, by_effort: bool) -> Jobs[Success | None]:
        tried, self._subject.tried = self._subject.tried, {(): self._subject.score}  # or it would build on other sources' edits
        found, _, stop = yield from self._search(recipe, name, end, as_one=True)
        self._apart_cut |= stop == "budget" and not by_effort
        self._subject.tried = tried
        self.apart[recipe.name] = found.edits if found else ()
        return found

    def _search(
        self, recipe: Recipe, name: str, end: int, as_one: bool = False
    ) -> Jobs[tuple[Success | None, str, Stop]]:
        """Runs the stages until one succeeds. The stop is "budget" if any of them was cut short."""
        oracle, subject = self._oracle, self._subject
        positions, options = recipe.prepare(subject)
        stops: list[Stop] = []
        if recipe.sources and not any(map(options, positions)):
            return None, "", "no_candidates"
        for stage in filter(self._can_run, recipe.stages):
            if share := stage.share(subject):
                account = f"{name}/{stage.name}" if recipe.is_cascade and not as_one else name
                allowance = oracle.queries + int(share * (end - oracle.queries))
                outcome = yield from self._drive(
                    recipe, partial(stage.search, subject, positions, options), account, allowance
                )
                if isinstance(outcome, Success):
                    return outcome, stage.name, "fooled"
                stops.append(outcome)
                if outcome in ("proven", "tried_all"):
                    return None, "", "proven" if outcome == "proven" else "exhausted"
        return None, "", "budget" if "budget" in stops else stops[-1]

    def _shrunk(self, recipe: Recipe, found: Success, end: int, spare: int) -> Jobs[Success]:
        oracle, subject = self._oracle, self._subject
        positions, options = recipe.prepare(subject)
        stop_trading = oracle.queries + spare
        while len(found.edits) > 1:
            trades = max(0, stop_trading - oracle.queries) // subject.draws if "scores" not in self._lacking else 0
            search = partial(shrink, subject, positions, options, found.edits, trades)
            outcome = yield from self._drive(recipe, search, f"{recipe.name}/shrinking", end)
            if not isinstance(outcome, Success):
                break
            found = outcome
        return found

    def _drive(self, recipe: Recipe, start: Any, account: str, allowance: int) -> Jobs[Any]:
        oracle, subject, before = self._oracle, self._subject, self._oracle.queries
        oracle.allowance, oracle.cut = allowance, False
        subject.budget = oracle.left // subject.draws
        outcome = yield from self._answer_requests(recipe, start())
        self.spent[account] = self.spent.get(account, 0) + oracle.queries - before
        if isinstance(outcome, Success):
            return outcome
        return "budget" if oracle.cut else "proven" if outcome == "tried_all" and self._is_exact(recipe) else outcome

    def _answer_requests(self, recipe: Recipe, search: Search) -> Jobs[Success | str]:
        oracle, refused = self._oracle, False
        answer: Any = None
        while True:
            try:
                request = search.send(answer)
            except StopIteration as ended:
                return str(ended.value)
            answer = None
            if isinstance(request, Propose):
                if success := (yield from self._verifier.verify(recipe, request.edits)):
                    return success
            elif refused:  # one refusal is passed on, so that a search can still propose what it holds
                return "budget"
            elif isinstance(request, Score):
                refused = oracle.cut
                answer = yield from self._scorer.score(request, by_words=not recipe.sentence_rule)
            elif isinstance(request, Gradient):
                if oracle.left <= self._subject.kept_queries:
                    oracle.cut = True
                    return "budget"
                answer = yield from oracle.slopes(self._subject, request)
            else:
                answer = (yield Job(request.aid, request.inputs, oracle.characters)) if request.inputs else []

    def _is_exact(self, recipe: Recipe) -> bool:
        """Whether the space was the complete one, and every answer the model's own, on a text that it read whole."""
        if recipe.reserve != COMPLETE or self._plan.limits.most_candidates:
            return False
        plan, subject, verifier = self._plan, self._subject, self._verifier
        random = self._oracle.noise or plan.single_draw or verifier.saw_noise
        return not (plan.tolerance or random or verifier.saw_tie or len(subject.seen) < len(subject.words))

    def _can_run(self, stage: Stage) -> bool:
        return self._lacking.isdisjoint(stage.needs)

    def _refuse_without_scores(self, recipe: Recipe) -> None:
        if "scores" in self._lacking and "scores" in recipe.needs:
            able = [other.name for other in RECIPES.values() if "scores" not in other.needs]
            raise InputError(
                f"The attack {quoted(recipe.name)} needs scores, but this model gives only labels. "
                f"Have it return probabilities, or use {listed(able)}."
            )
