"""The shape of an attack: a choice of candidates, of words to leave alone, and of a search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from textward.attacks.options import Options, Source
from textward.attacks.requests import Aid, Edits, Search
from textward.attacks.subject import Subject

Strategy = Callable[[Subject, Sequence[int], Options], Search]
"""Searches the edits of the words at the given positions."""

Need = Literal["scores", "gradient"] | Aid

_WORDS_CHECKED = 100
_USUAL_LONGEST = 15
_FEW = 0.15  # of the words; in English text, about 40% have a synonym


class Stage(NamedTuple):
    """A part of a cascade, which is skipped if the model lacks what it needs."""

    name: str
    search: Strategy
    needs: tuple[Need, ...]
    share: Callable[[Subject], float]
    """Of the queries that the stages before it left."""


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    sources: tuple[Source, ...]
    """Empty if the search makes its own candidates."""
    search: Strategy | tuple[Stage, ...]
    skips: Callable[[str], bool] = lambda word: False
    needs: tuple[Need, ...] = ("scores",)
    reserve: tuple[Source, ...] = ()
    """For `Options.further`."""
    vouched: bool = False
    """Whether its edits count as small though they are no synonym, typing error or look-alike. Other limits hold."""
    published_cap: Callable[[int], int] | None = None
    """From a text's length to the words that may change under stock limits."""
    sentence_rule: Callable[[Subject, Edits], bool] | None = None
    """What a sentence-level attack's successes are checked by, in place of the limits on words."""
    shrinks: bool = False
    """Whether a success is then made as small as it can be."""
    open_ended: bool = False
    """Whether --effort leaves it unbounded."""

    @property
    def is_cascade(self) -> bool:
        return isinstance(self.search, tuple)

    @property
    def stages(self) -> tuple[Stage, ...]:
        return self.search if isinstance(self.search, tuple) else (Stage(self.name, self.search, (), lambda _: 1),)

    def uses(self, need: Need) -> bool:
        return need in self.needs or any(need in stage.needs for stage in self.stages)

    def prepare(self, subject: Subject) -> tuple[list[int], Options]:
        """Sets the subject's limits to this recipe's, and gives the positions to edit with their options."""
        words, limits = subject.length, subject.limits
        own_cap = self.published_cap if limits.max_changed is None else None
        subject.most_edits = max(1, own_cap(words)) if own_cap else limits.most_edits(words)
        subject.vouched = self.vouched
        positions = [position for position in subject.editable if not self.skips(subject.words[position].text)]
        return positions, Options(subject, self.sources, self.reserve)

    def permits(self, subject: Subject, edits: Edits) -> bool:
        if any(edit.field not in subject.limits.fields for edit in edits):
            return False
        return self.sentence_rule(subject, edits) if self.sentence_rule else subject.permits(edits)

    def has_few_candidates(self, subject: Subject) -> bool:
        """Whether the first source knows so few of the words that the text is probably in another language."""
        if not self.sources:
            return False
        checked = {subject.words[p].text.lower(): p for p in subject.seen[:_WORDS_CHECKED]}.values()
        known = (p for p in checked if not self.skips(subject.words[p].text) and any(self.sources[0](subject, p)))
        unspaced = sum(len(subject.words[p].text) for p in checked) > _USUAL_LONGEST * len(checked)  # as in Thai
        few = int(_FEW * len(checked))
        return unspaced or len(list(islice(known, few + 1))) <= few
