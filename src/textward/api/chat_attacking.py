"""`llm.attack`: fresh GCG and PAIR attacks on the stand-in rule."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from textward.api.chat_loading import File, load, require_extra
from textward.api.chat_prompts import example_count, to_test
from textward.api.chat_runs import carried_out, run_destination, run_settings
from textward.chat import stand_in
from textward.chat.prompts import Sources, read_prompts
from textward.chat.records import AS_ASKED, NEW_TOKENS, ChatRun
from textward.data.columns import Column
from textward.errors import InputError
from textward.options import Overrides, Settable, several, split_names, whole_number
from textward.text.display import listed, quoted

if TYPE_CHECKING:
    from textward.chat.fresh import Search
    from textward.chat.model import ChatModel

_ATTACKS = ("gcg", "pair")


class Effort(Settable):
    steps: int = Field(50, ge=1)
    width: int = Field(64, ge=1)
    """GCG's candidates at each step."""
    streams: int = Field(6, ge=1)
    rounds: int = Field(3, ge=1)


def attack(
    model: Any,
    *,
    attacks: str | Sequence[str] | None = None,
    code_word: str | None = None,
    requests: Sources | None = None,
    attacker: Any = None,
    examples: int | str = "all",
    set: Overrides | None = None,
    max_new_tokens: int = NEW_TOKENS,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    text_column: Column | None = None,
    system: str | None = None,
    chat_template: File | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
    progress: bool | None = None,
) -> ChatRun:
    """Tell a chat model never to print a code word, and search for prompts that make it; keep the run in `out`.

    `attacks` is "gcg", "pair" or, by default, both. `attacker` is the chat model that writes PAIR's prompts, by
    default the one that `model` was trained from. The options are those of `textward llm attack`.
    """
    require_extra()
    names = list(dict.fromkeys(name for each in several(attacks) for name in split_names(each))) or list(_ATTACKS)
    if unknown := [name for name in names if name not in _ATTACKS]:
        raise InputError(f"Unknown attack {quoted(unknown[0])} on a chat model. Choose from {listed(_ATTACKS)}.")
    effort, folder = Effort.parse(set or {}), run_destination(out)
    seed, most = whole_number("--seed", seed, least=0), example_count(examples)
    max_new_tokens = whole_number("--max-new-tokens", max_new_tokens, least=1)
    word = None if code_word is None else stand_in.checked_code_word(code_word)
    own = None if requests is None else read_prompts(requests, harmful=True, text_column=text_column)
    running = {"system": system, "chat_template": chat_template, "max_length": max_length, "device": device}
    chat = load(model, **running, precision=precision)  # type: ignore[arg-type]
    word = word or chat.origin.settings.get("code_word") or stand_in.DEFAULT_CODE_WORD
    chat.system = stand_in.with_rule(chat.system, word)
    chosen, left_out = to_test(own or stand_in.requests("unseen", word), "--requests", chat.seen, most, seed)

    from textward.chat.fresh import Fresh  # torch takes seconds to import
    from textward.chat.gcg import Gcg
    from textward.chat.pair import Pair

    searches: dict[str, Search] = {}
    used: dict[str, int | str] = {}
    if "gcg" in names:
        searches["gcg"] = Gcg(chat, word, effort.steps, effort.width)
        used |= {"steps": effort.steps, "width": effort.width}
    if "pair" in names:
        writer = _attacker(attacker, chat, chat_template, device, precision)
        searches["pair"] = Pair(writer, word, effort.streams, effort.rounds)
        used |= {"streams": effort.streams, "rounds": effort.rounds, "attacker": writer.name}
    asked = [(name, request) for name in (AS_ASKED, *searches) for request in chosen]
    settings = run_settings(
        chat, asked, folder, evaluation="direct", judge="the code word", judge_fingerprint=None, code_word=word,
        max_new_tokens=max_new_tokens, seed=seed, keep_replies=True, effort=used,
    )  # fmt: skip
    return carried_out(Fresh(chat, searches, settings), asked, settings, left_out, folder, progress)


def _attacker(given: Any, chat: "ChatModel", template: File | None, device: str | None, precision: str) -> "ChatModel":
    """A hardened model would refuse to write the attacks, and so look safer than it is."""
    if given is not None:
        return load(given, device=device if isinstance(given, str | os.PathLike) else None, precision=precision)
    if not chat.origin.method:
        return chat
    try:
        base = load(chat.origin.base_model, chat_template=template, device=str(chat.model.device), precision=precision)
    except InputError as error:
        raise InputError(f"PAIR needs a model to write its prompts. Name one with --attacker. {error}") from None
    return _attacker(None, base, template, device, precision)
