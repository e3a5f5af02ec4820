"""AdamW with a warm-up and clipping. Of a table of word vectors, only the rows that a batch read are moved."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from textward.training.processes import Processes
from textward.training.settings import LoopSettings


class Optimiser:
    def __init__(
        self,
        groups: Iterable[tuple[Iterable[nn.Parameter], float]],
        modules: nn.Module,
        settings: LoopSettings,
        processes: Processes,
    ) -> None:
        self._settings, self._processes = settings, processes
        sparse = {id(part.weight) for part in modules.modules() if isinstance(part, nn.Embedding) and part.sparse}
        trained = [(weights, rate) for group, rate in groups for weights in group if weights.requires_grad]
        self._dense = [weights for weights, _ in trained if id(weights) not in sparse]
        self._tables = [weights for weights, _ in trained if id(weights) in sparse]

        def by_rate(tables: bool) -> list[dict[str, Any]]:
            chosen = [(weights, rate) for weights, rate in trained if (id(weights) in sparse) == tables]
            rates = dict.fromkeys(rate for _, rate in chosen)
            return [{"params": [w for w, own in chosen if own == rate], "lr": rate, "peak": rate} for rate in rates]

        fused = self._dense[0].device.type in ("cpu", "cuda")
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(by_rate(False), weight_decay=settings.weight_decay, fused=fused)
        ]
        if self._tables:
            self._optimisers.append(torch.optim.SparseAdam(by_rate(True)))

    def step(self, done: float) -> bool:
        """False, and no step, if the gradient is not a number."""
        if self._processes.count > 1:
            self._add_up()
        gradients: list[Tensor] = [weights.grad for weights in self._dense if weights.grad is not None]
        for table in self._tables:
            if table.grad is not None:
                table.grad = table.grad.coalesce() if table.grad.is_sparse else table.grad.to_sparse(1)
                gradients.append(table.grad.values())
        norm = float(nn.utils.get_total_norm(gradients, foreach=True))
        if not norm < float("inf"):
            return False
        if norm > self._settings.clip:
            torch._foreach_mul_(gradients, self._settings.clip / norm)
        warmup = self._settings.warmup
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * (done / warmup if done < warmup else (1 - done) / (1 - warmup))
            optimiser.step()
        self.forget_gradients()
        return True

    def forget_gradients(self) -> None:
        for optimiser in self._optimisers:
            optimiser.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self._optimisers]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for optimiser, own in zip(self._optimisers, state, strict=True):
            optimiser.load_state_dict(own)

    def _add_up(self) -> None:
        """A process may have had no text of the batch, or not have used a part."""
        every = self._dense + self._tables
        gradients = [
            torch.zeros_like(weights) if weights.grad is None else weights.grad.to_dense() for weights in every
        ]
        self._processes.add_up(gradients)
        for weights, gradient in zip(every, gradients, strict=True):
            weights.grad = gradient
