"""A Transformer's gradient at its token embeddings, turned into estimates for swapping words."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate, chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from textward.models.devices import half_precision
from textward.models.engines import batches, tolerable_padding
from textward.models.slopes import Differentiate, Slopes, Swaps
from textward.models.tokens import Encoder

_LONGEST_WORD = 256  # characters; the start of a longer one says enough about it
_REMEMBERED_WORDS = 200_000


def gradients_of(model: Any, encoder: Encoder, precision: str) -> Differentiate | None:
    """None for a model that isn't built on a table of token vectors, or whose tokenizer gives no offsets."""
    try:
        gradients = EmbeddingGradients(model, encoder, precision)
        gradients([Swaps(("a text",), 0, False, [(0, 2, 6)], [["word"]])])
    except Exception:  # each architecture fails in its own way
        return None
    return gradients


class EmbeddingGradients:
    def __init__(self, model: Any, encoder: Encoder, precision: str) -> None:
        self._model = model
        self._encoder = encoder
        self._half = half_precision(model.device) if precision == "auto" else None
        # Cast once and not on every pass. Detached, so that nothing is kept for their own gradients.
        self._weights = {
            f"{name}.weight": layer.weight.detach().to(self._half or torch.float32)
            for name, layer in model.named_modules()
            if isinstance(layer, nn.Linear)
        }
        self._slopes = SwapEstimates(model, encoder)

    def __call__(self, queries: Sequence[Swaps]) -> list[Slopes]:
        tokens, places = self._encoder.located([query.fields for query in queries])
        device, answers = self._model.device, {}
        for batch in batches(tokens, device, tolerable_padding(self._model)):
            arguments = self._encoder.padded([tokens[index] for index in batch], device)
            embedded, gradient = self._backward(arguments, [queries[index] for index in batch])
            for row, (index, real) in enumerate(zip(batch, arguments["attention_mask"].bool().cpu(), strict=True)):
                answers[index] = self._slopes(queries[index], places[index], embedded[row, real], gradient[row, real])
        return [answers[index] for index in range(len(queries))]

    def _backward(self, arguments: dict[str, Tensor], queries: Sequence[Swaps]) -> tuple[Tensor, Tensor]:
        with caught_vectors(self._model, detached=True) as caught, torch.enable_grad():
            with torch.autocast(self._model.device.type, self._half, enabled=self._half is not None):
                logits = functional_call(self._model, self._weights, (), arguments, tie_weights=False).logits.float()
            labels = torch.tensor([[query.label] for query in queries], device=logits.device)
            signs = torch.tensor([-1.0 if query.toward else 1.0 for query in queries], device=logits.device)
            margins = logits.scatter(1, labels, -torch.inf).amax(dim=1) - logits.gather(1, labels)[:, 0]
            [gradient] = torch.autograd.grad((signs * margins).sum(), caught[0])
        width = arguments["input_ids"].shape[1]  # some models pad further
        return caught[0].detach()[:, :width].cpu(), gradient[:, :width].nan_to_num(0, 0, 0).cpu()


@contextmanager
def caught_vectors(model: Any, *, detached: bool, shift: Tensor | float = 0.0) -> Iterator[list[Tensor]]:
    """Collects the token vectors that a forward pass looks up, each ready to be given its gradient."""
    caught: list[Tensor] = []

    def catch(module: object, inputs: object, output: Tensor) -> Tensor:
        caught.append((output.detach() if detached else output).requires_grad_())
        caught[-1].retain_grad()
        return caught[-1] + (shift if len(caught) == 1 else 0)  # a copy, as some models add to it in place

    table = model.get_input_embeddings().weight  # an encoder and a decoder may each have a layer that holds it
    with ExitStack() as hooks:
        for part in model.modules():
            if isinstance(part, nn.Embedding) and part.weight is table:
                hooks.enter_context(part.register_forward_hook(catch))
        yield caught


class SwapEstimates:
    """From one text's token vectors and their gradient, on the processor, to what each swap would gain."""

    def __init__(self, model: Any, encoder: Encoder) -> None:
        self._layer, self._encoder = model.get_input_embeddings(), encoder
        self._pieces: dict[str, list[int]] = {}
        self._table: Tensor = self._layer.weight.detach().cpu()  # a GPU would wait on the many small sums
        self._scale = float(getattr(self._layer, "embed_scale", 1))  # Gemma and mBART scale the rows that they look up

    def read_table(self) -> None:
        """Again, after training has changed it. In place, as it is large and read at every step."""
        self._table.copy_(self._layer.weight.detach())

    def __call__(self, query: Swaps, places: Any, embedded: Tensor, gradient: Tensor) -> Slopes:
        """A new word is taken to be the mean of its pieces, standing in the place of each of the old word's."""
        spans = np.array(query.spans).reshape(-1, 3)[:, None]
        inside = (places[:, 0] == spans[..., 0]) & (places[:, 1] < spans[..., 2]) & (places[:, 2] > spans[..., 1])
        weights = torch.from_numpy(inside).to(gradient)
        totals, now = weights @ gradient, weights @ (gradient * embedded).sum(dim=1)
        importance = totals.abs().sum(dim=1) / weights.sum(dim=1).clamp(min=1)
        spaces = [" " * query.fields[field][:start][-1:].isspace() for field, start, _ in query.spans]
        pieces = self._tokenised(
            [space + new[:_LONGEST_WORD] for space, row in zip(spaces, query.replacements, strict=True) for new in row]
        )
        counts = list(map(len, query.replacements))
        owners = torch.from_numpy(np.repeat(np.arange(len(counts)), counts))
        ids = torch.tensor(list(chain.from_iterable(pieces)), dtype=torch.long)
        starts = torch.tensor([0, *accumulate(map(len, pieces))][:-1], dtype=torch.long)
        means = functional.embedding_bag(ids, self._table, starts, mode="mean")
        gains = self._scale * (means * totals[owners]).sum(dim=1) - now[owners]
        return Slopes(importance.double().numpy(), np.split(gains.double().numpy(), np.cumsum(counts)[:-1]))

    def _tokenised(self, words: Sequence[str]) -> list[list[int]]:
        if len(self._pieces) > _REMEMBERED_WORDS:
            self._pieces.clear()
        if new := [word for word in dict.fromkeys(words) if word not in self._pieces]:
            self._pieces.update(zip(new, self._encoder.pieces(new), strict=True))
        return [self._pieces[word] for word in words]
