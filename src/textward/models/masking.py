"""RSMI's masking (Moon et al. 2023): the tokens that a model's answer leans on most are hidden from it."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor

from textward.models.engines import batches
from textward.models.plain_pass import PlainPass
from textward.models.scores import Floats
from textward.models.tokens import Encoder, Tokens
from textward.text.edits import Fields

NOISY_LAYERS = slice(None, None, 3)

_TIE = 1e-3  # a share of the larger value, and far more than its batch moves it
_FIRST_VOTES, _SECOND_VOTES = 5, 50
_SPARE_CANDIDATES = 3  # the paper draws its two masks from five


class Masking(BaseModel):
    model_config = ConfigDict(frozen=True)

    masks: int = Field(ge=0)
    sigma: float = Field(ge=0)
    inference: Literal["mean", "sample"]

    def steady(self) -> Self:
        return self.model_copy(update={"inference": "mean"})

    def to_json(self) -> str:
        return self.model_dump_json()


class Ranking:
    """A text's own tokens by falling size of gradient, and how many of them are masked."""

    def __init__(self, sizes: NDArray[np.float32], maskable: NDArray[np.bool_], masks: int) -> None:
        places = np.flatnonzero(maskable)
        self.order = places[np.argsort(-sizes[places], kind="stable")]
        self.count = max(0, min(masks, len(places) - 1))  # with nothing left, all short texts would get one answer
        self.masked = self.order[: self.count]
        self.tied = self.count > 0 and sizes[self.order[self.count]] >= (1 - _TIE) * sizes[self.masked[-1]]

    def drawn(self, random: np.random.Generator) -> NDArray[np.intp]:
        return random.permutation(self.order[: self.count + _SPARE_CANDIDATES])[: self.count]


def symbols(tokenizer: Any) -> list[int]:
    """The ids that are never masked. An unknown token stands for a word of the text."""
    return [symbol for symbol in tokenizer.all_special_ids if symbol != tokenizer.unk_token_id]


class MaskedEncoder(Encoder):
    """Gives the tokens that the model answers on, so every engine predicts with the masks.

    They are always chosen in float32: another choice would move a margin by more than any tolerance.
    """

    def __init__(self, encoder: Encoder, model: Any, masking: Masking) -> None:
        super().__init__(encoder.tokenizer, encoder.max_length, encoder.code)
        self._pass, self._masking, self._classes = PlainPass(model), masking, model.config.num_labels
        self._symbols, self._mask = symbols(self.tokenizer), self.tokenizer.mask_token_id

    def encode(self, inputs: Sequence[Fields]) -> list[Tokens]:
        tokens = super().encode(inputs)
        return [self._hidden(text, ranking.masked) for text, ranking in zip(tokens, self._ranked(tokens), strict=True)]

    def located(self, inputs: Sequence[Fields]) -> tuple[list[Tokens], list[NDArray[np.intp]]]:
        """A mask has the place of the token that it hides."""
        return self.encode(inputs), super().located(inputs)[1]

    def masks_in(self, tokens: Tokens) -> NDArray[np.bool_]:
        return np.isin(tokens.ids, self._mask)

    def voted(self, inputs: Sequence[Fields], random: np.random.Generator) -> Floats:
        """The mean logits of a few noisy passes or, where those disagree, of many whose masks vary too."""
        tokens = super().encode(inputs)
        texts = list(zip(tokens, self._ranked(tokens), strict=True))
        first = self._noisy(
            [self._hidden(text, own.masked) for text, own in texts for _ in range(_FIRST_VOTES)], random
        )
        first = first.reshape(len(texts), _FIRST_VOTES, self._classes)
        # Of five votes, only a unanimous count passes the paper's binomial test.
        logits, split = first.mean(axis=1), np.flatnonzero(np.ptp(first.argmax(axis=2), axis=1))
        for row in split:
            text, own = texts[row]
            copies = [self._hidden(text, own.drawn(random)) for _ in range(_SECOND_VOTES)]
            logits[row] = self._noisy(copies, random).mean(axis=0)
        return np.asarray(logits)

    def _noisy(self, tokens: Sequence[Tokens], random: np.random.Generator) -> Floats:
        device, logits = self._pass.device, np.empty((len(tokens), self._classes))
        generator = torch.Generator(device).manual_seed(int(random.integers(2**63)))

        def disturb(layer: int, states: Tensor) -> Tensor:
            if layer % NOISY_LAYERS.step:
                return states
            return states.add_(torch.randn(states.shape, generator=generator, device=device), alpha=self._masking.sigma)

        for batch in batches(tokens, device, 1.0):
            logits[batch] = self._pass.logits([tokens[row] for row in batch], disturb).cpu().numpy()
        return logits

    def _ranked(self, tokens: Sequence[Tokens]) -> list[Ranking]:
        distinct, found = list(dict.fromkeys(tokens)), {}
        for batch in batches(distinct, self._pass.device, 1.0):
            texts = [distinct[position] for position in batch]
            for text, (ranking, tied) in zip(texts, self._rankings(texts), strict=True):
                # Rounding would settle a tie, and differently in each batch. Alone, a text always rounds alike.
                found[text] = self._rankings([text])[0][0] if tied and len(texts) > 1 else ranking
        return [found[text] for text in tokens]

    def _rankings(self, texts: Sequence[Tokens]) -> list[tuple[Ranking, bool]]:
        """Each with whether it is a close call: between two tokens, or between two classes for runner-up."""
        logits, sizes = self._pass.margin_gradients(texts)
        falling = logits.sort(dim=1, descending=True).values
        rivals_tie = (falling[:, 1:2] - falling[:, 2:3] <= _TIE * falling.abs().amax(dim=1, keepdim=True)).any(dim=1)
        rankings = [
            Ranking(own.numpy(), ~np.isin(text.ids, self._symbols), self._masking.masks)
            for text, own in zip(texts, sizes.cpu().split([len(text.ids) for text in texts]), strict=True)
        ]
        return [(ranking, ranking.tied or tie) for ranking, tie in zip(rankings, rivals_tie.tolist(), strict=True)]

    def _hidden(self, text: Tokens, places: NDArray[np.intp]) -> Tokens:
        ids = list(text.ids)
        for place in places.tolist():
            ids[place] = self._mask
        return Tokens(tuple(ids), text.types)
