"""Any other model with a table of token vectors, through its own forward pass and autograd."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from textward.models.packed import runs_of
from textward.models.tokens import Encoder
from textward.saliency.methods import Method
from textward.saliency.network import Batch, Network, Trace


class Opaque(Network):
    """No rule reaches inside: guided drops the negative part of the final gradient, and relevance keeps it as it is."""

    def __init__(self, model: Any, encoder: Encoder) -> None:
        super().__init__(model)
        self._model, self._encoder = model, encoder

    def trace(self, batch: Batch, states: Tensor, reference: Tensor | None = None) -> Trace:
        vectors, rows, done = states.detach().requires_grad_(), [], 0
        with torch.enable_grad():
            for run in runs_of(vectors, batch.shapes):  # it is not trusted to ignore padding
                arguments = self._encoder.padded(batch.texts[done : done + len(run)], batch.device)
                with _Substitution(self._model.get_input_embeddings().weight, run):
                    rows.append(self._model(**arguments).logits.float())
                done += len(run)
            logits = torch.cat(rows)

        def back(gradient: Tensor, method: Method) -> Tensor:
            [result] = torch.autograd.grad(logits, vectors, gradient, retain_graph=True)
            return result.clamp(min=0) if method == "guided" else result

        return Trace(logits.detach(), back)


class _Substitution(TorchFunctionMode):
    """Answers the first look-up in `table` with `vectors`. Unlike a hook, it is unseen by other threads."""

    def __init__(self, table: Tensor, vectors: Tensor) -> None:
        super().__init__()
        self._table, self._waiting = table, [vectors]

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func is functional.embedding and args[1] is self._table and self._waiting:
            vectors = self._waiting.pop()
            return torch.cat([vectors, result[:, vectors.shape[1] :]], dim=1)  # some models pad further
        return result
