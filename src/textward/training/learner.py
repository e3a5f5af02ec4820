"""A backbone with a method's parts: what takes one step, in as much memory as there is."""

import copy
import gc
import logging
import pkgutil
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from accelerate.utils.memory import should_reduce_batch_size
from torch import nn

from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.models.transformer import TransformerClassifier
from textward.training.batches import Rows
from textward.training.figures import Figures, validation_figures
from textward.training.optimiser import Optimiser
from textward.training.parts import Head, Hopeless, Lesson, Part, Perturbation, Setup, Texts

_PROCESSOR_TOKENS, _ACCELERATOR_TOKENS = 4096, 16384  # in one pass
_DIVERGED = "Training diverged: its loss is no longer a number. Try a lower --set learning_rate=..."
_log = logging.getLogger("textward")

Result = TypeVar("Result")


class Learner(nn.Module):
    def __init__(self, setup: Setup, parts: Sequence[Any]) -> None:
        super().__init__()
        self.setup, self.backbone = setup, setup.backbone
        self.device = self.backbone.model.device
        self.backbone.requires_grad_()
        self.backbone.model.get_input_embeddings().requires_grad_(setup.settings.embeddings != "frozen")
        kinds = _by_kind(setup.method, parts)
        self.head: Head = kinds[Head](setup)
        self.perturbation: Perturbation = kinds[Perturbation](setup)
        self.texts: Texts = kinds[Texts](setup)
        self.parts: tuple[Part, ...] = (self.head, self.perturbation, self.texts)
        self.to(self.device)
        rate = setup.settings.learning_rate
        groups = [(list(weights), own) for part in self.parts for weights, own in part.parameter_groups(rate)]
        claimed = {id(each) for weights, _ in groups for each in weights}
        groups.insert(0, ([each for each in self.backbone.parameters() if id(each) not in claimed], rate))
        self.optimiser = Optimiser(groups, self, setup.settings, setup.processes)
        self.most_tokens = _PROCESSOR_TOKENS if self.device.type == "cpu" else _ACCELERATOR_TOKENS

    def take_step(self, rows: Rows, positions: list[int], epoch: int, done: float) -> Figures:
        """The batch's loss terms and readings. A term that compares texts sees only those of one piece."""

        def teach(pieces: list[list[int]]) -> Figures:
            sums: Counter[str] = Counter()
            for piece in pieces:
                lesson = Lesson(self.backbone, self.head, rows.batch(piece), epoch, len(piece) / len(positions))
                self.head.begin(lesson.batch)
                self.perturbation.teach(lesson)
                self.head.end()
                if not lesson.logged:
                    raise Hopeless(f"The method {self.setup.method} learnt nothing: teach() must call lesson.learn().")
                sums.update({name: float(value) * len(piece) for name, value in lesson.logged.items()})
            return {name: total / sum(map(len, pieces)) for name, total in sums.items()}

        for part in self.parts:
            part.strength = done / self.setup.ramp if done < self.setup.ramp else 1.0
        figures = self._within_memory(teach, rows, self.setup.processes.share(positions), padding=1)
        try:
            finite = self.optimiser.step(done)
        except (RuntimeError, MemoryError) as error:
            if not _is_out_of_memory(error):
                raise
            raise Hopeless("Memory ran out for the optimiser's state. Choose a smaller model or method.") from None
        if not finite:
            raise Hopeless(_DIVERGED)
        return figures

    @torch.no_grad()
    def validate(self, rows: Rows) -> Figures:
        def judge(pieces: list[list[int]]) -> Figures:
            logits = torch.cat([last_layer(self.backbone(rows.batch(piece).inputs)) for piece in pieces])
            if not logits.isfinite().all():
                raise Hopeless(_DIVERGED)
            return validation_figures(logits.cpu().double().numpy(), rows.labels[np.concatenate(pieces)])

        if any(type(part).finish is not Part.finish for part in self.parts):  # it predicts in a way of its own
            scores = self.classifier().noise_free().score(rows.texts)
            if scores.errors:
                raise Hopeless(_DIVERGED)
            return validation_figures(scores.logits(), rows.labels)
        last_layer = self.eval().head.folded()
        return self._within_memory(judge, rows, range(len(rows)), padding=0.2)

    def kept(self) -> dict[str, Any]:
        """A copy of what the saved model is made from."""
        noise, projection = self.head.noise(), self.head.projection()
        weights = {
            key: {name: value.to("cpu", copy=True) for name, value in part.state_dict().items()}
            for key, part in (("backbone", self.backbone), ("last_layer", self.head.folded()))
        }
        return weights | {
            "noise": None if noise is None else noise.tolist(),
            "projection": None if projection is None else projection.detach().to("cpu", copy=True),
        }

    def classifier(self, kept: dict[str, Any] | None = None) -> TransformerClassifier:
        """The model as it stands, without noise; or, to end with, as it was `kept`."""
        result, last_layer = copy.copy(self.setup.classifier), self.head.folded()
        result.noise, result.projection, result.untrained, result.seen = None, None, False, SeenRows()
        result.masking = None
        if kept:
            self.backbone.load_state_dict(kept["backbone"])
            last_layer.load_state_dict(kept["last_layer"])
            result.noise = None if kept["noise"] is None else np.array(kept["noise"])
            result.projection = kept["projection"]
        result.model = self.backbone.joined(last_layer)
        for part in self.parts:
            part.finish(result)
        return result

    def _within_memory(
        self, work: Callable[[list[list[int]]], Result], rows: Rows, positions: Sequence[int], padding: float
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


def _by_kind(method: str, parts: Sequence[Any]) -> dict[type[Part], Any]:
    classes = [pkgutil.resolve_name(part) if isinstance(part, str) else part for part in parts]
    kinds: dict[type[Part], Any] = {
        kind: next((part for part in classes if isinstance(part, type) and issubclass(part, kind)), kind)
        for kind in (Head, Perturbation, Texts)
    }
    if any(part not in kinds.values() for part in classes):
        raise InputError(
            f"The method {method} must be a textward.Method, or a subclass of Head, Perturbation or Texts from "
            "textward.training.parts. A Method has at most one part of each kind."
        )
    return kinds
