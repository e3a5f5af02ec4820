"""Exchanging words and phrases, in the manner of PAWS."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, pairwise

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Search
from textward.attacks.searches.sentence_beam import combine_changes
from textward.attacks.sentence_spans import between, in_case_of, sentences, spanned
from textward.attacks.subject import Subject
from textward.text import grammar
from textward.text.edits import Edit
from textward.text.word_lists import is_function_word, is_negation

Phrase = tuple[int, int]
"""The positions of its first and last word."""
Swap = tuple[Phrase, Phrase]
Tags = dict[int, str]

_MOST_SENTENCES = 64
_MOST_WORDS = 256  # of one sentence
_MOST_SWAPS = 400
_MOST_AT_ONCE = 8
_LEAST_COSINE = 0.8
_LONGEST_PHRASE = 4
_FURTHEST = 20  # words between two that PAWS would exchange
_CONJUNCTIONS = frozenset({"and", "or"})
_SUBORDINATORS = frozenset({"although", "though", "while", "because", "if", "when", "unless", "despite", "whereas"})
_SUBJECTS = frozenset({"i", "you", "he", "she", "it", "we", "they", "the", "this", "there"})
_BACK_REFERENCES = frozenset(
    {
        "but",
        "and",
        "or",
        "so",
        "yet",
        "then",
        "still",
        "however",
        "instead",
        "also",
        "he",
        "she",
        "they",
        "that",
        "both",
        "before",
    }
)
_FRAMES = frozenset({"as", "once", "just", "both", "either", "also"})  # they belong to the whole list
_DETERMINERS = ("DT", "PRP$")
_MODIFIED_BY: dict[str | None, tuple[str, ...]] = {
    "noun": (*_DETERMINERS, "JJ", "JJR", "JJS", "NN", "NNS", "NNP"),
    "adjective": ("RB", "RBR"),
    "verb": (),
    "adverb": (),
}
_OBJECT_STARTS = ("DT", "PRP", "PRP$", "NN", "NNS", "NNP", "JJ", "CD", "VBN", "VBG")


def reorder(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    found = [words[:_MOST_WORDS] for words in islice(sentences(subject), _MOST_SENTENCES)]
    tags = {p: grammar.tag(subject.words[p].text, subject.context(p)) or "" for words in found for p in words}
    kinds = [_conjuncts, _modifiers, _clauses, *([_same_tags] if subject.limits.published else [])]
    safe_first = (swap for kind in kinds for words in found for swap in kind(subject, words, tags))
    swaps = dict.fromkeys([*_neighbouring_sentences(subject, found), *islice(safe_first, _MOST_SWAPS)])
    starts = {words[0] for words in found}
    changes = [_exchanged(subject, swap, starts) for swap in swaps]
    return combine_changes(subject, changes, lambda edits, more: (*edits, *more), _MOST_AT_ONCE, _LEAST_COSINE)


def _conjuncts(subject: Subject, words: Sequence[int], tags: Tags) -> Iterator[Swap]:
    """Phrases of one kind around "and" or "or", and the items of a list."""
    for last, following in pairwise(words):
        joined = _lower(subject, following) in _CONJUNCTIONS and following < words[-1]
        first, kind = following + joined, _word_class(tags[last])
        if kind not in _MODIFIED_BY or between(subject, last, following).strip() not in (
            ("", ",") if joined else (",",)
        ):
            continue
        start, end = _phrase_start(subject, last, words, tags), _phrase_end(subject, first, kind, words, tags)
        if end is None or any(is_negation(_lower(subject, p)) for p in range(max(words[0], start - 2), end + 1)):
            continue
        after = _lower(subject, end + 1) if end < words[-1] else ""
        listed = after in _CONJUNCTIONS or (after and between(subject, end, end + 1).strip() == ",")
        # A noun's "of", or a verb's complement, would be left with the wrong word.
        bound = after == "of" or (kind == "verb" and tags.get(end + 1) in ("IN", "TO", "VBN", "VBG", "JJ"))
        if joined and kind != "adjective" and between(subject, last, following).strip():
            # Except at the end of a list, ", and" starts a clause.
            bound |= start == words[0] or between(subject, start - 1, start).strip() != ","
        if (joined or listed or kind == "adjective") and not bound:
            if tags[start] in _DETERMINERS and tags[first] not in _DETERMINERS:
                start += 1  # it serves both
            if tags[first] not in _DETERMINERS or tags[start] in _DETERMINERS:
                yield (start, last), (first, end)


def _phrase_start(subject: Subject, head: int, words: Sequence[int], tags: Tags) -> int:
    start, modifiers = head, _MODIFIED_BY[_word_class(tags[head])]
    while start > max(words[0], head - _LONGEST_PHRASE) and _unbroken(subject, range(start - 1, start + 1)):
        if tags[start] in _DETERMINERS or tags[start - 1] not in modifiers or _lower(subject, start - 1) in _FRAMES:
            break
        start -= 1
    return start


def _phrase_end(subject: Subject, first: int, kind: str | None, words: Sequence[int], tags: Tags) -> int | None:
    """The head of the phrase that starts there, if it is of that kind."""
    head = None
    for position in range(first, min(first + _LONGEST_PHRASE, words[-1]) + 1):
        if not _unbroken(subject, range(first, position + 1)):
            break
        if _word_class(tags[position]) == kind and not is_function_word(_lower(subject, position)):
            head = position
        elif head:
            break
        if tags[position] not in _MODIFIED_BY[kind]:
            break
    return head


def _modifiers(subject: Subject, words: Sequence[int], tags: Tags) -> Iterator[Swap]:
    """Two adjectives in a row, or a verb and its adverb."""
    for left, right in pairwise(words):
        classes = _word_class(tags[left]), _word_class(tags[right])
        adverb = _lower(subject, left if classes[0] == "adverb" else right)
        of_manner = adverb.endswith("ly") and adverb != "only" and not is_negation(adverb)
        # An adverb can't stand before an object, and one before an adjective belongs to that.
        movable = set(classes) == {"adverb", "verb"} and of_manner and tags.get(right + 1) not in _OBJECT_STARTS
        adjectives = tags[left] == tags[right] == "JJ" and _word_class(tags.get(left - 1, "")) != "adverb"
        fixed = "MD" in (tags[left], tags[right]) or (adjectives and is_function_word(_lower(subject, left)))
        if (movable or adjectives) and not fixed and _unbroken(subject, range(left, right + 1)):
            yield (left, left), (right, right)


def _clauses(subject: Subject, words: Sequence[int], tags: Tags) -> Iterator[Swap]:
    """The halves of "although A, B", "in the end, B", "sadly, B", "A, although B" and "A, and B"."""
    commas = [right for left, right in pairwise(words) if between(subject, left, right).strip() == ","]
    if not commas or commas[-1] >= words[-1] - 1:
        return
    opening, link = _lower(subject, words[0]), _lower(subject, commas[-1])
    introduces = (
        opening in _SUBORDINATORS or tags[words[0]] == "IN" or (opening.endswith("ly") and commas[0] == words[1])
    )
    if introduces and _is_subject(subject, commas[0]):
        yield (words[0], commas[0] - 1), (commas[0], words[-1])
    elif link in _SUBORDINATORS and opening not in _BACK_REFERENCES:
        yield (words[0], commas[-1] - 1), (commas[-1], words[-1])
    elif link in _CONJUNCTIONS and _is_subject(subject, words[0]) and _is_subject(subject, commas[-1] + 1):
        yield (words[0], commas[-1] - 1), (commas[-1] + 1, words[-1])


def _is_subject(subject: Subject, position: int) -> bool:
    return _lower(subject, position).split("'")[0] in _SUBJECTS


def _neighbouring_sentences(subject: Subject, found: Sequence[Sequence[int]]) -> Iterator[Swap]:
    """Two statements, unless either leans on the one before it."""
    for left, right in pairwise(found):
        last = subject.words[right[-1]]
        if subject.words[left[0]].field != last.field or between(subject, left[-1], right[0]).strip() != ".":
            continue
        is_statement = subject.fields[last.field][last.end : last.end + 2].strip() in ("", ".")
        if is_statement and _BACK_REFERENCES.isdisjoint((_lower(subject, left[0]), _lower(subject, right[0]))):
            yield (left[0], left[-1]), (right[0], right[-1])


def _same_tags(subject: Subject, words: Sequence[int], tags: Tags) -> Iterator[Swap]:
    """PAWS's own: any two words of one tag. Many such swaps change the meaning."""
    content = [p for p in words if tags[p] and not is_function_word(_lower(subject, p))]
    for left, right in combinations(content, 2):
        if tags[left] == tags[right] and right - left <= _FURTHEST:
            yield (left, left), (right, right)


def _exchanged(subject: Subject, swap: Swap, sentence_starts: set[int]) -> Edits:
    """A capital that only starts a sentence stays in its place, and "a" or "an" follows the word after it."""
    edits = []
    for (first, last), moved in (swap, swap[::-1]):
        word, opening, new = subject.words[first], subject.words[moved[0]].text, spanned(subject, *moved)
        if first in sentence_starts:
            new = in_case_of(word.text[:1], new)
        elif moved[0] in sentence_starts and opening.istitle() and _is_ordinary(opening):
            new = new[0].lower() + new[1:]
        edits.append(Edit(word.field, word.start, subject.words[last].end, new))
        if first not in sentence_starts and (article := _lower(subject, first - 1)) in ("a", "an"):
            fitting = "an" if new[0].lower() in "aeiou" else "a"
            if fitting != article:
                edits.append(subject.edit(first - 1, in_case_of(subject.words[first - 1].text[0], fitting)))
    return tuple(edits)


def _is_ordinary(word: str) -> bool:
    return word.split("'")[0] != "I" and bool(grammar.word_classes(word)) and not grammar.is_usually_a_name(word)


def _unbroken(subject: Subject, positions: range) -> bool:
    return all(between(subject, left, right).isspace() for left, right in pairwise(positions))


def _lower(subject: Subject, position: int) -> str:
    return subject.words[position].text.lower()


def _word_class(tag: str) -> str | None:
    return grammar.CLASS_OF_TAG.get(tag)
