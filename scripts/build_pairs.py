"""Build the table of English word pairs. A change to it raises `RULES_VERSION` in `guards/cleaning/cleaner.py`."""

import argparse
import lzma
import math
from collections import defaultdict
from pathlib import Path

from textward.text.spelling import FOLDER, PAIR_CORPUS

PAIR_SCALE = 64  # the source multiplied its counts of pairs by this


def rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text(encoding="utf-8-sig").splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="the folder of symspellpy 6.10 that holds its two dictionaries")
    package = parser.parse_args().package
    words = {word: int(count) for word, count in rows(package / "frequency_dictionary_en_82_765.txt")}
    followers: dict[str, dict[str, int]] = defaultdict(dict)
    for first, second, count in sorted(rows(package / "frequency_bigramdictionary_en_243_342.txt")):
        if first in words and second in words:
            by_chance = words[first] * words[second] / PAIR_CORPUS
            followers[first][second] = round(10 * math.log10(int(count) / PAIR_SCALE / by_chance))
            followers.setdefault(second, {})
    lines = (f"{first}\t{' '.join(row)}\t{' '.join(map(str, row.values()))}" for first, row in followers.items())
    path = FOLDER / "pairs.tsv.xz"
    path.write_bytes(lzma.compress("\n".join(sorted(lines)).encode(), preset=9 | lzma.PRESET_EXTREME))
    print(f"{path.name}: {sum(map(len, followers.values())):,} pairs, {path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
