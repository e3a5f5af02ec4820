"""FreeLB (Zhu et al. 2020): an ascent on the word vectors, every pass of which also trains the weights."""

import torch
from torch import Tensor

from textward.training.defences.ascent import Ascent, shrinkage, starting, unit
from textward.training.parts import Lesson, Step


class Freelb(Ascent):
    def teach(self, lesson: Lesson) -> None:
        settings, mask = self.settings, lesson.batch.mask
        shift = starting(torch.empty_like(lesson.words()).uniform_(-1, 1), mask, self.magnitude)
        for _ in range(settings.steps):
            shift = (shift * shrinkage(shift, self.radius)).requires_grad_()
            lesson.learn(self.step(lesson, shift), 1 / settings.steps)
            assert shift.grad is not None
            shift = shift.detach() + self.step_size * unit(shift.grad * mask)

    def step(self, lesson: Lesson, shift: Tensor) -> Step:
        return lesson.step(lesson.words() + shift)
