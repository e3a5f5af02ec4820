"""A BERT-style model's forward pass for training on a processor: the same function, at about half the cost.

The last layer computes the first token alone, and dropout draws its masks from a pool.
"""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.models.packed import Anatomy, Block

_POOL, _WINDOW = 1 << 22, 1 << 21


class QuickDropout(nn.Dropout):
    """Drawing a random number for every element takes a sixth of a processor's time."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not 0 < self.p < 1:
            return super().forward(values)
        pool, count = _mask_pool(self.p), values.numel()
        starts = torch.randint(_POOL - _WINDOW, (count // _WINDOW + 1,)).tolist()
        windows = [pool[start : start + _WINDOW] for start in starts]
        return values * (torch.cat(windows) if len(windows) > 1 else windows[0])[:count].view(values.shape)


@cache
def _mask_pool(rate: float) -> Tensor:
    return (torch.rand(_POOL, generator=torch.Generator().manual_seed(0)) >= rate) / (1 - rate)


class QuickPass(nn.Module):
    """Gives what the last linear layer reads. It calls the model's own embeddings, norms and pooler, so hooks work."""

    def __init__(self, parts: Anatomy, config: object) -> None:
        super().__init__()
        self._parts = parts
        self._before_pool, self._after_pool, self._on_mix, self._on_output, self._on_attention = map(
            QuickDropout, _dropout_rates(config)
        )

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        parts = self._parts
        names = ["input_ids"] + ["token_type_ids"] * hasattr(parts.embeddings, "token_type_embeddings")
        states = parts.embeddings(**{name: inputs[name] for name in names if name in inputs})
        hidden = ((inputs["attention_mask"][:, None, None] - 1) * 1e30).repeat(1, parts.heads, 1, 1)
        for block in parts.blocks[:-1]:
            states = self._layer(block, states, states, hidden)
        first = self._layer(parts.blocks[-1], states[:, :1], states, hidden)[:, 0]
        features: Tensor = self._after_pool(parts.squash(parts.pool(self._before_pool(first))))
        return features

    def _layer(self, block: Block, asking: Tensor, states: Tensor, hidden: Tensor) -> Tensor:
        reduced = states.to(torch.get_autocast_dtype("cpu")) if torch.is_autocast_enabled("cpu") else states
        query, key, value = (
            layer(rows).unflatten(2, (self._parts.heads, -1)).transpose(1, 2).contiguous()
            for layer, rows in (
                (block.query, reduced[:, : asking.shape[1]]),
                (block.key, reduced),
                (block.value, reduced),
            )
        )
        # On long texts, a few heads at a time stay in the cache, and their dropout mask is a view of the pool.
        heads = max(1, (_WINDOW - 1) // (asking.shape[1] * states.shape[1]))
        groups = zip(*(each.flatten(0, 1).split(heads) for each in (query, key, value, hidden)), strict=True)
        attended = torch.cat([self._attend(*group) for group in groups]).view_as(query).transpose(1, 2).flatten(2)
        asking = block.attention_norm(asking + self._on_mix(block.mix(attended)))
        output: Tensor = block.output_norm(asking + self._on_output(block.down(functional.gelu(block.up(asking)))))
        return output

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, hidden: Tensor) -> Tensor:
        weights = torch.add(hidden, query @ key.mT, alpha=query.shape[-1] ** -0.5).softmax(dim=-1)
        attended: Tensor = self._on_attention(weights) @ value
        return attended


def _dropout_rates(config: object) -> tuple[float, ...]:
    """Before and after the pooler, after attention, after the feed-forward layer, and on the attention weights."""
    rates = vars(config)
    if "seq_classif_dropout" in rates:
        return 0, rates["seq_classif_dropout"], 0, rates["dropout"], rates["attention_dropout"]
    hidden = rates["hidden_dropout_prob"]
    head = hidden if rates.get("classifier_dropout") is None else rates["classifier_dropout"]
    is_bert = type(config).__name__ == "BertConfig"
    return 0 if is_bert else head, head, hidden, hidden, rates["attention_probs_dropout_prob"]
