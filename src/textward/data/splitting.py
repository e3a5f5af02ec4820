"""Holding rows back, so that no text is on both sides."""

from collections import defaultdict
from collections.abc import Container, Sequence

import numpy as np

from textward.data.dataset import Example
from textward.data.leakage import row_hash


def hold_back(
    examples: Sequence[Example], share: float, seed: int, avoid: Container[int] = ()
) -> tuple[list[Example], list[Example]]:
    """The rows kept and the rows held back: `share` of each class's distinct texts, and at least one of two.

    Rows whose hashes are in `avoid` are held back last.
    """
    hashes = [row_hash(example.fields) for example in examples]
    texts_by_label = defaultdict(list)
    for text, example in dict(zip(hashes, examples, strict=True)).items():
        texts_by_label[example.label].append(text)
    random = np.random.default_rng(seed)
    held: set[int] = set()
    for texts in texts_by_label.values():
        count = min(len(texts) - 1, max(1, round(share * len(texts))))
        held.update(sorted(random.permutation(texts).tolist(), key=avoid.__contains__)[:count])
    pairs = list(zip(examples, hashes, strict=True))
    return [row for row, text in pairs if text not in held], [row for row, text in pairs if text in held]
