"""Estimating the logits of variants of one text by computing only a few tokens of each.

Those are the changed tokens, the few that attend to them most, and the first token. They read every other token as
it is in the base text, which is computed once. So a variant costs about five tokens, however long it is.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeGuard

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textward.models.kernels import pad_rows
from textward.models.packed import PackedModel
from textward.models.quick_tokens import quick_encoder
from textward.models.scores import Scores
from textward.models.tokens import Encoder, Tokens, length_batches
from textward.models.variants import SHORTLIST, Variants

_JOINING = ((0.25, 2), (0.45, 2))  # at what share of the depth how many more tokens are computed
_FIRST_TOKEN_JOINS = 0.65
_FOLLOWERS = 4  # their cost and the first token's, in tokens that go through every layer
_WORTHWHILE = 0.7  # of the cost of scoring them all
_FEWEST_LAYERS = 3  # before the last
_TEAM = 16  # variants that share one masked attention
_ROWS_AT_ONCE = 2048
_SPARE_WINDOW = 64  # a longer variant must not lose its last tokens, or it would differ there too


class _Change(NamedTuple):
    """The base's tokens from `start` to `end` become `ids`."""

    start: int
    end: int
    ids: tuple[int, ...]


def can_sketch(forward: object) -> TypeGuard[PackedModel]:
    return isinstance(forward, PackedModel) and len(forward.layers) >= _FEWEST_LAYERS


class Sketcher:
    def __init__(self, model: PackedModel, encoder: Encoder) -> None:
        self._model = model
        self._encoder = encoder
        self._wide = quick_encoder(Encoder(encoder.tokenizer, encoder.max_length + _SPARE_WINDOW, encoder.code))
        depth = len(model.layers)
        self._joining = [sum(count for at, count in _JOINING if int(at * depth) == layer) for layer in range(depth)]
        self._first_joins = int(_FIRST_TOKEN_JOINS * depth)

    @torch.no_grad()
    def __call__(self, requests: Sequence[Variants]) -> list[Scores | None]:
        aligned = {index: found for index, request in enumerate(requests) if (found := self._aligned(request))}
        indices, costs = list(aligned), [_cost(*found) for found in aligned.values()]
        logits: dict[int, Scores] = {}
        for batch in length_batches(costs, _ROWS_AT_ONCE, 1.0):
            chosen = [indices[position] for position in batch]
            sheets = [_Sheet(self._model, *aligned[index]) for index in chosen]
            logits.update(zip(chosen, self._logits(sheets), strict=True))
        return list(map(logits.get, range(len(requests))))

    def _aligned(self, request: Variants) -> tuple[Tokens, list[_Change]] | None:
        inputs = request.base_and_inputs()
        unread = [len(text) - end for text, end in zip(inputs[0], self._encoder.visible(inputs[0]), strict=True)]
        base, *variants = self._wide.encode(
            [
                tuple(text[: max(0, len(text) - cut)] for text, cut in zip(fields, unread, strict=True))
                for fields in inputs
            ]
        )
        changes = [_change(base.ids, variant.ids) for variant in variants]
        spent = _cost(base, changes) + SHORTLIST * len(base.ids)
        fits = len(base.ids) <= self._encoder.max_length and all(change.start for change in changes)
        return (base, changes) if fits and spent <= _WORTHWHILE * len(changes) * len(base.ids) else None

    def _logits(self, sheets: Sequence[_Sheet]) -> list[Scores]:
        states = torch.cat([sheet.embedded for sheet in sheets])
        for depth, layer in enumerate(self._model.layers):
            projected = layer.project(pad_rows(states)).float()
            steps = [
                sheet.attend(own, own_projected, self._joining[depth], depth == self._first_joins)
                for sheet, own, own_projected in zip(
                    sheets, _split(states, sheets), _split(projected, sheets), strict=True
                )
            ]
            kept, attended = (torch.cat(pieces) for pieces in zip(*chain.from_iterable(steps), strict=True))
            states = layer.finish(pad_rows(kept), pad_rows(attended))[: len(kept)]
        teams = [each for sheet, own in zip(sheets, _split(states, sheets), strict=True) for each in sheet.ends(own)]

        def pool(probes: Tensor) -> Tensor:
            by_team = zip(probes.split([len(team.first) for team in teams]), teams, strict=True)
            return torch.cat(
                [
                    (probe @ team.rows.T).masked_fill_(~team.sees[:, None], -torch.inf).softmax(dim=2) @ team.rows
                    for probe, team in by_team
                ]
            )

        logits = self._model.conclude(torch.cat([team.first for team in teams]), pool).numpy().astype(np.float64)
        bounds = np.cumsum([sheet.variants for sheet in sheets])[:-1]
        return [Scores.checked(own, "logits") for own in np.split(logits, bounds)]


class _End(NamedTuple):
    """What the last layer reads for a team."""

    first: Tensor
    rows: Tensor
    sees: Tensor


class _Team:
    """A few variants, and the rows that are computed for them."""

    def __init__(self, length: int, changes: Sequence[_Change]) -> None:
        starts, ends = (torch.tensor(bounds)[:, None] for bounds in list(zip(*changes, strict=True))[:2])
        places = torch.arange(length)
        self.reads_base = (places < starts) | (places >= ends)
        self.disturbance = (~self.reads_base).float()
        """How far each of the base's tokens has moved in each variant. An insertion counts for the token after it."""
        self.disturbance.scatter_(1, starts, 1.0)
        self.owners = torch.tensor([row for row, change in enumerate(changes) for _ in change.ids], dtype=torch.long)
        self.sources = torch.full_like(self.owners, -1)
        """The base's token that each row stands for, unless it is a new one."""

    @property
    def sees(self) -> Tensor:
        """For each variant, which of the base's rows and then of the team's make up its text."""
        return torch.cat([self.reads_base, torch.arange(len(self.reads_base))[:, None] == self.owners], dim=1)

    def most_affected(self, base: Tensor, own: Tensor, attention: Tensor, count: int) -> Tensor:
        """For each variant, the tokens that attend most to what has moved, and are most attended to themselves."""
        old = self.sources >= 0
        moved = (own[old] - base[self.sources[old]]).norm(dim=1) / base.norm(dim=1).mean()
        self.disturbance[self.owners[old], self.sources[old]] = 2 * moved
        affected = self.disturbance @ attention.square().sum(dim=0).T * attention.mean(dim=(0, 1)).sqrt()
        affected.masked_fill_(~self.reads_base, -1)
        return 1 + affected[:, 1:].topk(min(count, len(base) - 1), dim=1).indices

    def take_over(self, tokens: Tensor) -> Tensor:
        """Each variant computes its `tokens` from now on. Returns the base's rows that the new rows start from."""
        free = self.reads_base.gather(1, tokens)
        owners, sources = free.nonzero()[:, 0], tokens[free]
        self.reads_base[owners, sources] = False
        self.owners, self.sources = torch.cat([self.owners, owners]), torch.cat([self.sources, sources])
        return sources


class _Sheet:
    """One base with its variants. Its rows are the base's tokens, and then each team's."""

    def __init__(self, model: PackedModel, base: Tokens, changes: Sequence[_Change]) -> None:
        self.variants = len(changes)
        self._heads, self._length = model.parts.heads, len(base.ids)
        self._teams = [_Team(self._length, changes[at : at + _TEAM]) for at in range(0, len(changes), _TEAM)]
        # The tokens after a change keep their old positions.
        new_places = (change.start + step for change in changes for step in range(len(change.ids)))
        places = torch.tensor([*range(self._length), *new_places]).clamp_(max=self._length - 1)
        ids = torch.tensor([*base.ids, *chain.from_iterable(change.ids for change in changes)])
        embeddings = model.parts.embeddings
        first_position = getattr(embeddings, "padding_idx", -1) + 1  # RoBERTa counts on from its padding
        arguments = {"input_ids": ids[None], "position_ids": places[None] + first_position}
        if hasattr(embeddings, "token_type_embeddings"):
            arguments["token_type_ids"] = torch.tensor(base.types or [0] * self._length)[places][None]
        self.embedded: Tensor = embeddings(**arguments)[0]

    @property
    def sizes(self) -> list[int]:
        return [self._length, *(len(team.owners) for team in self._teams)]

    def attend(self, states: Tensor, projected: Tensor, joining: int, first: bool) -> list[tuple[Tensor, Tensor]]:
        """The states of the base and of each team, after more tokens have joined, with what their attention read."""
        (base, *owns), (base_projected, *owns_projected) = states.split(self.sizes), projected.split(self.sizes)
        query, key, value = self._by_head(base_projected)
        attention = (query @ key.mT).mul_(key.shape[2] ** -0.5).softmax(dim=2)
        steps = [(base, (attention @ value).transpose(0, 1).flatten(1))]
        for team, own, own_projected in zip(self._teams, owns, owns_projected, strict=True):
            tokens = torch.zeros(len(team.reads_base), int(first), dtype=torch.long)
            if joining:
                tokens = torch.cat([tokens, team.most_affected(base, own, attention, joining)], dim=1)
            joined = team.take_over(tokens)
            query, key, value = self._by_head(torch.cat([base_projected, own_projected, base_projected[joined]]))
            read = functional.scaled_dot_product_attention(
                query[None, :, self._length :], key[None], value[None], team.sees[team.owners]
            )
            steps.append((torch.cat([own, base[joined]]), read[0].transpose(0, 1).flatten(1)))
        return steps

    def ends(self, states: Tensor) -> Iterator[_End]:
        base, *owns = states.split(self.sizes)
        for team, own in zip(self._teams, owns, strict=True):
            yield _End(own[team.sources == 0], torch.cat([base, own]), team.sees)

    def _by_head(self, projected: Tensor) -> Tensor:
        return torch.unflatten(projected, 1, (3, self._heads, -1)).permute(1, 2, 0, 3)


def _split(rows: Tensor, sheets: Sequence[_Sheet]) -> Sequence[Tensor]:
    sizes = [sum(sheet.sizes) for sheet in sheets]
    pieces: Sequence[Tensor] = rows[: sum(sizes)].split(sizes)
    return pieces


def _change(base: tuple[int, ...], variant: tuple[int, ...]) -> _Change:
    shorter = min(len(base), len(variant))
    start = next((at for at in range(shorter - 1) if base[at] != variant[at]), max(0, shorter - 1))
    kept = next((at for at in range(shorter - start) if base[-1 - at] != variant[-1 - at]), shorter - start)
    return _Change(start, len(base) - kept, variant[start : len(variant) - kept])


def _cost(base: Tokens, changes: Sequence[_Change]) -> int:
    return len(base.ids) + sum(len(change.ids) + _FOLLOWERS for change in changes)
