"""scikit-learn's counts of words and n-grams for texts that are nearly alike: each distinct one is looked up once."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

_REMEMBERED_CHARACTERS = 1_500_000
_WITHIN_WORDS = ("analyzer", "input", "preprocessor", "tokenizer", "token_pattern")


def counts_by_word(step: Any) -> bool:
    """Whether it is a vectorizer whose tokens are sure not to depend on anything beyond the nearest spaces."""
    usual = CountVectorizer()
    return (
        type(step) in (CountVectorizer, TfidfVectorizer)
        and all(getattr(step, name) == getattr(usual, name) for name in _WITHIN_WORDS)
        and step.ngram_range[0] >= 1  # from 0, it counts an empty n-gram too
        and not any(callable(value) for name, value in vars(step).items() if name != "dtype")  # a user's own code
        and hasattr(step, "_tfidf" if type(step) is TfidfVectorizer else "vocabulary_")
    )


class QuickVectorizer:
    """Gives the matrix that `vectorizer` gives."""

    def __init__(self, vectorizer: Any) -> None:
        self._vectorizer = vectorizer
        self._words = _Words(vectorizer)
        self._weighting = getattr(vectorizer, "_tfidf", None)  # as fitted: its public options may have been set since
        self._sparse = type(vectorizer.transform([""]))  # scikit-learn can be set to give arrays or matrices

    def transform(self, texts: Sequence[str]) -> Any:
        if self._words.characters > _REMEMBERED_CHARACTERS:
            self._words = _Words(self._vectorizer)
        vocabulary, (shortest, longest) = self._vectorizer.vocabulary_, self._vectorizer.ngram_range
        packed = [b"".join(map(self._words.__getitem__, text.split(" "))) for text in texts]
        tokens = np.frombuffer(b"".join(packed), dtype=np.int64)
        rows = np.repeat(np.arange(len(texts)), np.array(list(map(len, packed)), dtype=np.int64) // tokens.itemsize)
        spelling, found = list(self._words.tokens), []
        names, grams = [""], np.zeros_like(tokens)  # of the distinct n-grams, and the one that starts at each token
        for size in range(1, longest + 1):
            last = tokens[size - 1 :]
            distinct, grams = np.unique(grams[: len(last)] * len(spelling) + last, return_inverse=True)
            parts = zip(*(each.tolist() for each in np.divmod(distinct, len(spelling))), strict=True)
            names = [f"{names[start]} {spelling[end]}" if size > 1 else spelling[end] for start, end in parts]
            if size >= shortest:
                columns = np.array([vocabulary.get(name, -1) for name in names], dtype=np.int64)[grams]
                counted = (columns >= 0) & (rows[: len(last)] == rows[size - 1 :])
                found.append((rows[: len(last)][counted], columns[counted]))
        places = np.concatenate(found, axis=1).astype(np.int32)
        ones = np.ones(places.shape[1], dtype=self._vectorizer.dtype)
        counts = self._sparse((ones, tuple(places)), shape=(len(texts), len(vocabulary)))
        if self._vectorizer.binary:
            counts.data.fill(1)
        return self._weighting.transform(counts, copy=False) if self._weighting else counts


class _Words(dict[str, bytes]):
    """From what stands between two spaces to the numbers of its tokens, as bytes, which join quickest."""

    def __init__(self, vectorizer: Any) -> None:
        self.tokens: dict[str, int] = {}
        self.characters = 0
        self._prepare, self._split = vectorizer.build_preprocessor(), vectorizer.build_tokenizer()
        self._stop_words = vectorizer.get_stop_words() or ()

    def __missing__(self, word: str) -> bytes:
        self.characters += len(word)
        kept = (token for token in self._split(self._prepare(word)) if token not in self._stop_words)
        self[word] = array("q", [self.tokens.setdefault(token, len(self.tokens)) for token in kept]).tobytes()
        return self[word]
