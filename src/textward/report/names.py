"""Users' words and names, made fit for one line."""

import unicodedata

import regex

from textward.text.display import printable

# Real writing stacks a few marks on a letter; more would paint over the neighbouring lines.
_PILE = regex.compile(r"(\p{M}{4})(\p{M}+)")
_NAMED_CHARACTERS = 6


def one_line(text: str) -> str:
    """`printable(text)`, with line breaks shown as signs and piles of combining marks counted."""
    return _PILE.sub(lambda pile: f"{pile[1]}⟨+{len(pile[2])} marks⟩", printable(text)).replace("\n", "↵")


def short_name(name: str, limit: int = 60) -> str:
    """`name` on one line. A long one loses its middle, since paths tend to differ at their ends."""
    if len(name) > limit:
        name = f"{name[: limit // 2]}…{name[-(limit // 2) :]}"
    return one_line(name)


def foreign_characters(old: str, new: str) -> str:
    """The code points and names of the characters in `new` that the eye may not tell from those of `old`."""
    known, plain = set(old), old.isascii()
    scripts = {_script(character) for character in known}
    foreign = [
        character
        for character in dict.fromkeys(new)
        if character not in known and (not character.isascii() if plain else _script(character) not in scripts)
    ]
    named = [f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip() for character in foreign]
    return ", ".join(named[:_NAMED_CHARACTERS]) + (", …" if len(named) > _NAMED_CHARACTERS else "")


def _script(character: str) -> str:
    """Unicode names begin with the script: LATIN, CYRILLIC, CJK."""
    return unicodedata.name(character, "").partition(" ")[0]
