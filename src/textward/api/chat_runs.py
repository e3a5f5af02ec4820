"""A chat model's runs: carrying one out, reading it, and comparing several."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from textward.auditing.folder import REPORT
from textward.auditing.runner import library_versions
from textward.chat.figures import compare_chats, summarise
from textward.chat.prompts import Prompt
from textward.chat.records import ChatComparison, ChatFolder, ChatInfo, ChatRecord, ChatRun, ChatSettings
from textward.chat.selection import fingerprint
from textward.report.chats import chat_page
from textward.report.progress import counting_progress
from textward.storage import folder_path, replace_file

if TYPE_CHECKING:
    from textward.chat.model import ChatModel

RunOrFolder = ChatRun | str | os.PathLike[str]


def load_run(folder: str | os.PathLike[str]) -> ChatRun:
    """Read a chat model's finished run."""
    path = folder_path(folder)
    info, records = ChatFolder(path).finished()
    assert info.summary
    return ChatRun(info.settings, info.versions, info.summary, records, path)


def compare(*runs: RunOrFolder | list[RunOrFolder]) -> ChatComparison:
    """Compare each run with the first, on the prompts that all of them have."""
    given = [each for run in runs for each in (run if isinstance(run, list | tuple) else [run])]
    return compare_chats([run if isinstance(run, ChatRun) else load_run(run) for run in given])


def run_destination(out: str | os.PathLike[str] | None) -> ChatFolder | None:
    folder = None if out is None else ChatFolder(folder_path(out))
    if folder:
        folder.check_destination()
    return folder


def run_settings(
    chat: ChatModel, asked: Sequence[tuple[str, Prompt]], folder: ChatFolder | None, **others: Any
) -> ChatSettings:
    """A large model takes a while to hash, and only resuming needs that."""
    roles = " ".join(role for role, _ in asked)
    return ChatSettings(
        model=chat.name,
        model_fingerprint=chat.fingerprint() if folder else None,
        data_fingerprint=hashlib.sha256((roles + fingerprint([prompt for _, prompt in asked])).encode()).hexdigest(),
        system=chat.system,
        precision=str(chat.model.dtype).removeprefix("torch."),
        **others,
    )


def carried_out[Role: str](
    work: Callable[[Mapping[int, tuple[Role, Prompt]]], Iterator[ChatRecord]],
    asked: Sequence[tuple[Role, Prompt]],
    settings: ChatSettings,
    left_out: int,
    folder: ChatFolder | None,
    progress: bool | None,
) -> ChatRun:
    title = "Replying" if settings.evaluation == "replayed" else "Attacking"
    with folder.writing() if folder else nullcontext(), counting_progress(title, progress) as count:
        earlier, records = folder.earlier(settings) if folder else (None, [])
        info = earlier or ChatInfo(versions=library_versions(), settings=settings)
        if folder:
            folder.write_info(info)
            folder.write_records(records)
        done, origin = {record.row for record in records}, time.perf_counter() - info.seconds
        for record in work({row: each for row, each in enumerate(asked) if row not in done}):
            records.append(record)
            count(len(records), len(asked))
            info = info.model_copy(update={"seconds": time.perf_counter() - origin})
            if folder:
                folder.append(record)
                folder.write_info(info)
        records.sort(key=lambda record: record.row)
        summary = summarise(records, left_out, info.seconds)
        run = ChatRun(info.settings, info.versions, summary, records, folder.path if folder else None)
        if folder:
            folder.write_records(records)
            folder.write_info(info.model_copy(update={"summary": summary}))
            replace_file(folder.path / REPORT, chat_page(run))
    return run
