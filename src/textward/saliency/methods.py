"""The names of the maps that gradients give."""

from typing import Literal, get_args

from textward.errors import InputError
from textward.text.display import quoted

Method = Literal["gradient", "guided", "relevance", "integrated"]
METHODS: tuple[Method, ...] = get_args(Method)

Score = Literal["probability", "margin"]


def no_gradients(model: str) -> InputError:
    return InputError(
        f"Saliency needs gradients, and {quoted(model, 300)} gives none. "
        "It takes a Transformer, CNN or LSTM with a table of token vectors and a tokenizer that gives offsets."
    )
