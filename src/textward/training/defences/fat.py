"""FAT (Yang et al. 2024): one ascent step, which starts in the direction of the text's step in an earlier epoch."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from textward.training.defences.ascent import Ascent, shrinkage, starting, unit
from textward.training.parts import Lesson, Setup


class Fat(Ascent):
    """It remembers one bit for each coordinate of each real token."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._signs: dict[int, bytes] = {}

    def teach(self, lesson: Lesson) -> None:
        settings, batch, words = self.settings, lesson.batch, lesson.words().detach()
        signs, real = self._recalled(lesson, words), batch.mask[..., 0].bool()
        shift = starting(torch.rand_like(words) * signs, batch.mask, self.magnitude)
        fresh = lesson.epoch % settings.interval == 0 or not all(row in self._signs for row in batch.rows)
        direction = signs
        if fresh:
            probe = shift.clone().requires_grad_()
            [direction] = torch.autograd.grad(lesson.step(words + probe).total, probe)
        if fresh and lesson.epoch + 1 < settings.epochs:
            for row, own, kept in zip(batch.rows, (direction > 0).cpu(), real.cpu(), strict=True):
                self._signs[row] = np.packbits(own[kept].numpy()).tobytes()
        shift = shift + self.step_size * unit(direction * batch.mask)
        lesson.learn(lesson.step(lesson.words() + shift * shrinkage(shift, self.radius)))

    def get_extra_state(self) -> Any:
        sizes = torch.tensor([[row, len(bits)] for row, bits in self._signs.items()])
        return sizes, torch.from_numpy(np.frombuffer(b"".join(self._signs.values()), np.uint8).copy())

    def set_extra_state(self, state: Any) -> None:
        sizes = state[0].tolist()
        bits = state[1].split([size for _, size in sizes]) if sizes else ()
        self._signs = {row: own.numpy().tobytes() for (row, _), own in zip(sizes, bits, strict=True)}

    def _recalled(self, lesson: Lesson, words: Tensor) -> Tensor:
        """Each text's remembered signs, or random ones."""
        signs, real = torch.rand(words.shape) < 0.5, lesson.batch.mask[..., 0].bool().cpu()
        for own, kept, row in zip(signs, real, lesson.batch.rows, strict=True):
            if (bits := self._signs.get(row)) is not None:
                unpacked = np.unpackbits(np.frombuffer(bits, np.uint8), count=int(kept.sum()) * words.shape[2])
                own[kept] = torch.from_numpy(unpacked).bool().view(-1, words.shape[2])
        return signs.to(words) * 2 - 1
