"""A path, and the sheet, key or split in it that was named after a colon."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from textward.errors import InputError
from textward.text.display import listed, quoted


class Place(NamedTuple):
    path: Path
    part: str | None = None

    @classmethod
    def of(cls, given: str | os.PathLike[str]) -> Place:
        """A file whose own name holds a colon comes first."""
        # os.path, because Path raises on "~$book.csv" and on names that are too long.
        whole = path = os.path.expanduser(given)  # noqa: PTH111
        while path and not os.path.exists(path):  # noqa: PTH110
            path = path.rpartition(":")[0]
        if not path:
            raise InputError("no such file.")
        return cls(Path(path), whole[len(path) + 1 :] or None)

    @property
    def name(self) -> str:
        return (self.path.name or self.path.absolute().name) + (f":{self.part}" if self.part else "")

    def choose(self, kind: str, names: Sequence[str], likely: Sequence[str] | None = None) -> str:
        """The part that was named, in any case, or else the only one that is `likely`."""
        likely = likely or names
        if self.part is None:
            if len(likely) == 1:
                return likely[0]
            raise InputError(
                f"it has several {kind}s: {listed(likely)}. Name one after a colon, as in "
                f"{quoted(f'{self.path}:{likely[0]}', 300)}."
            )
        alike = [name for name in names if name.strip().casefold() == self.part.strip().casefold()]
        if self.part in names or len(alike) == 1:
            return self.part if self.part in names else alike[0]
        raise InputError(f"it has no {kind} {quoted(self.part)}, only {listed(names)}.")

    def refuse_part(self) -> None:
        if self.part is not None:
            raise InputError(f"it has no sheets, keys or splits, so leave out {quoted(':' + self.part)}.")
