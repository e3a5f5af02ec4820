"""Against a cleaner that the attacker can run too: only the edits that outlast it, one for each way it reads them."""

from collections.abc import Sequence

from textward.attacks.edit_space import with_capitals
from textward.attacks.options import Options
from textward.attacks.rankings import by_deletion, ranked
from textward.attacks.requests import Edits, Search
from textward.attacks.searches.beam import beam_then_trades
from textward.attacks.searches.champions import Champions
from textward.attacks.searches.hard_label import hard_label
from textward.attacks.searches.moves import best_tried
from textward.attacks.searches.trading import trade
from textward.attacks.subject import Subject
from textward.text.edits import excerpt
from textward.text.tones import tones
from textward.text.word_lists import LONGEST_WORD

_CONTEXT = 2  # words on each side
_QUERIES_FOR_A_WORD = 50  # cleaning all of its edits takes about as long
_OTHER_SPELLINGS = 8
_FIRST_SHARE = 0.75


def past_the_cleaner(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    return (_by_labels if subject.coarse else _by_scores)(subject, positions, options)


def _by_scores(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """At the end it turns to the words beside its best edits, whose context those have spoilt."""
    budget, end, most = subject.budget, len(subject.tried) + subject.budget, _most_words(subject)
    chosen = list(positions)
    if len(chosen) > most:
        chosen = sorted((yield from ranked(subject, positions, options, by_deletion))[:most])
    lasting = _lasting(subject, chosen, options, ())
    if not (chosen := [position for position in chosen if lasting(position)]):
        return "exhausted"
    yield from beam_then_trades(subject, chosen, lasting, int(budget * _FIRST_SHARE))
    best = best_tried(subject)
    edited = set(map(subject.position, best))
    beside = [position for position in positions if not edited.isdisjoint((position - 1, position + 1))][:most]
    lasting = _lasting(subject, beside, options, best)
    if beside := [position for position in beside if lasting(position)]:
        yield from trade(
            subject, beside, Champions(subject, lasting), best, subject.most_edits, end - len(subject.tried)
        )
    return "edit_limit"


def _by_labels(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    chosen = sorted(subject.random("cleaner").sample(positions, min(len(positions), _most_words(subject))))
    lasting = _lasting(subject, chosen, options, ())
    if chosen := [position for position in chosen if lasting(position)]:
        yield from hard_label(subject, chosen, lasting)
    return "exhausted"


def _most_words(subject: Subject) -> int:
    return max(1, subject.budget // _QUERIES_FOR_A_WORD)


def _lasting(subject: Subject, positions: Sequence[int], options: Options, others: Edits) -> Options:
    """A word's first options are those that are read as real words, and a few that are not."""
    first: dict[int, list[str]] = {}
    further: dict[int, list[str]] = {}
    for position in positions:
        readings = _readings(subject, position, options, others)
        odd = [new for new, is_real in readings.items() if not is_real]
        first[position] = [new for new, is_real in readings.items() if is_real] + odd[:_OTHER_SPELLINGS]
        further[position] = odd[_OTHER_SPELLINGS:]
    return Options(subject, (lambda _, position: first[position],), (lambda _, position: further[position],))


def _readings(subject: Subject, position: int, options: Options, others: Edits) -> dict[str, bool]:
    """One replacement for each other text that the cleaner may leave, and whether it adds only common words."""
    assert subject.cleaner
    word = subject.words[position]
    if len(word.text) > LONGEST_WORD:
        return dict.fromkeys((edit.new for edit in options(position)), True)
    around = [w for w in subject.words[max(0, position - _CONTEXT) : position + _CONTEXT + 1] if w.field == word.field]
    start, end = max(around[0].start, word.start - 2 * LONGEST_WORD), min(around[-1].end, word.end + 2 * LONGEST_WORD)
    before = excerpt(subject.fields, word.field, start, word.start, others)
    after = excerpt(subject.fields, word.field, word.end, end, others)
    unedited = subject.cleaner(before + word.text + after)
    seen, found, old_words, common = {unedited}, {}, set(unedited.split()), tones()
    for edit in (*options.every(position), *subject.allowed(position, with_capitals(subject, position))):
        if (reading := subject.cleaner(before + edit.new + after)) not in seen:
            seen.add(reading)
            found[edit.new] = all(new.lower().strip(".,!?") in common for new in set(reading.split()) - old_words)
    return found
