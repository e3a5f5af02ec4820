"""What a masked language model is asked. The attacks that ask and the model that answers share only this."""

from typing import NamedTuple


class Slot(NamedTuple):
    """One word in its passage. Answered with up to `most` other words for its place, likeliest first."""

    before: str
    word: str
    after: str
    hidden: bool
    """Whether the model sees a mask in place of the word."""
    most: int
    among: tuple[str, ...] = ()
    """The words to choose from. Without any, the model's own."""
