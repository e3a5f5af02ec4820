"""The synonyms that can take a word's place by changing one token, for methods that work on token vectors."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from textward.errors import InputError
from textward.models.tokens import Encoder
from textward.text.edits import Fields
from textward.text.lexicon import Lexicon, Source
from textward.text.words import context_of, split_words

_REMEMBERED_WORDS = 100_000
_SAMPLED_TEXTS = 500


class Choices(NamedTuple):
    """A row for each token of a batch that has substitutes."""

    places: Tensor
    """The text, and the token in it."""
    ids: Tensor
    """The token itself, then its substitutes, then the token again as filling."""
    used: Tensor
    """False at the filling."""


class Substitutes:
    def __init__(self, encoder: Encoder, lexicon: Lexicon, source: Source, most: int | None = None) -> None:
        self._encoder, self._lexicon, self._source, self._most = encoder, lexicon, source, most
        self._single_tokens = lru_cache(_REMEMBERED_WORDS)(self._look_up)

    def of(self, texts: Sequence[Fields], inputs: dict[str, Tensor]) -> Choices:
        """`inputs` are the texts as the encoder pads them."""
        starts = inputs["attention_mask"].argmax(dim=1).tolist()
        found = [((text, starts[text] + token), ids) for text, token, ids in self._found(texts)]
        width = max((len(ids) for _, ids in found), default=1)
        return Choices(
            torch.tensor([place for place, _ in found], dtype=torch.long).view(-1, 2),
            torch.tensor([ids + ids[:1] * (width - len(ids)) for _, ids in found], dtype=torch.long).view(-1, width),
            torch.arange(width) < torch.tensor([len(ids) for _, ids in found], dtype=torch.long)[:, None],
        )

    def require_some(self, texts: Sequence[Fields], method: str) -> None:
        if not any(self._found(texts[:: max(1, len(texts) // _SAMPLED_TEXTS)])):
            raise InputError(
                f"The method {method} trains on English synonyms that are one token of the model, and found none "
                "in this data. Choose another method."
            )

    def _found(self, texts: Sequence[Fields]) -> Iterator[tuple[int, int, tuple[int, ...]]]:
        for text, (fields, tokens, places) in enumerate(zip(texts, *self._encoder.located(texts), strict=True)):
            spans = places.tolist()
            token_ending = {(field, end): token for token, (field, _, end) in enumerate(spans)}
            seen = tuple(field[:count] for field, count in zip(fields, self._encoder.visible(fields), strict=True))
            words = split_words(seen)
            for position, word in enumerate(words):
                token = token_ending.get((word.field, word.end))
                if (
                    token is None
                    or word.is_address
                    or fields[word.field][spans[token][1] : word.end].strip() != word.text
                ):
                    continue
                synonyms = self._lexicon.fitting(word.text, context_of(words, position), self._source)
                space = " " * fields[word.field][word.start - 1 : word.start].isspace()
                ids = tuple(dict.fromkeys((tokens.ids[token], *self._single_tokens(space, tuple(synonyms)))))
                if len(ids) > 1:
                    yield text, token, ids[: self._most and self._most + 1]

    def _look_up(self, space: str, words: tuple[str, ...]) -> tuple[int, ...]:
        pieces = self._encoder.pieces([space + word for word in words]) if words else []
        return tuple(ids[0] for ids in pieces if len(ids) == 1 and ids[0] != self._encoder.tokenizer.unk_token_id)
