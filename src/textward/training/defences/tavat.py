"""TAVAT (Li and Qiu 2021): FreeLB, plus a perturbation for each token that a table keeps from batch to batch."""

import torch
from torch import Tensor

from textward.training.defences.ascent import Ascent, shrinkage, starting, unit
from textward.training.parts import Lesson, Setup


class Tavat(Ascent):
    table: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        table = torch.empty_like(setup.backbone.model.get_input_embeddings().weight).uniform_(-1, 1)
        self.register_buffer("table", table * self.magnitude / table.shape[1] ** 0.5)

    def teach(self, lesson: Lesson) -> None:
        settings, mask, ids = self.settings, lesson.batch.mask, lesson.batch.inputs["input_ids"]
        by_token = self.magnitude * unit(self.table[ids] * mask)
        by_text = starting(torch.empty_like(by_token).uniform_(-1, 1), mask, self.magnitude)
        by_text, by_token = self._in_ball(by_text, by_token)
        for _ in range(settings.steps):
            shift = (by_text + by_token).requires_grad_()
            lesson.learn(lesson.step(lesson.words() + shift), 1 / settings.steps)
            assert shift.grad is not None
            gradient = shift.grad * mask
            by_token = by_token + self.step_size * unit(gradient, dim=2)
            norms = by_token.norm(dim=2, keepdim=True)
            by_token = by_token * norms / norms.amax(dim=1, keepdim=True).clamp(min=1e-12)
            by_text, by_token = self._in_ball(by_text + self.step_size * unit(gradient), by_token)
        self.table.index_add_(0, ids.flatten(), by_token.flatten(0, 1))

    def _in_ball(self, by_text: Tensor, by_token: Tensor) -> tuple[Tensor, Tensor]:
        factor = shrinkage(by_text + by_token, self.radius)
        return factor * by_text, factor * by_token
