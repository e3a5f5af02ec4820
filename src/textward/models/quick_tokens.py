"""Tokenising texts that are nearly alike, where the tokenizer would take much of the time."""

from collections.abc import Sequence
from itertools import chain

from tokenizers import normalizers, pre_tokenizers

from textward.models.tokens import Encoder, Tokens
from textward.text.edits import Fields

_REMEMBERED_WORDS = 200_000
_LONGEST_REMEMBERED = 64


def quick_encoder(encoder: Encoder) -> Encoder:
    """`encoder` itself, unless its tokens are sure not to depend on anything beyond the nearest spaces."""
    tokenizer = encoder.tokenizer
    by_word = (
        tokenizer.is_fast
        and tokenizer.truncation_side == "right"
        and isinstance(tokenizer.backend_tokenizer.normalizer, normalizers.BertNormalizer)
        and isinstance(tokenizer.backend_tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        and all(token.split() == [token] for token in tokenizer.get_added_vocab())
        and not any(encoder.encode([("a",)])[0].types or ())
    )
    return _WordByWord(encoder) if by_word else encoder


class _WordByWord(Encoder):
    """Remembers the ids of each word. It gives a single text no token types, as they are all 0."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__(encoder.tokenizer, encoder.max_length, encoder.code)
        self._known: dict[str, list[int]] = {}
        [sample], [places] = self.located([("a",)])
        inside = (places[:, 0] == 0).nonzero()[0]
        self._opening, self._closing = sample.ids[: inside[0]], sample.ids[inside[-1] + 1 :]
        self._room = self.max_length - len(self._opening) - len(self._closing)

    def encode(self, inputs: Sequence[Fields]) -> list[Tokens]:
        if any(len(fields) > 1 for fields in inputs):  # the tokenizer shares out the window
            return super().encode(inputs)
        return [Tokens(self._ids(self._shortened(fields)[0]), None) for fields in inputs]

    def _ids(self, text: str) -> tuple[int, ...]:
        words = text.split(" ")
        try:
            ids = tuple(chain.from_iterable(map(self._known.__getitem__, words)))
        except KeyError:
            ids = tuple(chain.from_iterable(self._learnt(words)))
        return self._opening + ids[: self._room] + self._closing

    def _learnt(self, words: list[str]) -> list[list[int]]:
        if len(self._known) > _REMEMBERED_WORDS:
            self._known.clear()
        new = list(set(words).difference(self._known))
        found = dict(zip(new, self.pieces(new), strict=True))
        self._known.update((word, ids) for word, ids in found.items() if len(word) <= _LONGEST_REMEMBERED)
        return [found[word] if word in found else self._known[word] for word in words]
