"""A vocabulary in which every synonym of the shipped lexicon is one token, so that a swap moves no other token."""

from functools import cache
from itertools import accumulate, chain
from typing import Any

import torch
from tokenizers import AddedToken, Tokenizer, normalizers, pre_tokenizers
from torch import Tensor
from torch.nn import functional

from textward.models.new_networks import SPECIAL_TOKENS, word_tokenizer
from textward.text.tables import read_table


def whole_words(tokenizer: Any, vectors: Tensor) -> tuple[Any, Tensor]:
    """A tokenizer for the words of `tokenizer` and of the lexicon, each with the mean of its pieces' vectors.

    Any other word is unknown. None is taken from the user's data, so the saved vocabulary gives none of it away.
    """
    source = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    source.no_padding()
    source.no_truncation()
    strips_accents = bool(source.normalizer) and source.normalizer.normalize_str("é") == "e"
    normaliser, splitter = normalizers.BertNormalizer(strip_accents=strips_accents), pre_tokenizers.BertPreTokenizer()

    def is_one_piece(word: str) -> bool:
        return (word.isascii() and word.isalnum()) or len(splitter.pre_tokenize_str(word)) == 1

    decoded = source.decode_batch([[token] for token in range(source.get_vocab_size())])
    own = filter(is_one_piece, (normaliser.normalize_str(token).strip() for token in decoded))
    words = list(dict.fromkeys(chain(own, map(normaliser.normalize_str, _lexicon_words()))))
    spelt = source.encode_batch_fast([f" {word}" for word in words], add_special_tokens=False)
    pieces = dict(zip(words, (each.ids for each in spelt), strict=True))
    unknown = tokenizer.unk_token_id
    # A word with punctuation in it needs an entry even if it is unknown, or it would be several unknown tokens.
    kept = [word for word, ids in pieces.items() if set(ids) - {unknown} or not is_one_piece(word)]
    special = [getattr(tokenizer, f"{role}_id") for role in SPECIAL_TOKENS]
    bags = [[] if token is None else [token] for token in special] + [pieces[word] for word in kept]
    members = torch.tensor(list(chain.from_iterable(bags)))
    starts = torch.tensor([0, *accumulate(map(len, bags[:-1]))])
    joined = [AddedToken(word, single_word=True) for word in kept if not is_one_piece(word)]
    table = functional.embedding_bag(members, vectors.detach().cpu(), starts, mode="mean")
    return word_tokenizer(kept, normaliser, joined), table


@cache
def _lexicon_words() -> list[str]:
    """The held-out synonyms are among them, but not which words they stand for."""
    table = read_table("fitting")
    marked = set(" ".join(table.values()).split())
    return sorted({key.split()[0] for key in table} | {entry[1:] for entry in marked})
