"""One input under attack: its words, and what may be done to them."""

import random
from collections.abc import Iterable

from textward.attacks.limits import Limits
from textward.attacks.requests import Edits
from textward.data.leakage import row_hash
from textward.text.edits import Edit, Fields
from textward.text.lexicon import Context
from textward.text.words import phrase_positions, split_words

_SPLIT_NOT = ("n't", "n’t")  # in "ca n't", the word before is half of the negation


class Subject:
    """Words are referred to by their position in `words`."""

    def __init__(
        self, fields: Fields, limits: Limits, *, visible: tuple[int, ...], score: float, budget: int, seed: int
    ) -> None:
        self.fields = fields
        self.limits = limits
        self.score = score
        """Of the original, on the scale of `Scored.values`."""
        self.budget = budget
        """The queries that the current attack may spend."""
        self.words = split_words(fields)
        self.most_edits = limits.most_edits(len(self.words))
        self.seen = [position for position, word in enumerate(self.words) if word.start < visible[word.field]]
        """The words that the model reads."""
        protected = phrase_positions(fields, self.words, limits.protect)
        protected |= {p - 1 for p in self.seen if not limits.stock and self.words[p].text.lower() in _SPLIT_NOT}
        self.editable = [p for p in self.seen if p not in protected and limits.may_edit(self.words[p])]
        self._seed = f"{seed} {row_hash(fields)}"

    def context(self, position: int) -> Context:
        field = self.words[position].field
        before, after = self.words[max(0, position - 4) : position], self.words[position + 1 : position + 4]
        return [w.text for w in before if w.field == field], [w.text for w in after if w.field == field]

    def random(self, purpose: object) -> random.Random:
        """Draws that depend on the seed, this text and `purpose`, and on nothing that happened before."""
        return random.Random(f"{self._seed} {purpose}")

    def edit(self, position: int, new: str) -> Edit:
        word = self.words[position]
        return Edit(word.field, word.start, word.end, new)

    def deletion(self, position: int) -> Edit:
        """Removes the word and one space beside it."""
        field, start, end, *_ = self.words[position]
        if self.fields[field][end : end + 1] == " ":
            return Edit(field, start, end + 1, "")
        return Edit(field, start - (self.fields[field][start - 1 : start] == " "), end, "")

    def allowed(self, position: int, replacements: Iterable[str]) -> list[Edit]:
        word, context = self.words[position].text, self.context(position)
        return [
            self.edit(position, new) for new in dict.fromkeys(replacements) if self.limits.allows(word, new, context)
        ]

    def permits(self, edits: Edits) -> bool:
        """Whether the edits keep to the limits, judged against the original alone."""
        positions = {self.words[position][:3]: position for position in self.editable}
        spans = {edit[:3] for edit in edits}
        if not 0 < len(spans) == len(edits) <= self.most_edits or not spans <= positions.keys():
            return False
        return all(self.allowed(positions[edit[:3]], [edit.new]) for edit in edits)
