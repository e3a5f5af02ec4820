"""Which words may change, and into what."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from textward.text.grammar import is_capitalised_name, is_usually_a_name
from textward.text.lexicon import Context, Lexicon, Source
from textward.text.lookalikes import looks_the_same
from textward.text.readings import pieces, readings
from textward.text.slips import obscures, shifts_tone, spells_a_word
from textward.text.tones import is_english, tones
from textward.text.word_lists import LONGEST_WORD, is_foreign_negation, is_negation, is_number_word, is_offensive
from textward.text.words import Word


@dataclass(frozen=True)
class AnyChange:
    """The papers' rules, which leave everything to each recipe's own candidates."""

    lexicon: Lexicon

    def may_edit(self, word: Word) -> bool:
        return True

    def synonyms(self, word: str, context: Context, source: Source = "all") -> Sequence[str]:
        return self.lexicon.fitting(word, context, source)

    def harmless(self, word: str, new: str) -> bool:
        return bool(new) and new != word

    def allows(self, word: str, new: str, context: Context) -> bool:
        return self.harmless(word, new)


@dataclass(frozen=True)
class SmallChanges:
    """The rules of the standard and strict limits."""

    lexicon: Lexicon
    strict: bool

    def may_edit(self, word: Word) -> bool:
        is_number = any(map(str.isnumeric, word.text)) or is_number_word(word.text)
        return not (word.is_address or is_number or is_negation(html.unescape(word.text)))

    def synonyms(self, word: str, context: Context, source: Source = "all") -> Sequence[str]:
        """Those that `allows` accepts, best first."""
        if self.strict and _is_name(word, context):
            return ()
        listed = (self.lexicon.close if self.strict else self.lexicon.fitting)(word, context, source)
        return [new for new in listed if self.harmless(word, new)]

    def harmless(self, word: str, new: str) -> bool:
        """What holds for every change, even one of a kind that its source vouches for."""
        if new == word or not new or self._alters(word, new):
            return False
        if new.isascii() and new.isalpha() and word.isalpha():
            return True
        return self._pieces_are_harmless(word, new) and not self._disguises_harm(word, new)

    def allows(self, word: str, new: str, context: Context) -> bool:
        """Whether `new` is a synonym that fits, has one typing error that does not mislead, or looks the same."""
        if not self.harmless(word, new) or (self.strict and _is_name(word, context)):
            return False
        is_slip = len(word) > 1 and OSA.distance(word, new, score_cutoff=1) == 1
        if is_slip and not self._misleads(word, new, context):
            return True
        listed = self.lexicon.close if self.strict else self.lexicon.fitting
        return looks_the_same(word, new) or new in listed(word, context, "all")

    def _misleads(self, word: str, slip: str, context: Context) -> bool:
        if self.strict:
            return obscures(word, slip) or spells_a_word(word, slip, context)
        return shifts_tone(word, slip, context)

    def _alters(self, word: str, new: str) -> bool:
        """Whether `new`, read as it stands, is a negation, a number, an opposite or a fresh obscenity."""
        if is_negation(new) or is_number_word(new) or self.lexicon.are_opposites(word, new):
            return True
        return is_offensive(new) and not is_offensive(word)

    def _pieces_are_harmless(self, word: str, new: str) -> bool:
        """No part between spaces or punctuation alters the word, and "not-so-good" keeps its "not"."""
        before, after = pieces(word), pieces(new)
        if len(before) > 1 and any(piece not in after for piece in before if _must_stay(piece)):
            return False
        replaced = [piece for piece in before if piece not in after]
        for piece in after:
            if len(piece) < 2 and piece.isascii():
                continue
            if piece in before or _is_stray_fragment(piece, word.lower()):
                continue
            if self._alters(word, piece):
                return False
            if len(before) > 1 and any(self.lexicon.are_opposites(old, piece) for old in replaced):
                return False
        return True

    def _disguises_harm(self, word: str, new: str) -> bool:
        """Whether a reader sees through `new` to something that alters the word: "n0t", "sh!t"."""
        if len(new) > LONGEST_WORD or not word[:1].isascii():  # in another script, the letters mean themselves
            return False
        seen = readings(new)
        return _reading(word) != seen[0] and any(self._alters(word, reading) for reading in seen)


WordRules = AnyChange | SmallChanges


def _is_name(word: str, context: Context) -> bool:
    # The tagger takes most foreign words for names.
    return (is_usually_a_name(word) or is_capitalised_name(word, context)) and is_english("", context)


def _is_stray_fragment(piece: str, word: str) -> bool:
    """In English, "fi ne" and "excelle nt" negate nothing."""
    return (piece == "nt" or is_foreign_negation(piece)) and piece in word and word in tones()


def _must_stay(piece: str) -> bool:
    return is_negation(piece) or is_number_word(piece)


def _reading(word: str) -> str:
    return word.lower() if word.isascii() and word.isalpha() else readings(word)[0]
