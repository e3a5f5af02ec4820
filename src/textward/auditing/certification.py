"""Which examples a model's own bounds prove safe from every combination of the audit's synonym swaps."""

from textward.attacks.candidates import fitting_synonyms
from textward.attacks.subject import Subject
from textward.auditing.plan import Plan
from textward.auditing.records import Record
from textward.models.proofs import Certifier


def is_certified(certifier: Certifier, plan: Plan, record: Record) -> bool:
    """The limits say which words may change and into what. Their cap on the number of words is not used."""
    if record.outcome == "error" or record.prediction != record.label:
        return False
    classifier, fields = plan.classifier, record.fields
    # A word beyond the window can't matter, unless it changes how a pair shares that window.
    visible = classifier.visible(fields) if len(fields) == 1 else tuple(map(len, fields))
    subject = Subject(fields, plan.limits, visible=visible, score=0.0, budget=0, seed=plan.seed)
    swaps = {subject.words[at][:3]: synonyms for at in subject.editable if (synonyms := fitting_synonyms(subject, at))}
    possible = certifier(fields, swaps)
    return possible == {classifier.classes.index(record.label)} if plan.target is None else plan.target not in possible
