"""The cleaner that the guard runs on each text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel


class _State(BaseModel, extra="forbid", strict=True):
    rules: Literal[1]
    special_tokens: list[str]


class Cleaner:
    def __init__(self, state: _State) -> None:
        self._state = state
        self._unwanted = re.compile("|".join(["\u200b", *map(re.escape, state.special_tokens)]), re.IGNORECASE)

    @classmethod
    def fit(cls, texts: Sequence[str], special_tokens: Sequence[str] = ()) -> Self:
        return cls(_State(rules=1, special_tokens=sorted(filter(None, special_tokens))))

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(_State.model_validate(dict(state)))

    def state(self) -> dict[str, Any]:
        return self._state.model_dump()

    def __call__(self, text: str) -> str:
        return self._unwanted.sub("", text)

    def edits(self, text: str) -> list[tuple[int, int, str]]:
        return [(*match.span(), "") for match in self._unwanted.finditer(text)]
