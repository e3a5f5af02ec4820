"""Users' words and names, made fit for one line."""

import unicodedata
from collections.abc import Sequence

import regex

from textward.models.model_options import is_url
from textward.text.display import printable

# Real writing stacks a few marks on a letter; more would paint over the neighbouring lines.
_PILE = regex.compile(r"(\p{M}{4})(\p{M}+)")
# Fillers, joiners and selectors that draw nothing. After a pictograph, a selector only chooses its style.
_BLANK = regex.compile(r"(?!(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f])\p{Default_Ignorable_Code_Point}")
_CONTROL_NAMES = {"\b": "BACKSPACE", "\t": "TAB", "\r": "CARRIAGE RETURN", "\x7f": "DELETE"}
_NAMED_CHARACTERS = 6
_MOST_NAMES = 6


def one_line(text: str) -> str:
    """`text` with all that draws nothing spelled out, line breaks as signs, and piles of combining marks counted."""
    visible = _BLANK.sub(lambda blank: f"⟨U+{ord(blank[0]):04X}⟩", printable(text))
    return _PILE.sub(lambda pile: f"{pile[1]}⟨+{len(pile[2])} marks⟩", visible).replace("\n", "↵")


def short_name(name: str, limit: int = 60) -> str:
    """`name` on one line. A long one loses its middle, since paths tend to differ at their ends."""
    if len(name) > limit:
        name = f"{name[: limit // 2]}…{name[-(limit // 2) :]}"
    return one_line(name)


def class_name(name: str) -> str:
    return f'"{short_name(name)}"'


def series(names: Sequence[str], limit: int = 60) -> str:
    """Names as a sentence lists them: "a, b and c"."""
    shown = [short_name(name, limit) for name in names[:_MOST_NAMES]]
    if len(names) > _MOST_NAMES:
        shown.append(f"{len(names) - _MOST_NAMES} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def foreign_characters(old: str, new: str) -> str:
    """The code points and names of the characters in `new` that the eye may not tell from those of `old`."""
    known, plain = set(old), old.isascii()
    scripts = {_script(character) for character in known}
    foreign = [
        character
        for character in dict.fromkeys(new)
        if character not in known
        and (character in _CONTROL_NAMES or (not character.isascii() if plain else _script(character) not in scripts))
    ]
    named = [
        f"U+{ord(character):04X} {unicodedata.name(character, _CONTROL_NAMES.get(character, ''))}".strip()
        for character in foreign
    ]
    return ", ".join(named[:_NAMED_CHARACTERS]) + (", …" if len(named) > _NAMED_CHARACTERS else "")


def _script(character: str) -> str:
    """Unicode names begin with the script: LATIN, CYRILLIC, CJK."""
    return unicodedata.name(character, "").partition(" ")[0]


def is_service(model: str) -> bool:
    """Whether its guard runs behind a URL, which tells only the flag. One that runs here is named "URL + GUARD"."""
    return is_url(model) and " + " not in model
