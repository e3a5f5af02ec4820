"""The shipped tables. The builders in `scripts/` write them; NOTICE.txt names their sources."""

import gzip
import hashlib
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@cache
def read_table(name: str) -> dict[str, str]:
    """A table of `key<TAB>value` lines. Values stay as text until they are needed, which keeps loading quick."""
    cells = gzip.decompress((FOLDER / f"{name}.tsv.gz").read_bytes()).decode().replace("\n", "\t").split("\t")
    return dict(zip(cells[::2], cells[1::2], strict=True))


@cache
def tables_digest() -> str:
    """A hash of every shipped table."""
    digest = hashlib.sha256()
    for path in sorted([*FOLDER.glob("*.tsv.gz"), *FOLDER.glob("*.npz")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()
