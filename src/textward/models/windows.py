"""How many tokens of a text a model reads. It needs no torch, so a model and its ONNX export share the rule."""

from textward.errors import InputError

_UNLIMITED = 10**6  # tokenizers give a huge number for "no limit"
_DEFAULT = 512


def window_length(asked: int | None, *, positions: int, stated: float | None, special: int) -> int:
    """`asked`, or else as many as the weights have `positions` for, if they say, and the tokenizer has `stated`.

    A pair takes so many `special` tokens.
    """
    fewest, most = special + 2, positions if positions > 0 else _UNLIMITED
    if asked is None:
        longest = int(min(most, stated or _UNLIMITED))
        return longest if longest < _UNLIMITED else _DEFAULT
    if not fewest <= asked <= most:
        raise InputError(f"--max-length must be between {fewest} and {most} for this model, not {asked}.")
    return asked
