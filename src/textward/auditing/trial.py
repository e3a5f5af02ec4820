"""One example's audit: the clean answer, the attacks in turn, and the record."""

from dataclasses import replace
from typing import Any

import numpy as np

from textward.attacks.goal import Goal
from textward.attacks.subject import Subject
from textward.auditing.answers import adversarial_answer, clean_answer
from textward.auditing.campaign import Campaign
from textward.auditing.noise import draws_and_confirmations, settled, spread
from textward.auditing.oracle import Jobs, Oracle
from textward.auditing.plan import Plan
from textward.auditing.records import NO_ANSWER, Outcome, Record, Stop, word_edits
from textward.auditing.verifier import FoundNoise
from textward.data.dataset import Example
from textward.models.scores import Scores

_CHECKS = 4  # a model that errs now and then gives the same wrong answer twice too often
_CHECKS_IF_COARSE = 6
_SPARE = 10  # a check may take one query in this many


class Trial:
    def __init__(self, plan: Plan, example: Example) -> None:
        """`example.label` is one of the classifier's classes, or None to take the model's own answer."""
        self._plan = plan
        self._example = example
        self._takes_answer = example.label is None
        label = 0 if example.label is None else plan.classifier.classes.index(example.label)
        self._goal = Goal(plan.classifier.rule, label, plan.limits.published, plan.target)
        self._budget = plan.budget(sum(map(len, example.fields)))
        self._oracle = Oracle(example.fields, self._goal, self._budget)
        self._notes: set[str] = {"unlabelled"} if plan.unlabelled else set()
        self._found: dict[str, Any] = {"prediction": None}
        self._draws_to_check = 1

    def run(self) -> Jobs[Record]:
        oracle = self._oracle
        clean = yield from oracle.ask("decide", [()])
        self._take_answer(clean)
        coarse = clean.coarse
        if not (self._plan.classifier.steady or self._plan.limits.published or clean.errors):
            self._draws_to_check = min(_CHECKS_IF_COARSE if coarse else _CHECKS, self._budget // _SPARE)
            is_plain = not coarse and self._decision(clean) == self._example.label
            if repeats := min(self._draws_to_check, 1 if is_plain else _CHECKS_IF_COARSE):
                again = yield from oracle.ask("decide", [()] * repeats)
                oracle.noise = spread(self._goal, Scores.joined([clean, again]))
        try:
            return (yield from self._attack(clean, coarse))
        except FoundNoise:
            oracle.allowance = self._budget
            return (yield from self._attack(clean, coarse))

    def abandoned(self, error: str) -> Record:
        """For an example whose trial could not be run to its end."""
        self._oracle.error = error
        return self._record("error", "error")

    def _attack(self, clean: Scores, coarse: bool) -> Jobs[Record]:
        plan, oracle = self._plan, self._oracle
        if oracle.noise:
            self._notes.add("random_model")
            if oracle.left > 1:
                clean = yield from self._usual_answer()
                self._take_answer(clean)
        if clean.errors:
            return self._record("error", "error")
        self._found = clean_answer(plan.classifier, self._example.fields, clean)
        if self._found["prediction"] != self._example.label:
            return self._record("misclassified", "misclassified")
        subject = self._subject(clean, coarse)
        self._take_notes(subject, clean)
        budget = min(self._budget, plan.limits.most_queries(subject.length) or self._budget)
        campaign = Campaign(plan, oracle, subject, budget, has_scores=clean.kind != "labels")
        yield from campaign.run()
        self._notes |= campaign.notes
        self._found |= {"stage_queries": campaign.spent}
        self._found["apart"] = {name: word_edits(edits) for name, edits in campaign.apart.items()}
        if campaign.success is None:
            return self._record("error", "error") if oracle.error else self._record("survived", campaign.stopped)
        success = campaign.success
        self._found |= {"attack": campaign.attack, "stage": campaign.stage}
        self._found |= adversarial_answer(plan.classifier, self._example.fields, success.edits, success.scores)
        return self._record("fooled", "fooled")

    def _take_answer(self, clean: Scores) -> None:
        if self._takes_answer and not clean.errors:
            label = self._decision(clean)
            self._example = self._example._replace(label=label)
            self._goal = self._oracle.goal = replace(self._goal, label=self._plan.classifier.classes.index(label))

    def _usual_answer(self) -> Jobs[Scores]:
        oracle = self._oracle
        verdict = yield from settled(oracle, replace(self._goal, target=None), (), most=max(1, oracle.left // 6))
        oracle.noise = verdict.noise or oracle.noise
        return verdict.scores

    def _subject(self, clean: Scores, coarse: bool) -> Subject:
        plan, fields = self._plan, self._example.fields
        score = float(self._goal.values(clean)[0])
        visible = plan.classifier.visible(fields)
        subject = Subject(fields, plan.limits, visible=visible, score=score, budget=self._budget, seed=plan.seed)
        subject.coarse, subject.cleaner = coarse, plan.classifier.cleaner
        subject.kept_queries = max(1, self._draws_to_check)
        if self._oracle.noise:
            subject.draws, subject.kept_queries = draws_and_confirmations(self._budget)
        return subject

    def _decision(self, scores: Scores) -> str:
        return self._plan.classifier.classes[int(self._goal.rule.decide(scores)[0])]

    def _take_notes(self, subject: Subject, clean: Scores) -> None:
        # A margin has no plateau, unless the model gives nothing but probabilities.
        sure = self._goal.published and np.float32(clean.probabilities()[0, self._goal.label]) == 1
        checks = {
            "truncated_texts": subject.truncated,
            "few_candidates": all(recipe.has_few_candidates(subject) for recipe in self._plan.recipes),
            "saturated_scores": clean.kind != "labels" and (sure or subject.coarse),
            "labels_only": clean.kind == "labels",
        }
        self._notes |= {code for code, applies in checks.items() if applies}

    def _record(self, outcome: Outcome, stopped: Stop) -> Record:
        example = self._example
        return Record(
            **example._replace(label=NO_ANSWER if example.label is None else example.label)._asdict(),
            **self._found,
            outcome=outcome,
            stopped=stopped,
            queries=self._oracle.queries,
            forward_passes=self._oracle.forward_passes,
            error=self._oracle.error if outcome == "error" else None,
            notes=sorted(self._notes),
        )
