"""InfoBERT (Wang et al. 2021): within FreeLB, the embeddings are to tell less about the input, and those of the
anchor words, which are neither useless nor fragile, more about the sentence."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.training.defences.freelb import Freelb
from textward.training.parts import Lesson, Setup, Step

_HIDDEN = 300
_ANCHOR_RANKS = 0.5, 0.9


class Infobert(Freelb):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._parts = setup.anatomy("reads a Transformer's embedding layer and its first token's last state")
        width = self._parts.pool.in_features
        self.critic = Critic(width)

    def teach(self, lesson: Lesson) -> None:
        self._last_shift: Tensor | None = None
        super().teach(lesson)

    def step(self, lesson: Lesson, shift: Tensor) -> Step:
        seen: list[Tensor] = []
        with (
            self._parts.embeddings.register_forward_hook(lambda _, __, output: seen.append(output.float())),
            self._parts.pool.register_forward_hook(lambda _, inputs, __: seen.append(inputs[0].float())),
        ):
            step = super().step(lesson, shift)
        (tokens, sentences), real = seen, lesson.batch.mask[..., 0].bool()
        # Later passes rank by the gradient of the pass before, which saves a backward pass each.
        last = self._last_shift
        gradient = torch.autograd.grad(step.total, shift, retain_graph=True)[0] if last is None else last.grad
        assert gradient is not None
        self._last_shift = shift
        step.losses["compression"] = self.strength * self.settings.beta * upper_bound(tokens[real])
        if (chosen := anchors(gradient.double().norm(dim=2), real)).any():
            bound = self.critic.lower_bound(tokens[chosen], sentences, chosen.nonzero()[:, 0])
            step.losses["anchors"] = -self.settings.anchor_weight * bound
        return step


class Critic(nn.Module):
    """Its first layer is split in two, so that it reads each word and sentence once and not once for every pair."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.on_word, self.on_sentence = nn.Linear(width, _HIDDEN), nn.Linear(width, _HIDDEN, bias=False)
        self.judge = nn.Linear(_HIDDEN, 1)

    def lower_bound(self, words: Tensor, sentences: Tensor, owners: Tensor) -> Tensor:
        """InfoNCE, for the information that a word has about its own sentence."""
        hidden = torch.relu(self.on_word(words)[:, None] + self.on_sentence(sentences))
        scores = functional.softplus(self.judge(hidden))[..., 0]
        return math.log(len(sentences)) - functional.cross_entropy(scores, owners)


def upper_bound(tokens: Tensor) -> Tensor:
    """The sampled contrastive bound on what the embeddings tell of the input."""
    others = tokens.index_select(0, torch.randperm(len(tokens), device=tokens.device))
    return (tokens - others).square().sum(dim=1).mean() / 2


def anchors(norms: Tensor, real: Tensor) -> Tensor:
    ranks, count = norms.masked_fill(~real, torch.inf).argsort(dim=1).argsort(dim=1), real.sum(dim=1, keepdim=True)
    low, high = ((count * share).long() for share in _ANCHOR_RANKS)
    return (low <= ranks) & (ranks < high)
