"""One input under attack: its words, and what may be done to them."""

from collections.abc import Callable, Iterable
from random import Random

from textward.attacks.limits import Limits
from textward.attacks.requests import Edits
from textward.data.leakage import row_hash
from textward.text.edits import Edit, Fields
from textward.text.lexicon import Context
from textward.text.words import context_of, phrase_positions, split_words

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
        """The candidates that the current search can afford."""
        self.draws = 1
        """The queries that one candidate costs."""
        self.kept_queries = 1
        """What a search must leave for the verifier."""
        self.coarse = False
        """Whether the model gives only labels, or scores that are rounded or saturated."""
        self.cleaner: Callable[[str], str] | None = None
        """What a guard does to every text before the model sees it. Running it costs no query."""
        self.vouched = False
        """Whether the current attack's own kind of edit counts as small."""
        self.tried: dict[Edits, float] = {(): score}
        """The value of each candidate so far, with its edits sorted. Probes are left out."""
        self.words = split_words(fields)
        open_words = [(position, word) for position, word in enumerate(self.words) if word.field in limits.fields]
        self.length = len(open_words)
        """The words of the fields that may be edited, of which the cap is a share."""
        self.most_edits = limits.most_edits(self.length)
        self.seen = [position for position, word in open_words if word.start < visible[word.field]]
        """Those of them that the model reads."""
        self.truncated = any(word.start >= visible[word.field] for word in self.words)
        protected = phrase_positions(fields, self.words, limits.protect)
        protected |= {p - 1 for p in self.seen if not limits.published and self.words[p].text.lower() in _SPLIT_NOT}
        self.editable = [p for p in self.seen if p not in protected and limits.rules.may_edit(self.words[p])]
        self._positions = {word[:2]: position for position, word in enumerate(self.words)}
        self._seed = f"{seed} {row_hash(fields)}"

    def context(self, position: int) -> Context:
        return context_of(self.words, position)

    def random(self, purpose: object) -> Random:
        """Draws that depend on the seed, this text and `purpose`, and on nothing that happened before."""
        return Random(f"{self._seed} {purpose}")

    def edit(self, position: int, new: str) -> Edit:
        word = self.words[position]
        return Edit(word.field, word.start, word.end, new)

    def deletion(self, position: int) -> Edit:
        """Removes the word and one space beside it."""
        field, start, end, *_ = self.words[position]
        if self.fields[field][end : end + 1] == " ":
            return Edit(field, start, end + 1, "")
        return Edit(field, start - (self.fields[field][start - 1 : start] == " "), end, "")

    def position(self, edit: Edit) -> int:
        """Of the word that an edit replaces."""
        return self._positions[edit.field, edit.start]

    def allowed(self, position: int, replacements: Iterable[str]) -> list[Edit]:
        (field, start, end, word, _), context, rules = self.words[position], self.context(position), self.limits.rules
        return [
            Edit(field, start, end, new)
            for new in dict.fromkeys(replacements)
            if (rules.harmless(word, new) if self.vouched else rules.allows(word, new, context))
        ]

    def permits(self, edits: Edits) -> bool:
        """Whether the edits keep to the limits, judged against the original alone."""
        editable = {self.words[position][:3] for position in self.editable}
        spans = {edit[:3] for edit in edits}
        if not 0 < len(spans) == len(edits) <= self.most_edits or not spans <= editable:
            return False
        return all(self.allowed(self.position(edit), [edit.new]) for edit in edits)
