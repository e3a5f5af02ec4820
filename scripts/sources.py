"""What the table builders share: their arguments, the source vectors, and the format they write."""

import argparse
import gzip
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from wordnet_database import DEBIAN_FOLDER

from textward.text.tables import FOLDER

Matrix = NDArray[np.float32]


def argument_parser(description: str | None, *, needs_model: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if needs_model:
        parser.add_argument("model", type=Path, help="the folder of en_core_web_lg 3.8 that holds config.cfg")
    parser.add_argument("--wordnet", type=Path, default=DEBIAN_FOLDER, help="the folder of WordNet 3.0's database")
    return parser


class SourceVectors:
    """The spaCy model's vectors for lower-case words, at unit length."""

    def __init__(self, model: Path) -> None:
        from spacy.vocab import Vocab

        vocabulary = Vocab().from_disk(model / "vocab")
        rows = {vocabulary.strings[key]: row for key, row in vocabulary.vectors.key2row.items()}
        words = sorted(word for word in rows if re.fullmatch("[a-z]+(-[a-z]+)*", word))
        self.rows = {word: row for row, word in enumerate(words)}
        self.matrix = unit_length(vocabulary.vectors.data[[rows[word] for word in words]])

    def of(self, words: list[str]) -> Matrix:
        return self.matrix[[self.rows[word] for word in words]]


def unit_length(vectors: Matrix) -> Matrix:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def write_table(name: str, table: Mapping[str, str]) -> None:
    """Write what `textward.text.tables.read_table` reads. The same table gives the same bytes."""
    path = FOLDER / f"{name}.tsv.gz"
    text = "\n".join(f"{key}\t{value}" for key, value in sorted(table.items()) if value)
    path.write_bytes(gzip.compress(text.encode(), mtime=0))
    print(f"{path.name}: {text.count(chr(10)) + 1} rows, {path.stat().st_size / 1e6:.2f} MB")
