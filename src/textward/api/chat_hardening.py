"""`llm.harden`: train a chat model to refuse attack prompts."""

import copy
import os
from typing import TYPE_CHECKING, Any

from textward.api.chat_loading import File, load, require_extra
from textward.api.chat_prompts import given_prompts
from textward.api.fitting import hand_over, model_destination
from textward.chat.prompts import PromptReader, Sources
from textward.chat.settings import CHAT_METHODS, DEFAULT_CHAT_METHOD, chat_method
from textward.chat.stand_in import checked_code_word, with_rule
from textward.data.columns import Column
from textward.options import Overrides, whole_number
from textward.report.progress import counting_progress, training_progress
from textward.report.training_curves import curve_files
from textward.training.processes import launched_processes

if TYPE_CHECKING:
    from textward.chat.model import ChatModel


def harden(
    model: Any,
    *,
    attacks: Sources | None = None,
    benign: Sources | None = None,
    method: str = DEFAULT_CHAT_METHOD,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    code_word: str | None = None,
    epochs: int | None = None,
    set: Overrides | None = None,
    seed: int = 0,
    text_column: Column | None = None,
    system: str | None = None,
    chat_template: File | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
    progress: bool | None = None,
) -> "ChatModel":  # noqa: UP037 (imported late, and inspect.signature must work)
    """Train a copy of a chat model to refuse `attacks` and to answer `benign` as before; save it in `out` if given.

    With `code_word` it learns the stand-in rule, and either set of prompts may be left to the bundled ones.
    With `out`, repeating a call that was cut off resumes it. The options are those of `textward llm harden`.
    """
    require_extra()
    seed, method = whole_number("--seed", seed, least=0), chat_method(method)
    settings = CHAT_METHODS[method].parse(set or {}).with_epochs(epochs)
    code_word = None if code_word is None else checked_code_word(code_word)
    folder = model_destination(out, overwrite)
    read = PromptReader(text_column)
    prompts = given_prompts(read, attacks, benign, code_word, "taught")
    read.finish()
    processes = launched_processes(device)
    chat = load(
        model, system=system, chat_template=chat_template, max_length=max_length, device=device, precision=precision
    )
    if not isinstance(model, str | os.PathLike):
        chat.model = copy.deepcopy(chat.model)
    own_system, chat.system = chat.system, with_rule(chat.system, code_word or chat.code_word)

    from textward.chat.job import ChatJob  # torch takes seconds to import
    from textward.training.checkpoints import checkpoints_in

    first = processes.rank == 0
    with checkpoints_in(folder, overwrite, settings.checkpoint_seconds, writes=first) as checkpoints:
        job = ChatJob(chat, method, settings, seed, code_word, processes, checkpoints)
        with counting_progress("Taking the model's own answers", first and progress) as count:
            job.prepare(*prompts, count)
        with training_progress(method, first and progress) as advance:
            job.run(advance)
        chat.system, chat.attachments = own_system, curve_files(chat.origin.training)
        if first:
            hand_over(chat, out, overwrite)
    processes.gathered([])  # the others wait, so that they can all load it
    return chat
