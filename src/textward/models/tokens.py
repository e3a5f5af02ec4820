"""From texts to token ids, and from token ids to batches with little padding."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from textward.text.edits import Fields
from textward.text.synonym_code import SynonymCode

_SURROGATE = re.compile("[\ud800-\udfff]")
_CHARACTERS_PER_TOKEN = 32  # generous: this many for each token all but surely fill the window
_LONGEST_KNOWN_WORD = 100  # to WordPiece
_ENCODED_AT_ONCE = 512


class Tokens(NamedTuple):
    ids: tuple[int, ...]
    types: tuple[int, ...] | None


class Encoder:
    """A Hugging Face tokenizer with a window, whose cost hardly grows with what lies beyond the window.

    With a `code`, tokens are those of the coded text, and offsets are still in the text as it was given.
    """

    def __init__(self, tokenizer: Any, max_length: int, code: SynonymCode | None = None) -> None:
        self.tokenizer = tokenizer
        self.max_length = max_length
        self.code = code
        self._enough = max_length * _CHARACTERS_PER_TOKEN
        self._endless_word = re.compile(
            rf"(?<![^\W_])([^\W_]{{{max(self._enough // 4, _LONGEST_KNOWN_WORD + 1)}}})[^\W_]+"
        )

    def encode(self, inputs: Sequence[Fields]) -> list[Tokens]:
        tokens: list[Tokens] = []
        for start in range(0, len(inputs), _ENCODED_AT_ONCE):
            tokens += _tokens(self._call(list(map(self._shortened, inputs[start : start + _ENCODED_AT_ONCE]))))
        return tokens

    def located(self, inputs: Sequence[Fields]) -> tuple[list[Tokens], list[NDArray[np.intp]]]:
        """Also each token's field, start and end. A special token's field is -1."""
        shortened = list(map(self._shortened, inputs))
        batch = self._call(shortened)
        places: list[NDArray[np.int64]] = [
            np.column_stack(
                [[-1 if field is None else field for field in text.sequence_ids], np.reshape(text.offsets, (-1, 2))]
            )
            for text in batch.encodings
        ]
        for fields, short, own in zip(inputs, shortened, places, strict=True):
            for field, text in enumerate(fields):
                if self.code:
                    inside = own[:, 0] == field
                    own[inside, 1:] = self.code.original_spans(short[field], own[inside, 1:])
                # Cutting the middle out of an enormous word moved all that follows it.
                for cut in () if text.startswith(short[field]) else self._endless_word.finditer(text):
                    own[:, 1:][(own[:, :1] == field) & (own[:, 1:] >= cut.end(1))] += cut.end() - cut.end(1)
        return _tokens(batch), places

    def pieces(self, words: Sequence[str]) -> list[list[int]]:
        """The ids of each word on its own."""
        ids: list[list[int]] = self._call([(word,) for word in words], add_special_tokens=False)["input_ids"]
        return ids

    def visible(self, fields: Fields) -> tuple[int, ...]:
        """How many leading characters of each field fit the window."""
        whole = tuple(map(len, fields))
        if not self.tokenizer.is_fast or self.tokenizer.truncation_side != "right":
            return whole
        [tokens], [places] = self.located([fields])
        if len(tokens.ids) < self.max_length:
            return whole
        ends = {field: end for field, _, end in places.tolist()}
        return tuple(ends.get(field, 0) for field in range(len(fields)))

    def padded(self, batch: Sequence[Tokens], device: torch.device) -> dict[str, torch.Tensor]:
        """A model's keyword arguments."""
        width = max(1, *(len(tokens.ids) for tokens in batch))

        def matrix(rows: Sequence[Sequence[int]], filler: int) -> torch.Tensor:
            fill = [[filler] * (width - len(row)) for row in rows]
            sides = (fill, rows) if self.tokenizer.padding_side == "left" else (rows, fill)
            return torch.tensor([[*left, *right] for left, right in zip(*sides, strict=True)]).to(
                device, non_blocking=True
            )

        arguments = {
            "input_ids": matrix([tokens.ids for tokens in batch], self.tokenizer.pad_token_id or 0),
            "attention_mask": matrix([[1] * len(tokens.ids) for tokens in batch], 0),
        }
        if batch[0].types is not None:
            arguments["token_type_ids"] = matrix([tokens.types or () for tokens in batch], 0)
        return arguments

    def _call(self, inputs: Sequence[Fields], **options: bool) -> Any:
        valid = [tuple(map(valid_text, fields)) for fields in inputs]
        if self.code:
            valid = [tuple(map(self.code.written, fields)) for fields in valid]
        texts = [fields[0] if len(fields) == 1 else fields for fields in valid]
        return self.tokenizer(
            texts, truncation=True, max_length=self.max_length, return_attention_mask=False, **options
        )

    def _shortened(self, fields: Fields) -> Fields:
        """A shorter input with the same tokens."""
        if max(map(len, fields)) <= self._enough or self.tokenizer.truncation_side != "right":
            return fields
        return tuple(map(self._shortened_text, fields))

    def _shortened_text(self, text: str) -> str:
        opening = text[: self._enough].rpartition(" ")[0]
        if len(self._call([(opening,)])["input_ids"][0]) == self.max_length:
            return opening
        # However long a word goes on, it is one unknown token or it fills the window.
        return self._endless_word.sub(r"\1", text)


def valid_text(text: str) -> str:
    """Tokenizers reject lone surrogates. One character for another keeps the offsets."""
    return _SURROGATE.sub("\ufffd", text)


def _tokens(batch: Any) -> list[Tokens]:
    ids = batch["input_ids"]
    types = map(tuple, batch["token_type_ids"]) if "token_type_ids" in batch else [None] * len(ids)
    return list(map(Tokens, map(tuple, ids), types, strict=True))


def length_batches(
    lengths: Sequence[int], most_tokens: int, padding: float, most_texts: int | None = None
) -> Iterator[list[int]]:
    """Positions grouped by length, so that a padded batch holds at most `most_tokens` and that share of padding."""
    batch: list[int] = []
    real = 0
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        size = lengths[position] * (len(batch) + 1)
        wasteful = size - real - lengths[position] > padding * size
        if batch and (size > most_tokens or wasteful or len(batch) == most_texts):
            yield batch
            batch, real = [], 0
        batch.append(position)
        real += lengths[position]
    if batch:
        yield batch
