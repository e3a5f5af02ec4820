"""One example's audit: the attacks in turn, with the budget, the cache, the counters and the verifier."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from textward.attacks.goal import Goal
from textward.attacks.limits import Limits
from textward.attacks.recipes import Recipe
from textward.attacks.requests import Edits, Propose, Score, Scored, Search
from textward.attacks.subject import Subject
from textward.auditing.records import Outcome, Record, Stop, WordEdit
from textward.auditing.scheduler import ROUND_CHARACTERS, Job, Result
from textward.data.dataset import Example
from textward.models.classifier import Classifier
from textward.models.scores import Scores
from textward.text.edits import Fields, apply_edits

Jobs = Generator[Job, Any, Result]

MOST_CHARACTERS = 300_000_000
"""All that is sent for one example, so that no text can stall a run: 300 queries on a megabyte."""

_FEWEST_QUERIES = 10
SAME_PROBABILITY = 1e-3
_UNANSWERED = (-np.inf, False)


@dataclass(frozen=True)
class Plan:
    """What all the trials of a run share."""

    classifier: Classifier
    recipes: Sequence[Recipe]
    limits: Limits
    max_queries: int | None
    seed: int
    single_draw: bool = False
    """Whether a random model's first answer stands, as in the papers."""
    tolerance: float = 0.0
    """Of the screening engine."""


class _Answer(NamedTuple):
    value: float
    promising: bool
    scores: Scores | None = None
    """Kept for the promising only."""


class Trial:
    def __init__(self, plan: Plan, example: Example) -> None:
        """`example.label` is one of the classifier's classes."""
        self._plan = plan
        self._example = example
        self._goal = Goal(plan.classifier.rule, plan.classifier.classes.index(str(example.label)), plan.limits.stock)
        self._characters = max(1, sum(map(len, example.fields)))
        affordable = max(_FEWEST_QUERIES, MOST_CHARACTERS // self._characters)
        self._budget = min(affordable, plan.max_queries or affordable)
        self._cache: dict[Edits, _Answer] = {}
        self._queries = self._forward_passes = 0
        self._allowance = self._budget  # where the current attack must stop
        self._cut = False
        self._error: str | None = None
        self._notes: set[str] = set()
        self._found: dict[str, Any] = {"prediction": None}

    def run(self) -> Jobs[Record]:
        classifier, fields = self._plan.classifier, self._example.fields
        clean = yield from self._decide(fields)
        if clean.errors:
            return self._record("error", "error")
        probabilities = clean.probabilities()[0].tolist()
        self._found = {
            "prediction": self._decision(clean),
            "scores": dict(zip(classifier.classes, probabilities, strict=True)),
        }
        if self._goal.reached(clean)[0]:
            return self._record("misclassified", "misclassified")
        score = float(self._goal.values(clean)[0])
        self._cache[()] = _Answer(score, False)
        subject = Subject(
            fields,
            self._plan.limits,
            visible=classifier.visible(fields),
            score=score,
            budget=self._budget,
            seed=self._plan.seed,
        )
        self._take_notes(subject, clean)
        stops: list[Stop] = []
        for turn, recipe in enumerate(self._plan.recipes):
            # An equal share of what is left, or one greedy attack would starve the rest.
            subject.budget = (self._budget - self._queries) // (len(self._plan.recipes) - turn)
            self._allowance, self._cut = self._queries + subject.budget, False
            stop = yield from self._drive(recipe.start(subject, has_scores=clean.kind != "labels"), subject)
            stops.append("budget" if self._cut and stop != "fooled" else stop)
            if stops[-1] == "fooled":
                self._found["attack"] = recipe.name
                return self._record("fooled", "fooled")
        flat = len(self._cache) > 1 and all(answer.value == score for answer in self._cache.values())
        if flat and clean.kind != "labels":
            self._notes.add("saturated_scores")
        if self._error:
            return self._record("error", "error")
        searched: list[Stop] = [stop for stop in stops if stop != "no_candidates"] or ["no_candidates"]
        return self._record("survived", "budget" if "budget" in stops else searched[-1])

    def _drive(self, search: Search, subject: Subject) -> Jobs[Stop]:
        answer: Any = None
        refused = False
        while True:
            try:
                request = search.send(answer)
            except StopIteration as ended:
                stop: Stop = ended.value
                return stop
            if isinstance(request, Propose):
                if (yield from self._verify(subject, request.edits)):
                    return "fooled"
                answer = None
            elif refused:  # one refusal is passed on, so that a search can still propose what it holds
                return "budget"
            elif isinstance(request, Score):
                refused = self._cut
                answer = yield from self._score(request.candidates)
            else:
                answer = yield Job("similarity", request.pairs)

    def _score(self, candidates: Sequence[Edits]) -> Jobs[Scored]:
        allowed = [tuple(sorted(edits)) for edits in candidates[: max(0, self._allowance - self._queries - 1)]]
        self._cut |= len(allowed) < len(candidates)  # the last query is kept for the verifier
        self._queries += len(allowed)
        new = [edits for edits in dict.fromkeys(allowed) if edits not in self._cache]
        step = max(1, ROUND_CHARACTERS // self._characters)
        for batch in (new[start : start + step] for start in range(0, len(new), step)):
            scores = yield from self._ask(Job("screen", [apply_edits(self._example.fields, edits) for edits in batch]))
            values = self._goal.values(scores).tolist()
            promising = self._goal.reached(scores, by=-self._plan.tolerance).tolist()
            for row, edits in enumerate(batch):
                kept = scores[row : row + 1] if promising[row] else None
                failed = row in scores.errors
                self._cache[edits] = _Answer(*_UNANSWERED) if failed else _Answer(values[row], promising[row], kept)
        answers = [self._cache[edits][:2] for edits in allowed] + [_UNANSWERED] * (len(candidates) - len(allowed))
        return Scored(np.array([value for value, _ in answers]), np.array([near for _, near in answers], dtype=bool))

    def _verify(self, subject: Subject, proposed: Edits) -> Jobs[bool]:
        """Trusts nothing of the search: rebuilds the text, checks the limits, and asks by the ordinary path."""
        edits = tuple(sorted(proposed))
        if not subject.permits(edits):
            return False
        if self._queries == self._allowance:
            self._cut = True
            return False
        fields = apply_edits(self._example.fields, edits)
        screened = self._cache[edits].scores if edits in self._cache else None
        scores = screened if screened and self._plan.single_draw else (yield from self._decide(fields))
        if scores.errors:
            return False
        if screened and not self._plan.tolerance and _differ(screened, scores):
            self._notes.add("random_model")
        if not self._goal.reached(scores, by=self._plan.classifier.rounding)[0]:
            return False
        self._found |= {
            "adversarial_text": fields[0],
            "adversarial_text_pair": fields[1] if len(fields) > 1 else None,
            "adversarial_prediction": self._decision(scores),
            "edits": [
                WordEdit(field="text_pair" if field else "text", start=start, end=end, new=new)
                for field, start, end, new in edits
            ],
        }
        return True

    def _decide(self, fields: Fields) -> Jobs[Scores]:
        self._queries += 1
        return (yield from self._ask(Job("decide", [fields])))

    def _ask(self, job: Job) -> Jobs[Scores]:
        self._forward_passes += len(job.inputs)
        scores: Scores = yield job
        self._error = self._error or next(iter(scores.errors.values()), None)
        return scores

    def _decision(self, scores: Scores) -> str:
        return self._plan.classifier.classes[int(self._goal.rule.decide(scores)[0])]

    def _take_notes(self, subject: Subject, clean: Scores) -> None:
        # A margin has no plateau, unless the model gives nothing but probabilities.
        can_saturate = clean.kind == "probabilities" or (self._goal.stock and clean.kind == "logits")
        sure = clean.probabilities()[0, self._goal.label]
        checks = {
            "truncated_texts": len(subject.seen) < len(subject.words),
            "few_candidates": all(recipe.has_few_candidates(subject) for recipe in self._plan.recipes),
            "saturated_scores": can_saturate and (np.float32(sure) == 1 if self._goal.stock else _has_zero(clean)),
            "labels_only": clean.kind == "labels",
        }
        self._notes |= {code for code, applies in checks.items() if applies}

    def _record(self, outcome: Outcome, stopped: Stop) -> Record:
        return Record(
            **self._example._asdict(),
            **self._found,
            outcome=outcome,
            stopped=stopped,
            queries=self._queries,
            forward_passes=self._forward_passes,
            error=self._error if outcome == "error" else None,
            notes=sorted(self._notes),
        )


def _differ(first: Scores, second: Scores) -> bool:
    return bool(abs(first.probabilities() - second.probabilities()).max() > SAME_PROBABILITY)


def _has_zero(scores: Scores) -> bool:
    """Whether no class but one has any probability left."""
    return int(np.count_nonzero(scores.values)) == 1
