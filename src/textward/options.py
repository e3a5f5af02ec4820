"""Checks on options that several jobs share."""

from collections.abc import Iterable
from numbers import Integral

from textward.errors import InputError
from textward.text.display import listed, quoted

_PRECISIONS = ("auto", "float32")
_LARGEST = 2**63 - 1


def whole_number(flag: str, value: object, least: int) -> int:
    number = int(value) if isinstance(value, str) and value.isdecimal() else value
    if not isinstance(number, Integral) or not least <= int(number) <= _LARGEST:
        raise InputError(f"{flag} takes a whole number, {least} or more, not {quoted(value)}.")
    return int(number)


def several(values: object) -> list[str]:
    """The values of an option that may be given once, several times or not at all."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(map(str, values))
    return [] if values is None else [str(values)]


def check_precision(precision: str) -> None:
    if precision not in _PRECISIONS:
        raise InputError(f"Unknown precision {quoted(precision)}. Choose from {listed(_PRECISIONS)}.")
