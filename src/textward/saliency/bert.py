"""BERT-style classifiers forwards and backwards, on unpadded tokens and with a last layer for the first token only."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from textward.models.kernels import pad_rows
from textward.models.packed import Anatomy, Block, embed, joined_projections, runs_of
from textward.models.plain_pass import split_embeddings
from textward.saliency.methods import Method
from textward.saliency.network import Back, Batch, Network, Trace
from textward.saliency.rules import Dense, activate, attend, chained, normalise


class Bert(Network):
    def __init__(self, model: Any, parts: Anatomy, dtype: torch.dtype) -> None:
        super().__init__(model)
        self._parts = parts
        self._sums, self._norm = split_embeddings(parts.embeddings)
        *inner, last = parts.blocks
        self._layers = [*(_Layer(block, parts.heads, dtype) for block in inner), _LastLayer(last, parts.heads, dtype)]
        self._pool = Dense.of(parts.pool)

    def stem(self, batch: Batch, vectors: Tensor) -> Tensor:
        return embed(self._sums, batch.texts, batch.device)[0] + (vectors - self.table[batch.ids])

    def trace(self, batch: Batch, states: Tensor, reference: Tensor | None = None) -> Trace:
        tokens, texts = len(states), len(batch.texts)
        states, back = normalise(self._norm, pad_rows(states))
        backs = [back]
        for layer in self._layers:
            states = layer(batch, states, backs)
        pooled, unsquash = activate(self._parts.squash, self._pool.forward(states))
        decide, through_layers = self._parts.decide, chained(backs)

        def from_logits(gradient: Tensor, method: Method) -> Tensor:
            at_first_tokens = self._pool.back(unsquash(pad_rows(gradient) @ decide.weight, method))
            return through_layers(at_first_tokens, method)[:tokens]

        return Trace(functional.linear(pooled, decide.weight, decide.bias)[:texts], from_logits)


class _Layer:
    def __init__(self, block: Block, heads: int, dtype: torch.dtype) -> None:
        self._block, self._heads = block, heads
        self._project = Dense(*self._projections((block.query.out_features // heads) ** -0.5), dtype)
        self._mix, self._up, self._down = (Dense.of(layer, dtype) for layer in (block.mix, block.up, block.down))

    def __call__(self, batch: Batch, states: Tensor, backs: list[Back]) -> Tensor:
        """The next states. Adds the way back to `backs`."""
        states, unattend = self._attention(batch, states)
        states, unnorm_attention = normalise(self._block.attention_norm, states)
        middle, ungelu = activate(functional.gelu, self._up.forward(states))
        states, unnorm_output = normalise(self._block.output_norm, states.add_(self._down.forward(middle)))

        def back(gradient: Tensor, method: Method) -> Tensor:
            gradient = unnorm_output(gradient, method)
            gradient += self._up.back(ungelu(self._down.back(gradient), method))
            return unattend(unnorm_attention(gradient, method), method)

        backs.append(back)
        return states

    def _projections(self, scale: float) -> tuple[Tensor, Tensor]:
        weight, bias = joined_projections(self._block)
        weight[: len(weight) // 3] *= scale
        bias[: len(bias) // 3] *= scale
        return weight, bias

    def _attention(self, batch: Batch, states: Tensor) -> tuple[Tensor, Back]:
        """With its residual."""
        attended = [attend(*parts) for parts in self._by_head(batch, self._project.forward(states), 3)]
        mixed = self._mix.forward(self._by_token(batch, [(result,) for result, _ in attended], states))
        backs = [back for _, back in attended]

        def back(gradient: Tensor, method: Method) -> Tensor:
            runs = zip(backs, self._by_head(batch, self._mix.back(gradient), 1), strict=True)
            projected = self._by_token(batch, [unattend(run[0], method) for unattend, run in runs], gradient)
            return self._project.back(projected).float().add_(gradient)

        return mixed.float().add_(states), back

    def _by_head(self, batch: Batch, rows: Tensor, parts: int) -> list[Tensor]:
        """For each run, (parts, texts x heads, length, width)."""
        return [self._heads_first(run, parts).flatten(1, 2).float() for run in runs_of(rows, batch.shapes)]

    def _by_token(self, batch: Batch, runs: list[tuple[Tensor, ...]], like: Tensor) -> Tensor:
        rows = like.new_empty(len(like), like.shape[1] * len(runs[0]))
        rows[len(batch.owners) :] = 0
        for run, parts in zip(runs_of(rows, batch.shapes), runs, strict=True):
            for place, part in zip(self._heads_first(run, len(parts)), parts, strict=True):
                place.copy_(part.view(place.shape))
        return rows

    def _heads_first(self, run: Tensor, parts: int) -> Tensor:
        return run.view(*run.shape[:2], parts, self._heads, -1).permute(2, 0, 3, 1, 4)


class _LastLayer(_Layer):
    """As in `models.packed`: the key weights move onto the one query, and the value weights apply after the sum."""

    def _projections(self, scale: float) -> tuple[Tensor, Tensor]:
        return self._block.query.weight * scale, self._block.query.bias * scale

    def _attention(self, batch: Batch, states: Tensor) -> tuple[Tensor, Back]:
        block, texts, counts = self._block, len(batch.texts), [count for count, _ in batch.shapes]
        keys, values = (layer.weight.unflatten(0, (self._heads, -1)) for layer in (block.key, block.value))

        def widen(rows: Tensor, weight: Tensor) -> tuple[Tensor, ...]:
            return torch.split(
                torch.einsum("thk,hkd->thd", rows[:texts].float().unflatten(1, (self._heads, -1)), weight), counts
            )

        def narrow(runs: list[Tensor], weight: Tensor) -> Tensor:
            return pad_rows(torch.einsum("thd,hkd->thk", torch.cat(runs), weight).flatten(1))

        first = pad_rows(states[batch.starts])
        runs = zip(widen(self._project.forward(first), keys), runs_of(states, batch.shapes), strict=True)
        attended = [attend(probe, run, run) for probe, run in runs]
        mixed = self._mix.forward(narrow([result for result, _ in attended], values) + block.value.bias)

        def back(gradient: Tensor, method: Method) -> Tensor:
            runs = zip(attended, widen(self._mix.back(gradient), values), strict=True)
            parts = [unattend(run, method) for (_, unattend), run in runs]
            rows = pad_rows(torch.cat([key.add_(value).flatten(0, 1) for _, key, value in parts]))
            own = gradient + self._project.back(narrow([probe for probe, _, _ in parts], keys))
            return rows.index_add_(0, batch.starts, own[:texts])

        return first + mixed, back
