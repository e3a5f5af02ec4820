"""How much the service takes on."""

from dataclasses import dataclass

from textward.options import whole_number


@dataclass
class Limits:
    max_body: int = 2_000_000
    """Bytes in a request."""
    max_texts: int = 256
    """In a request."""
    max_characters: int = 20_000
    """In a text, or in each half of a pair."""
    max_queue: int = 1024
    """Texts that wait for the model."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            setattr(self, name, whole_number(f"--{name.replace('_', '-')}", value, least=1))
