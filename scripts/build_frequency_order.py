"""List the words of the table of neighbours from the most to the least frequent. Run it after build_neighbours.py."""

import gzip

import wordfreq

from textward.text.neighbours import ORDER_FILE, neighbour_table


def main() -> None:
    known = set(neighbour_table().words)
    words = [word for word in wordfreq.iter_wordlist("en") if word in known]
    ORDER_FILE.write_bytes(gzip.compress("\n".join(words).encode(), mtime=0))
    print(f"{ORDER_FILE.name}: {len(words)} rows, {ORDER_FILE.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
