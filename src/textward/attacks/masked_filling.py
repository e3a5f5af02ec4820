"""Greedy search over the words that a masked language model offers, asked only for the words that are visited."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textward.attacks.candidates import fitting_synonyms
from textward.attacks.options import Options
from textward.attacks.rankings import Ranking
from textward.attacks.requests import Consult, Edits, Search, Steps
from textward.attacks.searches.greedy import ranked_greedy
from textward.attacks.sentence_spans import in_case_of, read_text
from textward.attacks.subject import Subject
from textward.text.edits import Edit, apply_edits
from textward.text.masked_slots import Slot

_BLANK = "[MASK]"
_LONG_TEXT = 64  # words
_ONE_WORD = 8  # over the number of words: a generous bound on what one edit takes off the cosine


def blank_or_synonyms(subject: Subject, position: int) -> Sequence[str]:
    """Under published limits a blank, which the model fills; under others, the synonyms that it chooses among."""
    return [_BLANK] if subject.limits.published else fitting_synonyms(subject, position)


@dataclass(frozen=True)
class MaskedSearch:
    ranking: Ranking
    hidden: bool
    """Whether the model sees a mask in place of the word."""
    count: int
    """Of candidates for one word."""
    accepts: Callable[[Subject, int, str], bool]
    """The paper's filter on the model's own words."""
    least_cosine: float
    """Between the original and the edited text."""

    def __call__(self, subject: Subject, positions: Sequence[int], options: Options) -> Search:
        offered = False

        def filled(subject: Subject, edits: Edits, position: int, given: Sequence[Edit]) -> Steps[dict[Edit, float]]:
            nonlocal offered
            found = yield from self._fillings(subject, edits, position, given)
            found = yield from self._similar(subject, edits, found)
            offered |= bool(found)
            # Of several that fool the model, the one that reads most naturally.
            return {edit: 1 / rank for rank, edit in enumerate(found, 1)}

        usable = [position for position in positions if options(position)]
        stop = yield from ranked_greedy(subject, usable, options, ranking=self.ranking, constraint=filled)
        return stop if offered else "no_candidates"

    def _fillings(self, subject: Subject, edits: Edits, position: int, given: Sequence[Edit]) -> Steps[list[Edit]]:
        field, start, end, word, _ = subject.words[position]
        left = [edit for edit in edits if edit.field == field and edit.start < start]
        text = apply_edits(subject.fields, edits)[field]
        shift = sum(len(edit.new) - (edit.end - edit.start) for edit in left)
        among = () if subject.limits.published else tuple(edit.new for edit in given)
        count = min(self.count, subject.limits.most_candidates or self.count)
        slot = Slot(text[: start + shift], word, text[end + shift :], self.hidden, count, among)
        (words,) = yield Consult("masked_words", [slot])
        if not among:
            words = [in_case_of(word, new) for new in words if self.accepts(subject, position, new)]
        return subject.allowed(position, words)

    def _similar(self, subject: Subject, edits: Edits, found: list[Edit]) -> Steps[list[Edit]]:
        """Encoding every candidate would cost as much as scoring it, so that is done only where one might fail."""
        original, words = read_text(subject, ()), len(subject.seen)
        so_far = (yield Consult("similarity", [(original, read_text(subject, edits))]))[0] if edits and found else 1
        if so_far - _ONE_WORD / words >= self.least_cosine:
            return found
        judged = found[:1] if words > _LONG_TEXT else found  # there, the first stands for all
        cosines = yield Consult("similarity", [(original, read_text(subject, (*edits, edit))) for edit in judged])
        passed = [edit for edit, cosine in zip(judged, cosines, strict=True) if cosine >= self.least_cosine]
        return found if len(passed) == len(judged) else passed
