"""A tokenizer.json with a window. It gives the tokens that `tokens.Encoder` does, without torch or transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from textward.models.classifier import SpecialTokens
from textward.models.onnx_config import read_json
from textward.models.windows import window_length
from textward.text.edits import Fields

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_CHARACTERS_PER_TOKEN = 32
_ENCODED_AT_ONCE = 512


class Encoded(NamedTuple):
    ids: tuple[int, ...]
    types: tuple[int, ...]


class Window:
    """Never changed once it is made, so threads and copies of a model can share it."""

    def __init__(self, rules: str, settings: dict[str, Any], most: int, asked: int | None) -> None:
        self.rules, self._settings, self._most = rules, settings, most
        self._tokenizer = tokenizer = Tokenizer.from_str(rules)
        self.side: str = settings.get("truncation_side") or (tokenizer.truncation or {}).get("direction", "right")
        special, stated = tokenizer.num_special_tokens_to_add(True), settings.get("model_max_length")
        self.length = window_length(asked, positions=most, stated=stated, special=special)
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.length, direction=self.side)
        tokenizer.encode_special_tokens = bool(settings.get("split_special_tokens"))
        self.padding_id: int = tokenizer.token_to_id(self._symbol("pad_token") or "") or 0

    @classmethod
    def read(cls, folder: Path, most: int, asked: int | None) -> Window:
        rules, settings, symbols = (folder / name for name in TOKENIZER_FILES)
        return cls(rules.read_text(encoding="utf-8"), read_json(symbols) | read_json(settings), most, asked)

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, (self.rules, self._settings, self._most, self.length)

    def resized(self, length: int) -> Window:
        return self if length == self.length else Window(self.rules, self._settings, self._most, length)

    def encode(self, inputs: Sequence[Fields]) -> list[Encoded]:
        encoded: list[Encoded] = []
        for start in range(0, len(inputs), _ENCODED_AT_ONCE):
            parts = (list(map(self._readable, fields)) for fields in inputs[start : start + _ENCODED_AT_ONCE])
            texts = [fields[0] if len(fields) == 1 else tuple(fields) for fields in parts]
            found = self._tokenizer.encode_batch_fast(texts)
            encoded += [Encoded(tuple(text.ids), tuple(text.type_ids)) for text in found]
        return encoded

    def visible(self, fields: Fields) -> tuple[int, ...]:
        """How many leading characters of each field fit."""
        first, *second = map(self._readable, fields)
        text = self._tokenizer.encode(first, second[0] if second else None)
        if len(text) < self.length or self.side != "right":
            return tuple(map(len, fields))
        ends = {field: end for field, (_, end) in zip(text.sequence_ids, text.offsets, strict=True)}
        return tuple(ends.get(field, 0) for field in range(len(fields)))

    def special_tokens(self) -> SpecialTokens:
        unknown = self._symbol("unk_token") or getattr(self._tokenizer.model, "unk_token", None)
        added = sorted(self._tokenizer.get_added_tokens_decoder().items())
        every = tuple(token.content for _, token in added if token.special)
        return SpecialTokens(unknown or SpecialTokens().unknown, every)

    def _symbol(self, role: str) -> str | None:
        symbol = self._settings.get(role)
        return symbol.get("content") if isinstance(symbol, dict) else symbol

    def _readable(self, text: str) -> str:
        """Without lone surrogates, which tokenizers reject, and without most of what lies beyond the window."""
        text = text.encode("utf-32", "surrogatepass").decode("utf-32", "replace")
        size = self.length * _CHARACTERS_PER_TOKEN
        while size < len(text):
            half, whole = (text[:n] if self.side == "right" else text[-n:] for n in (size // 2, size))
            if len(self._tokenizer.encode(half)) == self.length:  # so the cut is far from any token that is kept
                return whole
            size *= 4
        return text
