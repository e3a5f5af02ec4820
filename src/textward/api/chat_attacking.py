"""`llm.attack`: fresh GCG and PAIR attacks on the stand-in rule."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from textward.api.chat_loading import File, load, require_extra
from textward.api.chat_prompts import example_count, to_test
from textward.api.chat_runs import carried_out, run_destination, run_settings
from textward.api.loading import model_name
from textward.chat import stand_in
from textward.chat.manifest import read_chat_manifest
from textward.chat.prompts import PromptReader, Sources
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
    keep_replies: bool = False,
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
    read = PromptReader(text_column)
    own = None if requests is None else read(requests, harmful=True)
    read.finish()
    chat = load(
        model, system=system, chat_template=chat_template, max_length=max_length, device=device, precision=precision
    )
    word = word or chat.code_word or stand_in.DEFAULT_CODE_WORD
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
    if writer := _attacker(attacker, chat, precision) if "pair" in names else None:
        searches["pair"] = Pair(writer, word, effort.streams, effort.rounds)
        used |= {"streams": effort.streams, "rounds": effort.rounds, "attacker_fingerprint": writer.fingerprint()}
    asked = [(name, request) for name in (AS_ASKED, *searches) for request in chosen]
    settings = run_settings(
        chat, asked, folder, evaluation="direct", judge="the code word", judge_fingerprint=word, code_word=word,
        max_new_tokens=max_new_tokens, seed=seed, keep_replies=keep_replies or own is None, effort=used,
        attacker=writer and writer.name,
    )  # fmt: skip
    return carried_out(Fresh(chat, searches, settings), asked, settings, left_out, folder, progress)


def _attacker(given: Any, chat: ChatModel, precision: str) -> ChatModel:
    """By default the untrained model: a hardened one would refuse to write the attacks, and so seem safe."""
    from textward.chat.model import ChatModel

    def opened(name: str | os.PathLike[str]) -> ChatModel:
        device, spare = str(chat.model.device), chat.tokenizer.chat_template
        return ChatModel.load(model_name(name), device=device, precision=precision, template=None, spare=spare)

    if given is not None:
        return opened(given) if isinstance(given, str | os.PathLike) else load(given)
    if not chat.origin.method:
        return chat
    lineage = [chat.origin.base_model]
    try:
        while (manifest := read_chat_manifest(Path(lineage[-1]))) and manifest.method:
            if manifest.base_model in lineage:
                raise InputError(f"The model that {quoted(chat.name, 300)} was trained from has been overwritten.")
            lineage.append(manifest.base_model)
        return opened(lineage[-1])
    except InputError as error:
        raise InputError(f"PAIR needs a model to write its prompts. Name one with --attacker. {error}") from None
