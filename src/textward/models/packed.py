"""BERT-style classifiers on unpadded tokens, with a last layer that computes the first token only."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.models.kernels import (
    Int8Product,
    Product,
    floating_feed_forward,
    floating_product,
    int8_feed_forward,
    pad_rows,
)
from textward.models.tokens import Tokens

Shapes = list[tuple[int, int]]
"""Runs of texts in a packed batch: how many, and of what length."""


class Block(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    mix: nn.Linear
    attention_norm: nn.Module
    up: nn.Linear
    down: nn.Linear
    output_norm: nn.Module


class Anatomy(NamedTuple):
    embeddings: nn.Module
    blocks: list[Block]
    heads: int
    pool: nn.Linear
    squash: Callable[[Tensor], Tensor]
    decide: nn.Linear

    def classify(self, first: Tensor) -> Tensor:
        """From the first token's last state to logits."""
        logits: Tensor = self.decide(self.squash(self.pool(first)))
        return logits


def anatomy(model: Any) -> Anatomy | None:
    """The parts of a model, if it is of a family whose forward pass we know."""
    config, base, family = model.config, model.base_model, type(model).__name__
    if family == "DistilBertForSequenceClassification" and config.activation == "gelu":
        names = "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm ffn.lin1 ffn.lin2"
        blocks = _blocks(base.transformer.layer, names + " output_layer_norm")
        return Anatomy(base.embeddings, blocks, config.n_heads, model.pre_classifier, torch.relu, model.classifier)
    bert = family == "BertForSequenceClassification"
    roberta = family in (f"{name}ForSequenceClassification" for name in ("Roberta", "XLMRoberta", "Camembert"))
    if not (bert or roberta) or config.hidden_act != "gelu" or config.is_decoder:
        return None
    names = "attention.self.query attention.self.key attention.self.value attention.output.dense"
    names += " attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"
    head = model.classifier
    pool, decide = (base.pooler.dense, head) if bert else (head.dense, head.out_proj)
    blocks = _blocks(base.encoder.layer, names)
    return Anatomy(base.embeddings, blocks, config.num_attention_heads, pool, torch.tanh, decide)


def _blocks(layers: nn.ModuleList, names: str) -> list[Block]:
    return [Block._make(map(layer.get_submodule, names.split())) for layer in layers]


class _Layer(NamedTuple):
    block: Block
    project: Product
    mix: Product
    feed_forward: Product

    def finish(self, states: Tensor, attended: Tensor) -> Tensor:
        """All that follows attention. It overwrites `states`."""
        states = self.block.attention_norm(states.add_(self.mix(attended)))
        result: Tensor = self.block.output_norm(states.add_(self.feed_forward(states)))
        return result


class PackedModel:
    """Matrix products are in `dtype`, or in 8 bits if there are texts to calibrate on. All else is float32."""

    def __init__(self, parts: Anatomy, dtype: torch.dtype, calibration: Sequence[Tokens] = ()) -> None:
        self.parts = parts
        self._device = parts.blocks[0].up.weight.device
        *inner, self._last = parts.blocks
        if calibration:
            self.layers = list(self._int8_layers(inner, calibration))
        else:
            self.layers = [_floating_layer(block, dtype) for block in inner]
        self._last_query, self._last_mix = (
            floating_product(linear.weight, linear.bias, torch.float32) for linear in (self._last.query, self._last.mix)
        )
        self._last_feed_forward = floating_feed_forward(self._last.up, self._last.down, torch.float32)

    def __call__(self, batch: Sequence[Tokens]) -> Tensor:
        """Logits. The batch is quickest when sorted by length."""
        states, shapes = self._embed(batch)
        for layer in self.layers:
            states = layer.finish(states, self._attend(layer.project(states), shapes))
        runs = runs_of(states, shapes)

        def pool(probes: Tensor) -> Tensor:
            by_run = zip(probes.split([len(run) for run in runs]), runs, strict=True)
            return torch.cat([(probe @ run.mT).softmax(dim=2) @ run for probe, run in by_run])

        return self.conclude(torch.cat([run[:, 0] for run in runs]), pool)

    def _int8_layers(self, blocks: list[Block], texts: Sequence[Tokens]) -> Iterator[_Layer]:
        states, shapes = self._embed(texts)
        real = _token_count(shapes)
        for block in blocks:
            project = Int8Product(*joined_projections(block), states[:real])
            attended = self._attend(project(states), shapes)
            mix = Int8Product(block.mix.weight, block.mix.bias, attended[:real])
            states = block.attention_norm(states + mix(attended))
            feed_forward = int8_feed_forward(block.up, block.down, states[:real])
            states = block.output_norm(states + feed_forward(states))
            yield _Layer(block, project, mix, feed_forward)

    def _embed(self, batch: Sequence[Tokens]) -> tuple[Tensor, Shapes]:
        states, shapes = embed(self.parts.embeddings, batch, self._device)
        return pad_rows(states), shapes

    def _attend(self, projected: Tensor, shapes: Shapes) -> Tensor:
        attended = projected.new_empty(len(projected), projected.shape[1] // 3)
        attended[_token_count(shapes) :] = 0
        for run, result in zip(runs_of(projected, shapes), runs_of(attended, shapes), strict=True):
            query, key, value = run.unflatten(2, (3, self.parts.heads, -1)).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value)
            result.unflatten(2, (self.parts.heads, -1)).copy_(mixed.transpose(1, 2))
        return attended

    def conclude(self, first: Tensor, pool: Callable[[Tensor], Tensor]) -> Tensor:
        """The last layer and the head. With one query for each text, keys and values need not be projected token by
        token: the key weights move onto the query, `pool` weighs the states by it, and the value weights follow."""
        block, heads = self._last, self.parts.heads
        count, first = len(first), pad_rows(first)
        query = self._last_query(first)[:count].unflatten(1, (heads, -1))
        probes = torch.einsum(
            "thk,hkd->thd", query * query.shape[2] ** -0.5, block.key.weight.unflatten(0, (heads, -1))
        )
        attended = torch.einsum("thd,hkd->thk", pool(probes), block.value.weight.unflatten(0, (heads, -1)))
        first = block.attention_norm(first + self._last_mix(pad_rows(attended.flatten(1) + block.value.bias)))
        return self.parts.classify(block.output_norm(first + self._last_feed_forward(first))[:count])


def embed(embeddings: nn.Module, batch: Sequence[Tokens], device: torch.device) -> tuple[Tensor, Shapes]:
    pieces, shapes = [], []
    for length, run in groupby(batch, key=lambda tokens: len(tokens.ids)):
        ids, types = zip(*run, strict=True)
        arguments = {"input_ids": torch.tensor(ids, device=device)}
        if types[0] is not None and hasattr(embeddings, "token_type_embeddings"):
            arguments["token_type_ids"] = torch.tensor(types, device=device)
        pieces.append(embeddings(**arguments).flatten(0, 1))
        shapes.append((len(ids), length))
    return torch.cat(pieces), shapes


def _floating_layer(block: Block, dtype: torch.dtype) -> _Layer:
    project = floating_product(*joined_projections(block), dtype)
    mix = floating_product(block.mix.weight, block.mix.bias, dtype)
    return _Layer(block, project, mix, floating_feed_forward(block.up, block.down, dtype))


def joined_projections(block: Block) -> tuple[Tensor, Tensor]:
    projections = block.query, block.key, block.value
    return torch.cat([linear.weight for linear in projections]), torch.cat([linear.bias for linear in projections])


def _token_count(shapes: Shapes) -> int:
    return sum(count * length for count, length in shapes)


def runs_of(rows: Tensor, shapes: Shapes) -> list[Tensor]:
    """Views of shape (texts, length, width)."""
    sizes = [count * length for count, length in shapes]
    return [run.unflatten(0, shape) for run, shape in zip(rows[: sum(sizes)].split(sizes), shapes, strict=True)]
