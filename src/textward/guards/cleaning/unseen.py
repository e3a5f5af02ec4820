"""Characters that a reader does not see. Those that a script or an emoji needs are kept."""

import regex

from textward.guards.cleaning.reordering import RIGHT_TO_LEFT
from textward.guards.cleaning.spans import Span

_BACKSPACES = regex.compile("\b+")
_ALPHABETS = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}"
_SHAPED = rf"[[\p{{L}}\p{{M}}]--[{_ALPHABETS}\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Common}}\p{{Inherited}}]]"
_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Javanese}\p{Balinese}]")
_DIRECTIONS = r"[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]"
_HIDDEN = r"[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb\x00-\x08\x0e-\x1b\x7f]"
_LINES = r"[\u0305\u0332-\u0338\u033f\u0488\u0489\u20d0-\u20f0]"  # struck through, underlined or enclosed
_MARK = r"[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]"
_SUSPECT = regex.compile(rf"{_HIDDEN}|{_LINES}|{_MARK}{{3}}", regex.VERSION1)
_UNSEEN = regex.compile(
    rf"""
    (?=[{_HIDDEN}{_LINES}{_MARK}\U0001f3f4])
    (?: (?P<needed>
            (?<={_SHAPED}{_MARK}?|\p{{Arabic}}\p{{Mn}}{{1,2}}) [\u200c\u200d\u034f]{{1,2}}
          | [\u200c\u200d] (?={_SHAPED})
          | (?<=[\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}]\ufe0f?) \u200d (?=\p{{Extended_Pictographic}})
          | (?<=[[\p{{Emoji}}\p{{S}}\p{{P}}\p{{Han}}\p{{Myanmar}}]--\p{{ASCII}}]) \p{{Variation_Selector}}
          | (?<=[0-9\#*]) \ufe0f (?=\u20e3)
          | \U0001f3f4 (?:[\U000e0030-\U000e007a]{{3,7}} \U000e007f)?
          | (?<=\p{{Mongolian}}) [\u180b-\u180f]
          | (?<=\p{{Hangul}}) \u1160 | \u115f (?=\p{{Hangul}})
        )
      | (?P<direction> (?<![{_ALPHABETS}]) {_DIRECTIONS}++ | {_DIRECTIONS}++ (?![{_ALPHABETS}]) )
      | (?P<word_break> (?<![{_ALPHABETS}]) [\u200b\u2060]++ | [\u200b\u2060]++ (?![{_ALPHABETS}]) )
      | {_DIRECTIONS}++ | [\u200b\u2060]++ | {_HIDDEN}
      | (?<=[{_ALPHABETS}\ ]) (?: {_MARK}{{0,2}} {_LINES} | {_MARK}{{3}} ) [{_MARK}{_LINES}]*+  # no spelling has three
    )
    """,
    regex.VERBOSE | regex.VERSION1,
)


def erasures(text: str) -> list[Span]:
    """Each backspace goes, with the character that it rubs out."""
    spans: list[Span] = []
    for match in _BACKSPACES.finditer(text) if "\b" in text else ():
        start, owed = match.start(), len(match[0])
        while spans and start - owed <= spans[-1][1]:  # it reaches back past earlier ones
            earlier, end, _ = spans.pop()
            start, owed = earlier, owed - (start - end)
        spans.append((max(0, start - owed), match.end(), ""))
    return spans


def invisibles(text: str) -> list[Span]:
    if (text.isascii() and text.isprintable()) or not _SUSPECT.search(text):
        return []
    kept = {"needed": True, "direction": RIGHT_TO_LEFT.search(text), "word_break": _UNSPACED.search(text)}
    return [(*match.span(), "") for match in _UNSEEN.finditer(text) if not kept.get(match.lastgroup or "")]
