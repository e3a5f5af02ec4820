"""A method's parts, put together as `harden` does, for tests that look inside one step."""

import torch
from parts import CLASSES, reviews

import textward as tw
from textward.training.backbone import Backbone
from textward.training.batches import Rows
from textward.training.learner import Learner
from textward.training.methods import METHODS
from textward.training.parts import Lesson, Setup
from textward.training.processes import Processes


def assembled(folder, method, data=None, **settings):
    """The learner, in float32 and without dropout until `.train()`, and rows for it."""
    torch.manual_seed(0)
    classifier, chosen = tw.load(folder, device="cpu"), METHODS[method]
    examples = tw.read(data or reviews(16, seed=3))
    backbone = Backbone(classifier.model)
    suited = chosen.settings.parse(settings).suited_to(rows=len(examples), width=32, new_head=False)
    setup = Setup(method, classifier, backbone, backbone.cut(), suited, examples, 0, None, Processes())
    learner = Learner(setup, chosen.parts).eval()
    labelled = [(row.fields, CLASSES.index(row.label)) for row in examples]
    return learner, Rows(labelled, classifier.encoder, torch.device("cpu"))


class WatchedLesson(Lesson):
    """Notes the perturbation and the classification loss of every pass."""

    def __init__(self, learner, batch, epoch=0):
        super().__init__(learner.backbone, learner.head, batch, epoch, 1.0)
        self.shifts, self.losses = [], []

    def step(self, words=None):
        step = super().step(words)
        self.shifts.append((words - self.words()).detach())
        self.losses.append(step.losses["classification"].item())
        return step


def taught(learner, batch, epoch=0):
    lesson = WatchedLesson(learner, batch, epoch)
    learner.head.begin(batch)
    learner.perturbation.teach(lesson)
    learner.head.end()
    return lesson
