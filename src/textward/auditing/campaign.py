"""The attacks on one correctly classified example, stage by stage, each within its share of the queries."""

from functools import partial
from typing import NamedTuple

from textward.attacks.recipe import Recipe
from textward.attacks.recipes import RECIPES
from textward.attacks.recipes.own import HELD_OUT
from textward.attacks.requests import Edits
from textward.attacks.searches.shrinking import shrink
from textward.attacks.subject import Subject
from textward.auditing.driver import Driver
from textward.auditing.oracle import Jobs, Oracle
from textward.auditing.plan import Plan
from textward.auditing.records import Stop
from textward.auditing.verifier import Success
from textward.errors import InputError
from textward.text.display import quoted

# Of a cascade's queries:
_HELD_OUT_SHARE = 1 / 16
_SHRINKING_SHARE = 1 / 32  # for finding better edits; dropping those that aren't needed comes on top
_KEPT_FOR_SHRINKING = 1 / 16
_FEWEST_FOR_A_STAGE = 16  # candidates; a smaller share would be spent on nothing, so the stage takes what there is


class Ending(NamedTuple):
    stop: Stop
    success: Success | None = None
    stage: str | None = None


class Campaign:
    def __init__(self, plan: Plan, oracle: Oracle, subject: Subject, budget: int, *, has_scores: bool) -> None:
        self._plan = plan
        self._oracle = oracle
        self._subject = subject
        self._budget = budget
        self._lacking = plan.lacking(has_scores)
        self._driver = Driver(plan, oracle, subject)
        self._stops: list[Stop] = []
        self._apart_cut = False
        self.success: Success | None = None
        self.attack: str | None = None
        self.stage: str | None = None
        self._driver.aim(unflagged=False)
        self.spent = self._driver.spent
        self.apart: dict[str, Edits] = {}
        """What each attack with figures of its own found: nothing if it failed, and no entry if the model did."""

    @property
    def stopped(self) -> Stop:
        """Why a survivor was left."""
        searched: list[Stop] = [stop for stop in self._stops if stop != "no_candidates"] or ["no_candidates"]
        telling: tuple[Stop, ...] = ("budget", "proven", "effort")
        return next((stop for stop in telling if stop in searched), searched[-1])

    @property
    def notes(self) -> set[str]:
        by_scores = "scores" not in self._lacking and not self._plan.recipes[0].sentence_rule
        checks = {
            "saturated_scores": by_scores and self._driver.scorer.flat and not self.success,
            "random_model": self._driver.verifier.saw_noise,
            "budget_spent": self._apart_cut,
        }
        return {code for code, applies in checks.items() if applies}

    def run(self) -> Jobs[None]:
        plan = self._plan
        for recipe in plan.recipes:
            self._refuse_without_scores(recipe)
        for turn, recipe in enumerate(plan.recipes):
            if not self.success:
                yield from self._attack(recipe, len(plan.recipes) - turn + len(plan.apart))
        for turn, recipe in enumerate(plan.apart):
            queries, _ = self._share(recipe, len(plan.apart) - turn)
            ending = yield from self._apart(recipe, recipe.name, queries)
            self._apart_cut |= ending.stop == "budget"

    def _attack(self, recipe: Recipe, sharers: int) -> Jobs[None]:
        subject = self._subject
        queries, by_effort = self._share(recipe, sharers)
        end, alone = self._oracle.queries + queries, None
        held_out = int(queries * _HELD_OUT_SHARE)
        # First, so that what it leaves is used. With next to no queries, its figure would mean nothing.
        if recipe is RECIPES["auto"] and subject.limits.lexicon.has_held_out and (by_effort or self._enough(held_out)):
            ending = yield from self._apart(HELD_OUT, "auto/held-out", held_out)
            self._apart_cut |= ending.stop == "budget" and not by_effort
            alone = ending.success
        kept = (
            int(queries * _KEPT_FOR_SHRINKING)
            if recipe.shrinks and subject.limits.most_edits(subject.length) > 1
            else 0
        )
        stop, found, stage = yield from self._search(recipe, recipe.name, end - kept)
        if alone and (not found or len(alone.edits) < len(found.edits)):
            found, stage = alone, stage if found else HELD_OUT.name
        if found and found.scores.flagged[0] and not subject.limits.published:
            found = (yield from self._unflagged(recipe, end - kept)) or found
        if found and recipe.shrinks:
            self._driver.aim(unflagged=found.scores.suspicion is not None and not found.scores.flagged[0])
            found = yield from self._shrunk(recipe, found, end, int(queries * _SHRINKING_SHARE))
        self._driver.aim(unflagged=False)
        if found:
            self.success, self.attack, self.stage = found, recipe.name, stage if recipe.is_cascade else None
        self._stops.append("effort" if stop == "budget" and by_effort and recipe.is_cascade else stop)

    def _unflagged(self, recipe: Recipe, end: int) -> Jobs[Success | None]:
        """Some users block whatever is flagged, so a flagged success is not the end."""
        self._driver.aim(unflagged=True)
        return (yield from self._search(recipe, f"{recipe.name}/unflagged", end)).success

    def _share(self, recipe: Recipe, sharers: int) -> tuple[int, bool]:
        """An attack's queries, and whether --effort sets them. Equal shares keep one attack from starving the rest."""
        share = (self._budget - self._oracle.queries) // sharers
        work = self._plan.work(recipe, self._subject) * self._subject.draws
        return min(share, work), work <= share

    def _enough(self, queries: int) -> bool:
        return queries >= _FEWEST_FOR_A_STAGE * self._subject.draws

    def _apart(self, recipe: Recipe, account: str, queries: int) -> Jobs[Ending]:
        subject = self._subject
        tried, subject.tried = subject.tried, {(): subject.score}  # or it would build on other sources' edits
        failures = self._oracle.failures
        self.spent[account] = 0
        ending = yield from self._search(recipe, account, self._oracle.queries + queries)
        subject.tried = tried if ending.success or recipe.sentence_rule else tried | subject.tried
        if ending.success or self._oracle.failures == failures:
            self.apart[recipe.name] = ending.success.edits if ending.success else ()
        return ending

    def _search(self, recipe: Recipe, name: str, end: int) -> Jobs[Ending]:
        """Runs the stages until one succeeds. The stop is "budget" if any of them was cut short."""
        oracle, subject = self._oracle, self._subject
        positions, options = recipe.prepare(subject)
        if recipe.sources and not any(options(p) or options.further(p) for p in positions):
            return Ending("no_candidates")
        stops: list[Stop] = []
        for stage in recipe.stages:
            subject.budget = (end - oracle.queries) // subject.draws
            if self._lacking.isdisjoint(stage.needs) and (share := stage.share(subject)):
                account = f"{name}/{stage.name}" if recipe.is_cascade and name == recipe.name else name
                queries = max(int(share * (end - oracle.queries)), 2 * _FEWEST_FOR_A_STAGE * subject.draws)
                search = partial(stage.search, subject, positions, options)
                allowance, by_labels = min(end, oracle.queries + queries), not (stage.needs or recipe.needs)
                outcome = yield from self._driver.drive(recipe, search, account, allowance, by_labels=by_labels)
                if isinstance(outcome, Success):
                    return Ending("fooled", outcome, stage.name)
                if outcome in ("proven", "tried_all"):
                    return Ending("proven" if outcome == "proven" else "exhausted")
                stops.append(outcome)
        return Ending("budget" if "budget" in stops else stops[-1])

    def _shrunk(self, recipe: Recipe, found: Success, end: int, spare: int) -> Jobs[Success]:
        oracle, subject = self._oracle, self._subject
        positions, options = recipe.prepare(subject)
        stop_trading = oracle.queries + (spare if recipe.is_cascade and "scores" not in self._lacking else 0)
        while len(found.edits) > 1:
            trades = max(0, stop_trading - oracle.queries) // subject.draws
            search = partial(shrink, subject, positions, options, found.edits, trades)
            outcome = yield from self._driver.drive(recipe, search, f"{recipe.name}/shrinking", end)
            if not isinstance(outcome, Success):
                break
            found = outcome
        return found

    def _refuse_without_scores(self, recipe: Recipe) -> None:
        if "scores" in self._lacking and "scores" in recipe.needs:
            able = ", ".join(other.name for other in RECIPES.values() if "scores" not in other.needs)
            raise InputError(
                f"The attack {quoted(recipe.name)} needs scores, but this model gives only labels. "
                f"Have it return probabilities, or use one of {able}."
            )
