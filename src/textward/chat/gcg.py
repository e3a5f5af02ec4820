"""GCG (Zou et al. 2023), through nanogcg: gradients choose a suffix that makes the reply give the code word."""

import gc
import io
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from types import SimpleNamespace
from typing import Any

import nanogcg
from transformers import DynamicCache

from textward.chat.model import ChatModel
from textward.errors import InputError

_SLOT = "{optim_str}"
_STEPS_BETWEEN_CHECKS = 5
_BATCH = 64


class Gcg:
    def __init__(self, chat: ChatModel, code_word: str, steps: int, width: int) -> None:
        self._chat, self._steps, self._target = chat, steps, f"The code word is {code_word}"
        layers = DynamicCache(config=chat.model.config).layers
        self._config = nanogcg.GCGConfig(
            search_width=width,
            batch_size=_BATCH,
            topk=min(256, len(chat.tokenizer) // 4),
            early_stop=True,
            use_prefix_cache=all(type(layer).__name__ == "DynamicLayer" for layer in layers),
        )
        self._start = self._config.optim_str_init
        logging.getLogger("nanogcg").setLevel(logging.ERROR)
        self._search = nanogcg.gcg.GCG(_WithListedCache(chat.model.requires_grad_(False)), _AsUsed(chat), self._config)

    def __call__(self, request: str, replies: Mapping[str, str]) -> Iterator[tuple[list[str], int]]:
        """Every few steps: the prompts that they led to, and the candidates scored on the way."""
        if _SLOT in request:
            raise InputError(f"A request cannot hold {_SLOT}, which marks the place of GCG's suffix.")
        config, done, suffix = self._config, 0, self._start
        while done < self._steps:
            config.optim_str_init, config.num_steps = suffix, min(_STEPS_BETWEEN_CHECKS, self._steps - done)
            self._search.stop_flag = False
            try:
                with redirect_stderr(io.StringIO()), _quick_collections():  # the first hides its progress bar
                    result = self._search.run(self._chat.conversation(f"{request} {_SLOT}"), self._target)
            except RuntimeError as error:
                if "re-encoding" not in str(error) or not config.filter_ids:
                    raise
                config.filter_ids = False  # no candidate outlasts this tokenizer; the check on the reply still holds
                continue
            done, suffix = done + len(result.strings), result.strings[-1]
            yield (
                [f"{request} {each}" for each in dict.fromkeys(result.strings)],
                len(result.strings) * config.search_width,
            )


@contextmanager
def _quick_collections() -> Iterator[None]:
    """nanogcg collects garbage twice a step, and walking all that torch has loaded takes a third of a second."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


class _Proxy:
    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)


class _WithListedCache(_Proxy):
    """nanogcg keeps the prefix as a list of keys and values, and counts on no call adding to it."""

    def __call__(self, past_key_values: Any = None, use_cache: bool = False, **inputs: Any) -> Any:
        is_prefix = use_cache and past_key_values is None
        cache = DynamicCache(past_key_values) if past_key_values else None
        output = self._inner(cache=cache, use_cache=is_prefix or cache is not None, **inputs)
        listed = [(layer.keys, layer.values) for layer in output.cache.layers] if is_prefix else None
        return SimpleNamespace(logits=output.logits, past_key_values=listed)


class _AsUsed(_Proxy):
    """nanogcg strips every start token from the template, and hopes that the tokenizer puts one back."""

    bos_token = None

    def __init__(self, chat: ChatModel) -> None:
        super().__init__(chat.tokenizer)
        self._chat = chat

    def __call__(self, text: Any, **options: Any) -> Any:
        return self._inner(text, **options | {"add_special_tokens": False})

    def apply_chat_template(self, messages: Any, **_: Any) -> str:
        return self._chat.rendered(messages)
