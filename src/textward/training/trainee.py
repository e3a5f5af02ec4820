"""What the loop trains: a thing that takes one step, in as much memory as there is."""

import gc
import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from accelerate.utils.memory import should_reduce_batch_size
from torch import Tensor, nn

from textward.training.batches import Batchable, Labelled
from textward.training.figures import Figures
from textward.training.optimiser import Optimiser
from textward.training.parts import Hopeless
from textward.training.processes import Processes
from textward.training.settings import LoopSettings

DIVERGED = "Training diverged: its loss is no longer a number. Try a lower --set learning_rate=..."
_log = logging.getLogger("textward")


class Trainee[Data: Batchable](nn.Module, ABC):
    """Its state and its optimiser's are what a checkpoint holds."""

    optimiser: Optimiser
    most_tokens: int
    """In one pass."""

    def __init__(
        self, method: str, settings: LoopSettings, seed: int, processes: Processes, device: torch.device
    ) -> None:
        super().__init__()
        self.method, self.settings, self.seed, self.processes, self.device = method, settings, seed, processes, device

    @abstractmethod
    def teach(self, rows: Data, piece: list[int], weight: float, epoch: int, done: float) -> Mapping[str, Tensor]:
        """Adds `weight` times the piece's gradient to the weights', and gives its loss terms and readings."""

    @abstractmethod
    def validate(self, rows: Data) -> Figures: ...

    def in_force(self, epoch: int) -> bool:
        """Whether that epoch may be the one that is kept."""
        return epoch + 1 == self.settings.epochs

    def merit(self, figures: Figures) -> tuple[float, ...]:
        """Chooses among those epochs."""
        return ()

    def kept(self) -> dict[str, Any]:
        """A copy of what the saved model is made from, unless that is the weights as they end."""
        return {}

    def added(self, epoch: int, earlier: list[Labelled]) -> list[Labelled]:
        """Rows for this epoch besides the user's, given the last epoch's."""
        return earlier

    def take_step(self, rows: Data, positions: list[int], epoch: int, done: float) -> Figures:
        """The batch's loss terms and readings. A term that compares texts sees only those of one piece."""

        def teach(pieces: list[list[int]]) -> Figures:
            sums: Counter[str] = Counter()
            for piece in pieces:
                logged = self.teach(rows, piece, len(piece) / len(positions), epoch, done)
                sums.update({name: float(value) * len(piece) for name, value in logged.items()})
            return {name: total / sum(map(len, pieces)) for name, total in sums.items()}

        figures = self._within_memory(teach, rows, self.processes.share(positions), padding=1)
        try:
            finite = self.optimiser.step(done)
        except (RuntimeError, MemoryError) as error:
            if not _is_out_of_memory(error):
                raise
            raise Hopeless("Memory ran out for the optimiser's state. Choose a smaller model or method.") from None
        if not finite:
            raise Hopeless(DIVERGED)
        return figures

    def _within_memory[Result](
        self, work: Callable[[list[list[int]]], Result], rows: Data, positions: Sequence[int], padding: float
    ) -> Result:
        while True:
            pieces = rows.pieces(positions, self.most_tokens, padding)
            try:
                return work(pieces)
            except (RuntimeError, MemoryError) as error:
                if not _is_out_of_memory(error):
                    raise
            divisible = [len(piece) * int(rows.lengths[piece].max()) for piece in pieces if len(piece) > 1]
            if not divisible:
                raise Hopeless(
                    "Memory ran out with one text at a time. Lower --max-length, or choose a smaller model or method."
                )
            self.most_tokens = max(divisible) // 2
            self.optimiser.forget_gradients()
            gc.collect()
            _log.warning(
                f"Memory ran out. Going on with the same batches in pieces of {self.most_tokens:,} tokens. "
                "A discriminator needs several texts in a piece: if they are long, lower --max-length."
            )


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or bool(should_reduce_batch_size(error))
