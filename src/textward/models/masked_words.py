"""Words for a place in a text, by a masked language model."""

from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor

from textward.errors import InputError
from textward.models.hub import load_aid, window
from textward.models.kernels import full_precision_kernels
from textward.models.tokens import Encoder, Tokens, length_batches
from textward.text.display import quoted
from textward.text.masked_slots import Slot
from textward.text.word_lists import LONGEST_WORD

_CONTEXT_TOKENS = 48  # on each side; what lies further off hardly changes the answer
_CONTEXT_CHARACTERS = 8 * _CONTEXT_TOKENS
_UNCUT = 8 * _CONTEXT_CHARACTERS  # more tokens than so many characters can make
_MOST_PIECES = 8
_PIECES_READ = 512  # of the likeliest at one position
_BATCH_TOKENS = 2048


class _Question(NamedTuple):
    tokens: Tokens
    columns: range
    """Where the word or its mask lies."""


class MaskedModel:
    def __init__(self, name: str, device: str | None) -> None:
        self._model, self._tokenizer = load_aid(
            transformers.AutoModelForMaskedLM, "masked language model", name, device
        )
        if self._tokenizer.mask_token_id is None:
            raise InputError(f"{quoted(name, 300)} has no mask token, so it is no masked language model.")
        self._tokenizer.split_special_tokens = True  # "[MASK]" in a text is only text
        self._tokenizer.padding_side = "right"
        self._encoder = Encoder(self._tokenizer, _UNCUT)
        self._special = frozenset(self._tokenizer.all_special_ids)
        self._context = max(
            1, min(_CONTEXT_TOKENS, (window(self._model, self._tokenizer, None) - _MOST_PIECES) // 2 - 1)
        )
        self._spelling = cache(self._spell)

    def __call__(self, slots: Sequence[Slot]) -> list[list[str]]:
        questions = list(map(self._question, slots))
        answers: list[list[str]] = [[] for _ in slots]
        for batch in length_batches([len(question.tokens.ids) for question in questions], _BATCH_TOKENS, 0.2):
            for index, scores in zip(batch, self._log_probabilities([questions[i] for i in batch]), strict=True):
                slot, (tokens, columns) = slots[index], questions[index]
                if slot.among:
                    words = self._ranked(slot.among, scores[0])
                else:
                    words = self._suggested([tokens.ids[column] for column in columns], scores, slot.most + 1)
                answers[index] = [word for word in words if word.lower() != slot.word.lower()][: slot.most]
        return answers

    def _question(self, slot: Slot) -> _Question:
        tokenizer = self._tokenizer
        before, word, after = self._encoder.pieces(
            [
                slot.before[-_CONTEXT_CHARACTERS:].rstrip(),
                " " + slot.word[:LONGEST_WORD],  # some vocabularies spell a word's start with its space
                slot.after[:_CONTEXT_CHARACTERS],
            ]
        )
        unreadable = not 0 < len(word) <= _MOST_PIECES or tokenizer.unk_token_id in word
        # Listed words are compared at one position, which must stand for the whole word.
        if slot.hidden or unreadable or (slot.among and len(word) > 1):
            word = [tokenizer.mask_token_id]
        head = [token for token in (tokenizer.cls_token_id, *before[-self._context :]) if token is not None]
        tail = [token for token in (*after[: self._context], tokenizer.sep_token_id) if token is not None]
        return _Question(Tokens((*head, *word, *tail), None), range(len(head), len(head) + len(word)))

    def _log_probabilities(self, batch: Sequence[_Question]) -> Sequence[Tensor]:
        """For each question, a row for each piece of its word."""
        rows = [row for row, question in enumerate(batch) for _ in question.columns]
        columns = [column for question in batch for column in question.columns]

        def keep_asked(_module: Any, _inputs: Any, output: Any) -> None:
            """Spares the head all the other positions, which would cost a quarter of the whole pass."""
            output.last_hidden_state = output.last_hidden_state[rows, columns][None]

        device = self._model.device
        arguments = self._encoder.padded([question.tokens for question in batch], device)
        with torch.no_grad(), full_precision_kernels(device), self._model.base_model.register_forward_hook(keep_asked):
            scores = self._model(**arguments).logits[0, :, : len(self._tokenizer)].log_softmax(dim=1).cpu()
        return list(scores.split([len(question.columns) for question in batch]))

    def _ranked(self, words: Sequence[str], scores: Tensor) -> list[str]:
        """A word of several pieces is judged by their mean."""
        pieces = self._encoder.pieces([" " + word for word in words])
        likelihood = {word: float(scores[ids].mean()) for word, ids in zip(words, pieces, strict=True) if ids}
        return sorted(likelihood, key=lambda word: -likelihood[word])

    def _suggested(self, pieces: Sequence[int], scores: Tensor, count: int) -> list[str]:
        """The likeliest combinations of pieces. A beam finds them exactly, as each position is scored on its own."""
        beam = [(0.0, "")]
        for column, (piece, row) in enumerate(zip(pieces, scores, strict=True)):
            own = self._spelling(piece)
            if column and not own.strip().isalnum():  # the hyphen of a compound, or an apostrophe
                choices = [(0.0, own.strip())]
            else:
                choices = self._likeliest(row, not column or own.startswith(" "), count)
            longer = [(total + score, word + more) for total, word in beam for score, more in choices]
            beam = sorted(longer, reverse=True)[:count]
        return list(dict.fromkeys(word for _, word in beam))

    def _likeliest(self, scores: Tensor, starts_word: bool, count: int) -> list[tuple[float, str]]:
        values, pieces = scores.topk(min(_PIECES_READ, len(scores)))
        fitting = (
            (value, spelling.strip())
            for value, spelling in zip(values.tolist(), map(self._spelling, pieces.tolist()), strict=True)
            if spelling.startswith(" ") == starts_word and spelling.strip().isalpha()
        )
        return list(islice(fitting, count))

    def _spell(self, piece: int) -> str:
        """As it reads after another word: with a space if it starts one. Special tokens have no spelling."""
        if piece in self._special:
            return ""
        joined: str = self._tokenizer.convert_tokens_to_string(["a", self._tokenizer.convert_ids_to_tokens(piece)])
        return joined[1:]
