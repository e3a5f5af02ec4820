"""Shrinking an attacker's choices: a rare word becomes one token, near the common words that it may stand for."""

import copy
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from scipy import sparse
from tokenizers.models import WordPiece
from torch import nn

from textward.models.transformer import TransformerClassifier
from textward.text.lexicon import synonyms_anywhere
from textward.text.neighbours import neighbour_table
from textward.text.opposites import are_opposites
from textward.text.proofreading.meanings import may_hide
from textward.text.proofreading.proofreader import Proofreader
from textward.text.spelling import english
from textward.text.tones import keeps_tone, tones
from textward.text.word_lists import is_negation, is_number_word, is_offensive

_RAREST_WORD = 1.5  # as a Zipf frequency
_RAREST_SOURCE, _RAREST_MISTYPED = -6.5, -5.0
_SLIP_SHARE = 0.05
_NEIGHBOUR_SHARE = 0.2  # of a synonym's pull
_PIECES_SHARE = 0.2  # of the say of a word that had a vector of its own
_LEAST_SAY = 2e-6
_ROUNDS = 8


def tie_words(classifier: TransformerClassifier, proofreader: Proofreader, pull: float) -> None:
    """Minimises each vector's squared move, weighed by how often its word is used, plus `pull` times the squared
    distance from each word to its synonyms, weighed by how often they could be put in its place."""
    table = classifier.model.get_input_embeddings()
    may_grow, unknown = _may_grow(classifier.tokenizer, table), classifier.tokenizer.unk_token_id
    links = list(_links(proofreader))
    words = list(dict.fromkeys(word for link in links for word in link[:2]))
    pieces = dict(zip(words, classifier.encoder.pieces([f" {word}" for word in words]), strict=True))
    words = [word for word, ids in pieces.items() if unknown not in ids and (len(ids) == 1 or (ids and may_grow))]
    if not words:
        return
    new = [word for word in words if len(pieces[word]) > 1]
    old = table.weight.detach().cpu().float().numpy()
    start = np.stack([old[pieces[word]].mean(axis=0) for word in words])
    lengths = np.linalg.norm(old, axis=1)
    use = np.array([10 ** proofreader.usage.chance(word) for word in words])
    say = (use + _LEAST_SAY) * [1 if len(pieces[word]) == 1 else _PIECES_SHARE for word in words]
    tied = smoothed(start, say, _graph(words, links, use * pull))
    tied *= np.array([[lengths[pieces[word]].mean()] for word in words]) / np.linalg.norm(tied, axis=1, keepdims=True)

    ids = {word: pieces[word][0] for word in words} | {word: len(old) + place for place, word in enumerate(new)}
    grown = np.concatenate([old, np.zeros((len(new), old.shape[1]), old.dtype)])
    grown[[ids[word] for word in words]] = np.nan_to_num(tied)
    table.weight.data = torch.from_numpy(grown).to(table.weight)  # in place, as other layers may share it
    if new:
        table.num_embeddings = classifier.model.config.vocab_size = len(grown)
        classifier.tokenizer = _with_words(classifier.tokenizer, {word: ids[word] for word in new})


def _links(proofreader: Proofreader) -> Iterator[tuple[str, str, float]]:
    """A word, one that may be written in its place, and the strength of their tie."""
    chance = proofreader.usage.chance
    for word in filter(_is_tied, english().words):
        if chance(word) > _RAREST_SOURCE:
            yield from ((word, other, tie) for other, tie in _alike(word))
        if chance(word) > _RAREST_MISTYPED:
            slips = (other for other in proofreader.meanings.near(word) if _is_tied(other) and may_hide(other, word))
            yield from ((word, other, _SLIP_SHARE) for other in slips)


@cache
def _alike(word: str) -> list[tuple[str, float]]:
    tone, synonyms = tones(), synonyms_anywhere(word)
    nearest = neighbour_table().nearest(word) if synonyms else ()
    ties = {
        other: _NEIGHBOUR_SHARE * cosine
        for other, cosine in nearest
        if keeps_tone(tone.get(word, 0), tone.get(other, 0))
    } | dict.fromkeys(synonyms, 1.0)
    return [(other, tie) for other, tie in ties.items() if _is_tied(other) and not are_opposites(word, other)]


@cache
def _is_tied(word: str) -> bool:
    """Negations, numbers and insults keep their own vectors."""
    is_plain = english().words.get(word, 0) >= _RAREST_WORD and word.isascii() and word.isalpha()
    return is_plain and not (is_negation(word) or is_number_word(word) or is_offensive(word))


def _graph(words: Sequence[str], links: Sequence[tuple[str, str, float]], pulls: Any) -> Any:
    rows = {word: row for row, word in enumerate(words)}
    kept = np.array([(rows[word], rows[other], tie) for word, other, tie in links if word in rows and other in rows])
    sources, targets = kept.reshape(-1, 3)[:, :2].T.astype(np.intp)
    ties = sparse.csr_array((pulls[sources] * kept.reshape(-1, 3)[:, 2], (sources, targets)), shape=[len(words)] * 2)
    return ties + ties.T


def smoothed(start: Any, say: Any, ties: Any) -> Any:
    """Jacobi's iteration."""
    total = say + ties.sum(axis=1)
    own, others = (say / total)[:, None].astype(np.float32) * start, (ties / total[:, None]).tocsr().astype(np.float32)
    vectors = start
    for _ in range(_ROUNDS):
        vectors = own + others @ vectors
    return vectors


def _may_grow(tokenizer: Any, table: nn.Embedding) -> bool:
    """Only in WordPiece does a new word need no rule of merging."""
    rules = tokenizer.backend_tokenizer
    return isinstance(rules.model, WordPiece) and (
        rules.get_vocab_size(False) == rules.get_vocab_size(True) == len(table.weight)
    )


def _with_words(tokenizer: Any, ids: dict[str, int]) -> Any:
    grown = copy.deepcopy(tokenizer)
    rules = grown.backend_tokenizer
    rules.model = WordPiece(
        rules.get_vocab(False) | ids,
        unk_token=rules.model.unk_token,
        continuing_subword_prefix=rules.model.continuing_subword_prefix,
        max_input_chars_per_word=rules.model.max_input_chars_per_word,
    )
    return grown
