"""A classifier in training: its backbone with a method's parts."""

import copy
import pkgutil
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.models.classifier import as_fields
from textward.models.transformer import TransformerClassifier
from textward.training.batches import Labelled, Rows
from textward.training.figures import Figures, validation_figures
from textward.training.optimiser import Optimiser
from textward.training.parts import Head, Hopeless, Lesson, Part, Perturbation, Setup, Texts
from textward.training.trainee import DIVERGED, Trainee

_PROCESSOR_TOKENS, _ACCELERATOR_TOKENS = 4096, 16384


class Learner(Trainee[Rows]):
    def __init__(self, setup: Setup, parts: Sequence[Any]) -> None:
        super().__init__(setup.method, setup.settings, setup.seed, setup.processes, setup.backbone.model.device)
        self.setup, self.backbone = setup, setup.backbone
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

    def teach(self, rows: Rows, piece: list[int], weight: float, epoch: int, done: float) -> dict[str, Tensor]:
        for part in self.parts:
            part.strength = done / self.setup.ramp if done < self.setup.ramp else 1.0
        lesson = Lesson(self.backbone, self.head, rows.batch(piece), epoch, weight)
        self.head.begin(lesson.batch)
        self.perturbation.teach(lesson)
        self.head.end()
        if not lesson.logged:
            raise Hopeless(f"The method {self.method} learnt nothing: teach() must call lesson.learn().")
        return lesson.logged

    def in_force(self, epoch: int) -> bool:
        return all(part.in_force(epoch) for part in self.parts)

    def merit(self, figures: Figures) -> tuple[float, ...]:
        return figures["macro_f1"], -figures["loss"]

    def added(self, epoch: int, earlier: list[Labelled]) -> list[Labelled]:
        return [(as_fields(text), int(label)) for text, label in self.texts.added(epoch, earlier, self.classifier)]

    @torch.no_grad()
    def validate(self, rows: Rows) -> Figures:
        def judge(pieces: list[list[int]]) -> Figures:
            logits = torch.cat([last_layer(self.backbone(rows.batch(piece).inputs)) for piece in pieces])
            if not logits.isfinite().all():
                raise Hopeless(DIVERGED)
            return validation_figures(logits.cpu().double().numpy(), rows.labels[np.concatenate(pieces)])

        if any(type(part).finish is not Part.finish for part in self.parts):  # it predicts in a way of its own
            scores = self.classifier().noise_free().score(rows.texts)
            if scores.errors:
                raise Hopeless(DIVERGED)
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
