"""The one training loop: mixed precision, batches by length, and the best epoch kept."""

import copy
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from textward.errors import InputError
from textward.models.devices import half_precision
from textward.models.scores import Floats
from textward.training.backbone import Backbone
from textward.training.batches import Rows
from textward.training.head import Head
from textward.training.settings import TrainingSettings

_LARGEST_GRADIENT = 1.0

Figures = dict[str, float]


class Trained(NamedTuple):
    noise: Floats | None
    start: Figures
    """On the validation rows, before training."""
    epochs: list[Figures]
    best_epoch: int
    """Counted from 1."""


class Trainer:
    """Trains `model` in place."""

    def __init__(self, model: Any, head: type[Head], settings: TrainingSettings, precision: str) -> None:
        self._backbone = Backbone(model).requires_grad_()
        model.get_input_embeddings().requires_grad_(settings.embeddings != "frozen")
        decoder = self._backbone.swap_last_layer(nn.Identity())
        self._head = head(self._backbone, decoder, settings).to(model.device)
        self._settings = settings
        # float16 would need its gradients scaled; bfloat16 doesn't.
        mixed = precision == "auto" and half_precision(model.device) == torch.bfloat16
        self._autocast = torch.autocast(model.device.type, torch.bfloat16, enabled=mixed)
        rate = settings.learning_rate
        groups = [(self._backbone.parameters(), rate), *self._head.parameter_groups(rate)]
        self._optimiser = torch.optim.AdamW(
            [{"params": list(parameters), "lr": rate, "peak": rate} for parameters, rate in groups],
            weight_decay=settings.weight_decay,
            fused=model.device.type in ("cpu", "cuda"),
        )

    def fit(
        self, training: Rows, validation: Rows, seed: int, report_progress: Callable[[float, Figures], None]
    ) -> Trained:
        random, count = np.random.default_rng(seed), self._settings.epochs
        start = self._validate(validation)
        epochs: list[Figures] = []
        for epoch in range(count):
            self._backbone.train()
            self._head.train()
            batches = training.shuffled(self._settings.batch_size, random)
            logged = defaultdict(list)
            for step, positions in enumerate(batches):
                done = (epoch + (step + 0.5) / len(batches)) / count
                for name, value in self._step(training, positions, done).items():
                    logged[name].append(value)
                report_progress(done, epochs[-1] if epochs else {})
            epochs.append(
                {name: float(np.mean(values)) for name, values in logged.items()} | self._validate(validation)
            )
            report_progress((epoch + 1) / count, epochs[-1])
            if epochs[-1] is max(epochs, key=lambda figures: (figures["macro_f1"], -figures["loss"])):
                best = epoch + 1, copy.deepcopy(self._backbone.state_dict()), self._head.folded(), self._head.noise()
        best_epoch, weights, last_layer, noise = best
        self._backbone.load_state_dict(weights)
        self._backbone.swap_last_layer(last_layer)
        self._backbone.requires_grad_().eval()
        return Trained(noise, start, epochs, best_epoch)

    def _step(self, rows: Rows, positions: list[int], done: float) -> Figures:
        batch, warmup = rows.batch(positions), self._settings.warmup
        with self._autocast:
            losses, readings = self._head(self._backbone(batch.inputs), batch)
        total = torch.stack(list(losses.values())).sum()
        if not total.isfinite():
            raise InputError("Training diverged: its loss is no longer a number. Try a lower --set learning_rate=...")
        total.backward()
        groups = self._optimiser.param_groups
        nn.utils.clip_grad_norm_([weights for group in groups for weights in group["params"]], _LARGEST_GRADIENT)
        for group in groups:
            group["lr"] = group["peak"] * (done / warmup if done < warmup else (1 - done) / (1 - warmup))
        self._optimiser.step()
        self._optimiser.zero_grad()
        return {name: value.item() for name, value in (losses | readings).items()}

    @torch.no_grad()
    def _validate(self, rows: Rows) -> Figures:
        self._backbone.eval()
        last_layer, batches = self._head.folded(), rows.by_length()
        with self._autocast:
            features = torch.cat([self._backbone(rows.batch(positions).inputs) for positions in batches])
        logits = last_layer(features).cpu()
        labels = torch.tensor(rows.labels[np.concatenate(batches)])
        predicted = logits.argmax(dim=1)
        f1 = [
            2
            * ((predicted == label) & (labels == label)).sum()
            / ((predicted == label).sum() + (labels == label).sum())
            for label in labels.unique()
        ]
        return {
            "accuracy": float((predicted == labels).double().mean()),
            "macro_f1": float(np.mean(f1)),
            "loss": float(functional.cross_entropy(logits, labels)),
        }
