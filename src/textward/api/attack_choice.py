"""From `--attack` to recipes: names, and users' own edit sources."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from textward.api.loading import PYTHON_OBJECT, imported
from textward.attacks.recipe import Recipe
from textward.attacks.recipes import find_recipes
from textward.attacks.recipes.own import with_source
from textward.data.dataset import Example
from textward.errors import InputError
from textward.text.display import described, quoted
from textward.text.words import split_words

EditSource = Callable[[str], Iterable[str] | str | None]
"""Takes a word and returns its replacements."""
Attacks = str | EditSource | Iterable[str | EditSource] | None

_MOST_REPLACEMENTS = 1000
_FINGERPRINTED_WORDS = 2000


class AttackChoice:
    def __init__(self, attacks: Attacks) -> None:
        given = attacks if isinstance(attacks, Iterable) and not isinstance(attacks, str) else [attacks]
        self._sources: dict[str, EditSource] = {}
        self.recipes = find_recipes([self._resolved(attack) for attack in given if attack is not None])

    def sources_fingerprint(self, examples: Sequence[Example]) -> str | None:
        """A function can't be read, so it is known by what it suggests for the first words of the data."""
        if not self._sources:
            return None
        words = list(islice((w.text for row in examples for w in split_words(row.fields)), _FINGERPRINTED_WORDS))
        answers = [sorted(self._suggest(name, word)) for name in self._sources for word in dict.fromkeys(words)]
        return hashlib.sha256(json.dumps(answers).encode()).hexdigest()[:16]

    def _resolved(self, attack: object) -> str | Recipe:
        named = isinstance(attack, str) and PYTHON_OBJECT.fullmatch(attack)
        if not named and not callable(attack):
            return str(attack)
        function = imported(str(attack)) if named else attack
        if not callable(function):
            raise InputError(f"The edit source {quoted(attack)} is not a function.")
        name = f"own:{getattr(function, '__name__', type(function).__name__)}"
        if self._sources.setdefault(name, function) != function:
            name = f"{name}-{len(self._sources) + 1}"
            self._sources[name] = function
        return with_source(name, lambda subject, position: self._suggest(name, subject.words[position].text))

    def _suggest(self, name: str, word: str) -> list[str]:
        try:
            answer = self._sources[name](word)
            found = (
                [answer]
                if isinstance(answer, str)
                else list(islice(() if answer is None else answer, _MOST_REPLACEMENTS + 1))
            )
        except Exception as error:
            raise InputError(f"The edit source {quoted(name)} failed on {quoted(word)}: {described(error)}") from error
        if len(found) > _MOST_REPLACEMENTS or not all(isinstance(new, str) for new in found):
            raise InputError(
                f"The edit source {quoted(name)} must return at most {_MOST_REPLACEMENTS:,} strings for a word, "
                f"but gave {quoted(found)} for {quoted(word)}."
            )
        return sorted(found) if isinstance(answer, set | frozenset) else found  # a set's order varies between runs
