"""One example's line to the model: the budget, the counters, and fresh draws from a random model."""

from collections.abc import Generator, Sequence
from typing import Any

from textward.attacks.goal import Goal
from textward.attacks.requests import Edits, Gradient
from textward.attacks.subject import Subject
from textward.auditing.scheduler import ROUND_CHARACTERS, Job, Service
from textward.models.scores import Scores
from textward.models.slopes import Slopes, Swaps
from textward.models.variants import Variants
from textward.text.edits import Fields, apply_edits, moved_spans

type Jobs[Result] = Generator[Job, Any, Result]


class Oracle:
    def __init__(self, fields: Fields, goal: Goal, allowance: int) -> None:
        self.fields = fields
        self.goal = goal
        self.characters = max(1, sum(map(len, fields)))
        self.queries = self.forward_passes = 0
        self.allowance = allowance
        """The count of queries at which the current search must stop."""
        self.cut = False
        """Whether the allowance has refused the current search something."""
        self.error: str | None = None
        self.failures = 0
        self.noise = 0.0
        """The standard deviation of the margin, once the model has shown itself to be random."""

    @property
    def left(self) -> int:
        return max(0, self.allowance - self.queries)

    def ask(self, service: Service, candidates: Sequence[Edits], *, glanced: bool = False) -> Jobs[Scores]:
        """Sends each text, a repeat too. The caller sees to it that they are within the allowance.

        Texts that were `glanced` at have been counted: this is the rest of the same answer.
        """
        self.queries += 0 if glanced else len(candidates)
        self.forward_passes += 0 if glanced else len(candidates)
        step, parts = max(1, ROUND_CHARACTERS // self.characters), []
        for start in range(0, len(candidates), step):
            texts = [apply_edits(self.fields, edits) for edits in candidates[start : start + step]]
            parts.append((yield Job(service, texts, self.characters)))
        scores = Scores.joined(parts)
        self.error = self.error or next(iter(scores.errors.values()), None)
        self.failures += len(scores.errors)
        return scores

    def sketch(self, candidates: Sequence[Edits]) -> Jobs[Scores | None]:
        """Estimates for candidates that differ in one edit, if the model has them. The caller counts."""
        jobs = -(-len(candidates) * self.characters // ROUND_CHARACTERS)
        step, parts = -(-len(candidates) // jobs), []
        for start in range(0, len(candidates), step):
            variants = Variants(self.fields, candidates[start : start + step])
            [estimates] = yield Job("sketch", [variants], step * self.characters)
            if estimates is None or estimates.errors:
                return None
            parts.append(estimates)
        return Scores.joined(parts)

    def slopes(self, subject: Subject, request: Gradient) -> Jobs[Slopes]:
        self.queries += 1
        self.forward_passes += 1
        spans = moved_spans([subject.words[position][:3] for position in request.replacements], request.edits)
        label = self.goal.label if self.goal.target is None else self.goal.target
        text, replacements = apply_edits(self.fields, request.edits), list(request.replacements.values())
        swaps = Swaps(text, label, self.goal.target is not None, spans, replacements)
        answers: Sequence[Slopes] = yield Job("gradient", [swaps], self.characters)
        return answers[0]
