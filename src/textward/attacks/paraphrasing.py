"""Greedy search over rewrites of whole sentences, which are made only for the sentences that are visited."""

from collections.abc import Iterator, Sequence

import numpy as np
import regex
from rapidfuzz.distance import Postfix, Prefix

from textward.attacks.options import Options
from textward.attacks.proposals import propose_promising
from textward.attacks.requests import Consult, Edits, Score, Scored, Search, Steps
from textward.attacks.sentence_rule import keeps_substance
from textward.attacks.sentence_spans import between, sentences, spanned
from textward.attacks.subject import Subject
from textward.text.edits import Edit
from textward.text.readings import pieces
from textward.text.tones import NEUTRAL, tones
from textward.text.word_lists import is_function_word
from textward.text.words import split_words

_MOST_RANKED = 64
_MOST_REWRITTEN = 8
_LONGEST_SENTENCE = 50  # words
_LEAST_COSINE = 0.8
_LENGTHS = (0.7, 1.6)  # of the original's; beyond these, something was left out or made up
_MARKED_TONE = 0.45
_TONE_KEPT = 0.5
_PART = regex.compile(r"\s+|\S+")


def paraphrase(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    parts = [part for words in sentences(subject) for part in _short_parts(subject, words) if len(part) > 1]
    deletions = [_replacement(subject, part, "") for part in parts[:_MOST_RANKED]]
    importance = np.zeros(len(deletions))
    if len(deletions) > 1:
        importance = (yield Score([(deletion,) for deletion in deletions], probe=True)).values
    edits: Edits = ()
    score, offered = subject.score, False
    for index in np.argsort(-importance, kind="stable")[:_MOST_REWRITTEN]:
        cosines = yield from _rewrites(subject, parts[index])
        if not cosines:
            continue
        offered = True
        candidates = [(*edits, edit) for edit in cosines]
        scored: Scored = yield Score(candidates)
        yield from propose_promising(candidates, scored, list(cosines.values()))
        # A tie is taken too, as labels alone show no progress until several sentences have changed.
        if scored.values.max() >= score:
            edits, score = candidates[scored.values.argmax()], scored.values.max()
    return "exhausted" if offered else "no_candidates"


def _short_parts(subject: Subject, words: Sequence[int]) -> Iterator[Sequence[int]]:
    """An overlong sentence is cut at punctuation, if it has any."""
    while len(words) > _LONGEST_SENTENCE:
        places = range(_LONGEST_SENTENCE, _LONGEST_SENTENCE // 4, -1)
        cut = next((at for at in places if between(subject, words[at - 1], words[at]).strip()), _LONGEST_SENTENCE)
        yield words[:cut]
        words = words[cut:]
    yield words


def _rewrites(subject: Subject, words: Sequence[int]) -> Steps[dict[Edit, float]]:
    """Those that pass, with their cosines, the boldest first."""
    old = spanned(subject, words[0], words[-1])
    last = subject.words[words[-1]]
    closing = subject.fields[last.field][last.end : last.end + 2].strip()[:1]
    (rewrites,) = yield Consult("paraphrases", [old + (closing if closing in ("?", "!") else ".")])
    passed: dict[Edit, str] = {}
    for rewrite in rewrites:
        found = split_words((rewrite,))
        if "\n" in rewrite or not _LENGTHS[0] <= len(found) / len(words) <= _LENGTHS[1]:
            continue
        if [word.text.lower() for word in found] == [subject.words[p].text.lower() for p in words]:
            continue
        new = rewrite[found[0].start : found[-1].end]  # the punctuation around the sentence stays the original's
        edit = _replacement(subject, words, new.lower() if old.islower() else new)
        if _keeps_verdict(old, new) and keeps_substance(subject, (edit,)):
            passed[edit] = new
    cosines = yield Consult("similarity", [(old, new) for new in passed.values()])
    ordered = sorted(zip(cosines, passed, strict=True))
    return {edit: float(cosine) for cosine, edit in ordered if cosine >= _LEAST_COSINE}


def _keeps_verdict(old: str, new: str) -> bool:
    """Whether much of the praise and of the blame is left. A sentence encoder hardly notices when it is cut."""
    before, after = (
        [tones().get(word, 0.0) for word in pieces(text) if not is_function_word(word)] for text in (old, new)
    )
    for side in (1, -1):
        marked = sum(side * tone for tone in before if side * tone >= _MARKED_TONE)
        if sum(side * tone for tone in after if side * tone >= NEUTRAL) < _TONE_KEPT * marked:
            return False
    return True


def _replacement(subject: Subject, words: Sequence[int], new: str) -> Edit:
    """Without the words that both versions start and end with."""
    first, last = subject.words[words[0]], subject.words[words[-1]]
    old_parts, new_parts = _PART.findall(spanned(subject, words[0], words[-1])), _PART.findall(new)
    shared = Prefix.similarity(old_parts, new_parts)
    head = len("".join(old_parts[:shared]))
    ending = Postfix.similarity(old_parts[shared:], new_parts[shared:])
    tail = len("".join(old_parts[len(old_parts) - ending :]))
    return Edit(first.field, first.start + head, last.end - tail, new[head : len(new) - tail])
