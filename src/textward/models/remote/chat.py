"""An OpenAI-compatible chat endpoint, asked to name a class."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from textward.data.dataset import label_key
from textward.errors import InputError
from textward.models.model_options import ModelOptions, with_option
from textward.models.remote.classifier import PROBE, Answer, RemoteClassifier
from textward.models.remote.endpoint import Endpoint, Failure, Refusal
from textward.text.display import quoted
from textward.text.edits import Fields

_PROMPT = "Classify the user's text."
_REPLY_TOKENS, _REASONING_TOKENS = 32, 2048
_MOST_ALTERNATIVES, _FEW_ALTERNATIVES = 20, 5
_PREAMBLE = re.compile(r"(?is)(.*</think>)?(\W*(label|class|category|answer)\W*?:)?")
_DECORATION = " \t\r\n*_`'\"“”‘’.!。"


class ChatClassifier(RemoteClassifier):
    def __init__(self, endpoint: Endpoint, options: ModelOptions) -> None:
        if not (options.model and options.labels):
            raise InputError("A chat endpoint needs its model's name and the classes: URL#model=NAME&labels=ham,spam.")
        path = endpoint.address.url.path.rstrip("/").removesuffix("/chat/completions")
        root = path if path or endpoint.address.url.path.startswith("/chat") else "/v1"
        super().__init__(endpoint, f"{root}/chat/completions", options.labels)
        self.name = with_option(self.name, "model", options.model)
        self._words = list(map(_bare, self.classes))
        if len(set(self._words)) < len(self._words) or not all(self._words):
            raise InputError("A chat model's classes must differ by more than punctuation.")
        self._prompt = f"{options.prompt or _PROMPT}\nReply with exactly one of these, and nothing else: "
        self._prompt += ", ".join(self.classes)
        self._settings: dict[str, Any] = {
            "model": options.model,
            "temperature": 0,
            "max_tokens": options.max_tokens or _REPLY_TOKENS,
            "logprobs": True,
            "top_logprobs": _MOST_ALTERNATIVES,
        }
        self.kind = "probabilities" if _tokens(self._first_choice(options.max_tokens)) else "labels"

    def _first_choice(self, max_tokens: int | None) -> Any:
        """Models refuse different settings, and name the one at fault."""
        settings = self._settings
        while True:
            try:
                return self._endpoint.post(self._path, self._body([PROBE]))["choices"][0]
            except (Failure, Refusal) as error:
                reason = (error.reason if isinstance(error, Refusal) else str(error)).lower()
                if error.status not in (400, 403, 422):
                    raise
                if "max_tokens" in reason and settings.pop("max_tokens", None):
                    settings["max_completion_tokens"] = max_tokens or _REASONING_TOKENS
                elif "temperature" in reason and "temperature" in settings:
                    del settings["temperature"]
                elif "logprobs" in reason and settings.get("top_logprobs") == _MOST_ALTERNATIVES:
                    settings["top_logprobs"] = _FEW_ALTERNATIVES
                elif "logprobs" in reason and settings.pop("logprobs", None):
                    del settings["top_logprobs"]
                else:
                    raise

    def _body(self, inputs: Sequence[Fields]) -> Any:
        [fields] = inputs
        text = fields[0] if len(fields) == 1 else f"First text: {fields[0]}\nSecond text: {fields[1]}"
        messages = [{"role": "system", "content": self._prompt}, {"role": "user", "content": text}]
        return self._settings | {"messages": messages}

    def _read(self, reply: Any) -> list[Answer]:
        choice = reply["choices"][0]
        content = choice["message"].get("content") or ""
        if (word := _bare(content[_preamble(content) :])) not in self._words:
            cut = ", and was cut off: raise the option max-tokens" if choice.get("finish_reason") == "length" else ""
            raise Failure(f"the reply {quoted(self._endpoint.address.redacted(content), 40)} names no class{cut}")
        decision = self._words.index(word)
        if self.kind == "labels":
            return [Answer(np.eye(len(self.classes))[decision].tolist(), decision)]
        if not (tokens := _tokens(choice)):
            raise Failure("the reply has no log-probabilities")
        return [Answer(class_probabilities(tokens, self._words, decision), decision)]


def class_probabilities(tokens: Sequence[Any], words: Sequence[str], decision: int) -> list[float]:
    """Follows the reply until it can be only one class. On the way, each other token counts for the classes it starts.

    A class that no listed token starts gets the most that an unlisted token could have.
    """
    skip, said, path = _preamble("".join(step["token"] for step in tokens)), "", 1.0
    shares, unlisted = np.zeros(len(words)), 0.0
    for step in tokens:
        if (skip := skip - len(step["token"])) >= 0:
            continue
        chances = {each["token"]: np.exp(each["logprob"]) for each in (*(step.get("top_logprobs") or ()), step)}
        unlisted = path * max(0.0, min(*chances.values(), 1 - sum(chances.values())))
        for token, chance in chances.items():
            if token != step["token"] and (start := _bare(said + token)) and (started := _starting(start, words)):
                shares[started] += path * chance / len(started)
        said, path = said + step["token"], path * chances[step["token"]]
        if len(_starting(_bare(said), words)) <= 1:
            break
    shares[decision] += path
    shares[shares == 0] = unlisted
    return list((shares / shares.sum()).tolist())


def _starting(start: str, words: Sequence[str]) -> list[int]:
    return [index for index, word in enumerate(words) if word.startswith(start)]


def _tokens(choice: Any) -> Any:
    return (choice.get("logprobs") or {}).get("content")


def _preamble(reply: str) -> int:
    """The length of what comes before the answer: reasoning, or a word such as "Label:"."""
    match = _PREAMBLE.match(reply)
    return match.end() if match else 0


def _bare(reply: str) -> str:
    return label_key(reply.strip(_DECORATION))
