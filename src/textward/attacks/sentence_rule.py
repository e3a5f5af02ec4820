"""What every sentence-level success is checked by, in place of the limits on words."""

import html
from collections import Counter
from itertools import pairwise

import regex

from textward.attacks.requests import Edits
from textward.attacks.subject import Subject
from textward.text.edits import Edit, Fields, apply_edits
from textward.text.readings import pieces
from textward.text.word_lists import LONGEST_WORD, is_negation, is_number_word, is_offensive
from textward.text.words import phrase_positions, split_words

_UNBROKEN_BEFORE = regex.compile(r"(?r)\S*")
_UNBROKEN_AFTER = regex.compile(r"\S*")
_REACH = 8 * LONGEST_WORD
_SHORTEST_CLAUSE = 3  # words


def keeps_substance(subject: Subject, edits: Edits) -> bool:
    """Whether the edits are well formed and keep what must stay, in the whole text and each in its own place."""
    if not well_formed(subject.fields, edits):
        return False
    # Edits can combine, so what they span together is judged as well.
    before, after = _surrounded(subject.fields, edits, max(map(len, subject.limits.protect), default=0) * 4)
    if before == after or any(_uses(after, phrase) < _uses(before, phrase) for phrase in subject.limits.protect):
        return False
    if subject.limits.published:
        return True
    old_texts = {subject.fields[edit.field][edit.start : edit.end].lower() for edit in edits}
    # A clause that moves whole takes its negations and numbers along.
    clauses = [edit for edit in edits if len(edit.new.split()) >= _SHORTEST_CLAUSE and edit.new.lower() in old_texts]
    others = (_surrounded(subject.fields, (edit,), 0) for edit in edits if edit not in clauses)
    return all(_says_the_same(subject, *change) for change in [(before, after), *others])


def well_formed(fields: Fields, edits: Edits) -> bool:
    if not edits or not all(
        0 <= at < len(fields) and 0 <= start <= end <= len(fields[at]) for at, start, end, _ in edits
    ):
        return False
    neighbours = (pair for pair in pairwise(sorted(edits)) if pair[0].field == pair[1].field)
    return all(left.end <= right.start and left.start < right.start for left, right in neighbours)


def _surrounded(fields: Fields, edits: Edits, margin: int) -> tuple[Fields, Fields]:
    """The edited part of each field before and after, with a margin, and on to the next space on either side."""
    parts: list[str] = []
    shifted: list[Edit] = []
    for field in sorted({edit.field for edit in edits}):
        text, own = fields[field], sorted(edit for edit in edits if edit.field == field)
        start, end = max(0, own[0].start - margin), min(len(text), own[-1].end + margin)
        start -= len(_UNBROKEN_BEFORE.findall(text[max(0, start - _REACH) : start])[0])
        end += len(_UNBROKEN_AFTER.findall(text[end : end + _REACH])[0])
        shifted += [Edit(len(parts), edit.start - start, edit.end - start, edit.new) for edit in own]
        parts.append(text[start:end])
    return tuple(parts), apply_edits(tuple(parts), shifted)


def _uses(fields: Fields, phrase: str) -> int:
    return len(phrase_positions(fields, split_words(fields), [phrase]))


def _says_the_same(subject: Subject, before: Fields, after: Fields) -> bool:
    for old_text, new_text in zip(before, after, strict=True):
        if _facts(old_text) != _facts(new_text):
            return False
        old, new = Counter(pieces(old_text)), Counter(pieces(new_text))
        lost, fresh = old - new, new - old
        if any(map(is_offensive, fresh)):
            return False
        if any(subject.limits.lexicon.are_opposites(word, other) for word in lost for other in fresh):
            return False
    return True


def _facts(text: str) -> Counter[str]:
    """Addresses, numbers and negations. One negation may stand for another: "do not" for "don't"."""
    facts: Counter[str] = Counter()
    for word in split_words((html.unescape(text),)):
        if word.is_address or any(map(str.isnumeric, word.text)):
            facts[word.text] += 1
            continue
        parts = [word.text] if is_negation(word.text) else word.text.lower().split("-")
        facts.update(
            "not" if is_negation(part) else part for part in parts if is_negation(part) or is_number_word(part)
        )
    return facts
