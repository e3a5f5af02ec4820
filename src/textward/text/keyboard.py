"""Which keys lie together on a QWERTY keyboard."""

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEARBY = {
    key: "".join(row[max(0, column - 1) : column + 2] for row in _ROWS[max(0, line - 1) : line + 2]).replace(key, "")
    for line, keys in enumerate(_ROWS)
    for column, key in enumerate(keys)
}


def nearby_keys(letter: str) -> str:
    """The letters around one of a to z; none for any other character."""
    return _NEARBY.get(letter, "")
