"""The one training loop: epochs of steps, checkpoints between them, and the best epoch kept."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import torch

from textward.errors import InputError
from textward.training.batches import Batchable, Labelled
from textward.training.checkpoints import Checkpoints
from textward.training.figures import Figures
from textward.training.seeds import reseeded
from textward.training.trainee import Trainee

_CURVE_POINTS = 60

Report = Callable[[float, Figures], None]
"""Takes the share that is done, and the last epoch's figures."""


@dataclass
class History:
    """With the learner's state, all that is needed to go on."""

    epochs: list[Figures] = field(default_factory=list)
    curve: list[tuple[float, float, int]] = field(default_factory=list)
    """For each stretch of training: the epochs done at its end, its mean classification loss, and its steps."""
    best_epoch: int = 0
    """Counted from 1."""
    best: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    step: int = 0
    sums: dict[str, tuple[float, int]] = field(default_factory=dict)
    added: list[Labelled] = field(default_factory=list)
    added_for: int = -1

    def figures(self) -> dict[str, Any]:
        """What a model folder keeps."""
        return {
            "seconds": round(self.seconds, 1),
            "best_epoch": self.best_epoch,
            "epochs": self.epochs,
            "curve": [[round(done, 4), round(loss, 4)] for done, loss, _ in self.curve],
        }


class Loop[Data: Batchable]:
    def __init__(self, learner: Trainee[Data], checkpoints: Checkpoints | None, report: Report) -> None:
        self._learner, self._checkpoints, self._report = learner, checkpoints, report
        self._settings, self._seed = learner.settings, learner.seed

    def run(self, training: Data, validation: Data, saved: Any) -> History:
        learner, count = self._learner, self._settings.epochs
        eligible = [epoch for epoch in range(count) if learner.in_force(epoch)]
        if not eligible:
            raise InputError(f"The method {learner.method} would not act within {count} epochs. Raise --epochs.")
        history = self._restored(saved) if saved else History()
        self._origin = time.perf_counter() - history.seconds
        for epoch in range(len(history.epochs), count):
            if history.added_for < epoch:
                history.added, history.added_for = learner.added(epoch, history.added), epoch
            self._train(training.plus(history.added), epoch, history)
            figures = {name: total / steps for name, (total, steps) in history.sums.items()}
            figures |= {"added_rows": len(history.added)} if history.added else {}
            history.epochs.append(figures | learner.validate(validation))
            history.step, history.sums = 0, {}
            if epoch in eligible and epoch == self._best(history, eligible):
                history.best_epoch, history.best = epoch + 1, learner.kept()
            self._report((epoch + 1) / count, history.epochs[-1])
            if epoch + 1 < count:
                self._checkpoint(history, epoch_ended=True)
        history.seconds = time.perf_counter() - self._origin
        return history

    def _train(self, rows: Data, epoch: int, history: History) -> None:
        learner, settings = self._learner.train(), self._settings
        batches = rows.shuffled(settings.batch_size, settings.balance, np.random.default_rng([self._seed, epoch]))
        tokens = np.cumsum([rows.lengths[batch].sum() + 1 for batch in batches])  # which is what takes the time
        for step in range(history.step, len(batches)):
            epochs_done = epoch + (step + 0.5) / len(batches)
            # A step's draws depend on nothing before it, so a resumed run is the run that was cut off.
            seed = np.random.SeedSequence([self._seed, epoch, step, learner.processes.rank]).generate_state(1)
            with reseeded(int(seed[0]), learner.device), torch.enable_grad():
                figures = learner.take_step(rows, batches[step], epoch, epochs_done / settings.epochs)
            history.step += 1
            self._log(figures, epochs_done, history)
            self._report(
                (epoch + tokens[step] / tokens[-1]) / settings.epochs, history.epochs[-1] if history.epochs else {}
            )
            self._checkpoint(history, epoch_ended=False)

    def _log(self, figures: Figures, epochs_done: float, history: History) -> None:
        for name, value in figures.items():
            total, steps = history.sums.get(name, (0.0, 0))
            history.sums[name] = total + value, steps + 1
        if (loss := figures.get("classification")) is not None:
            stretch, curve = self._settings.epochs / _CURVE_POINTS, history.curve
            _, mean, steps = curve.pop() if curve and curve[-1][0] // stretch == epochs_done // stretch else (0, 0, 0)
            curve.append((epochs_done, (mean * steps + loss) / (steps + 1), steps + 1))

    def _best(self, history: History, eligible: list[int]) -> int:
        """An epoch from before the method found any texts to add loses to all after it."""
        acted = accumulate(("added_rows" in each for each in history.epochs), max)
        merits = {epoch: (next(acted), *self._learner.merit(each)) for epoch, each in enumerate(history.epochs)}
        return max((epoch for epoch in eligible if epoch in merits), key=merits.__getitem__)

    def _checkpoint(self, history: History, *, epoch_ended: bool) -> None:
        if self._checkpoints and self._checkpoints.is_due(epoch_ended):
            history.seconds = time.perf_counter() - self._origin
            learner = self._learner
            self._checkpoints.write((vars(history), learner.state_dict(), learner.optimiser.state()))

    def _restored(self, saved: Any) -> History:
        history, weights, optimiser = saved
        self._learner.load_state_dict(weights)
        self._learner.optimiser.restore(optimiser)
        return History(**history)
