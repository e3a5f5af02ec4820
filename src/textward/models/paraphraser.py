"""Other wordings of a sentence, by a chat model or a sequence-to-sequence model."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from textward.errors import InputError
from textward.models.devices import half_precision
from textward.models.hub import load_aid, load_config, quiet
from textward.models.tokens import Encoder, Tokens
from textward.text.display import quoted

_ROLE = "You're an AI assistant for text re-writing. Rewrite the input text {} while preserving its core meaning."
_MANNERS = ("in different words", "to make it more formal", "in simpler words")
_PREFIX = "paraphrase: "  # what sequence-to-sequence paraphrasers are trained on
_REWRITES = 12
_TEMPERATURE = 0.8
_LIKELIEST = 10
_LONGEST = 128  # tokens of a sentence
_POOLED_SENTENCES = 16


class Paraphraser:
    def __init__(self, name: str, device: str | None) -> None:
        self._chats = not load_config(name).is_encoder_decoder
        kind = transformers.AutoModelForCausalLM if self._chats else transformers.AutoModelForSeq2SeqLM
        self._model, self._tokenizer = load_aid(kind, "paraphraser", name, device)
        if self._chats and not self._tokenizer.chat_template:
            raise InputError(f"{quoted(name, 300)} is no paraphraser: give a chat or a sequence-to-sequence model.")
        self._tokenizer.padding_side = "left" if self._chats else "right"
        self._encoder = Encoder(self._tokenizer, _LONGEST)
        ends = self._model.generation_config.eos_token_id or self._tokenizer.eos_token_id
        self._ends = ends if isinstance(ends, list) else [ends]
        self._pooled = _POOLED_SENTENCES
        if self._model.device.type == "cpu":
            # One sentence's rewrites fill a processor. With no company in the batch, 16 bits are repeatable too.
            self._pooled = 1
            self._model.to(half_precision(self._model.device) or torch.float32)

    def __call__(self, sentences: Sequence[str]) -> list[list[str]]:
        """Each sentence's distinct rewrites, which nothing has checked for meaning. An overlong one has none."""
        pieces = dict(zip(sentences, self._encoder.pieces(sentences), strict=True))
        usable = sorted((text for text, ids in pieces.items() if 0 < len(ids) < _LONGEST), key=len)
        found: dict[str, list[str]] = {}
        for start in range(0, len(usable), self._pooled):
            batch = usable[start : start + self._pooled]
            found.update(zip(batch, self._rewrites([pieces[text] for text in batch]), strict=True))
        return [found.get(text, []) for text in sentences]

    def _rewrites(self, batch: Sequence[list[int]]) -> list[list[str]]:
        # Decoding drops special tokens, so a sentence can't end its turn of the chat.
        texts = self._tokenizer.batch_decode(batch, skip_special_tokens=True)
        prompts = [self._prompt(text, row) for text in texts for row in range(_REWRITES)]
        arguments = self._encoder.padded(prompts, self._model.device)
        room = [len(ids) * 3 // 2 + 6 for ids in batch]
        with quiet():
            output = self._model.generate(
                **arguments,
                max_new_tokens=max(room),
                do_sample=False,
                num_beams=1,
                num_return_sequences=1,
                repetition_penalty=1.0,
                eos_token_id=self._ends,
                pad_token_id=self._ends[0],
                logits_processor=[_OwnDraws(texts, max(room), self._model.device)],
            )
        written = output[:, arguments["input_ids"].shape[1] if self._chats else 1 :].cpu().split(_REWRITES)
        return [self._finished(rows[:, :most].tolist()) for rows, most in zip(written, room, strict=True)]

    def _prompt(self, text: str, row: int) -> Tokens:
        if not self._chats:
            return Tokens(tuple(self._tokenizer(_PREFIX + text)["input_ids"]), None)
        role = _ROLE.format(_MANNERS[row % len(_MANNERS)])
        turns = [{"role": "system", "content": role}, {"role": "user", "content": text}]
        chat = self._tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_dict=True)
        return Tokens(tuple(chat["input_ids"]), None)

    def _finished(self, rows: Sequence[list[int]]) -> list[str]:
        """What ran out of room would be half a sentence."""
        ended = [ids for ids in rows if not set(ids).isdisjoint(self._ends)]
        texts = (self._tokenizer.decode(ids, skip_special_tokens=True).strip() for ids in ended)
        return list(dict.fromkeys(filter(None, texts)))


class _OwnDraws:
    """Turns greedy decoding into sampling by Gumbel noise that depends on the row's sentence alone."""

    def __init__(self, texts: Sequence[str], steps: int, device: torch.device) -> None:
        generators = (np.random.default_rng(zlib.crc32(text.encode())) for text in texts)
        noise = np.stack([draw.gumbel(size=(steps, _REWRITES, _LIKELIEST)) for draw in generators], axis=1)
        noise[:, :, : len(_MANNERS)] = 0  # the likeliest wording in each manner
        self._noise = iter(torch.tensor(_TEMPERATURE * noise, dtype=torch.float32, device=device).flatten(1, 2))

    def __call__(self, _written: Any, scores: Tensor) -> Tensor:
        values, tokens = scores.topk(_LIKELIEST)
        return torch.full_like(scores, -torch.inf).scatter_(1, tokens, values + next(self._noise))
