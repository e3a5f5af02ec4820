"""The names of the maps that gradients give."""

from typing import Literal, get_args

Method = Literal["gradient", "guided", "relevance", "integrated"]
METHODS: tuple[Method, ...] = get_args(Method)

Score = Literal["probability", "margin"]
