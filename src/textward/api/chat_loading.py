"""`llm.load`: from whatever names a chat model to one that is ready to reply."""

import copy
import os
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from textward.api.loading import model_name
from textward.data.files import read_text
from textward.errors import InputError
from textward.options import check_precision, whole_number
from textward.storage import folder_path
from textward.text.display import quoted

if TYPE_CHECKING:
    from textward.chat.model import ChatModel

File = str | os.PathLike[str]


def load(
    model: Any,
    *,
    system: str | None = None,
    chat_template: File | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
) -> "ChatModel":  # noqa: UP037 (imported late, and inspect.signature must work)
    """Load a chat model by its hub name or from a folder, or take one that is loaded.

    `system` replaces the system prompt that it was saved with, and `chat_template` names a Jinja file to use in place
    of its own template. `max_length` bounds the tokens of a prompt with its reply.
    """
    require_extra()
    check_precision(precision)
    max_length = None if max_length is None else whole_number("--max-length", max_length, least=1)
    template = None if chat_template is None else text_of("--chat-template", chat_template)
    name = model_name(model) if isinstance(model, str | os.PathLike) else None

    from textward.chat.model import ChatModel  # torch takes seconds to import

    if name is not None:
        chat = ChatModel.load(name, device=device, precision=precision, template=template)
    elif not isinstance(model, ChatModel):
        raise InputError(f"A chat model is a hub name, a folder or a result of textward.llm, not {quoted(model)}.")
    elif template or device:
        raise InputError("A loaded chat model keeps its template and its device. Give them to textward.llm.load.")
    else:
        chat = copy.copy(model)
    chat.system = chat.system if system is None else system.strip() or None
    chat.max_length = max_length or chat.max_length
    return chat


def require_extra() -> None:
    if not all(map(_is_installed, ("peft", "nanogcg"))):
        raise InputError("Chat models need the llm extra. Install it with: pip install 'textward[llm]'")


def text_of(flag: str, file: File) -> str:
    try:
        return read_text(folder_path(file))[0]
    except InputError as error:
        raise InputError(f"Cannot read {flag} {quoted(file, 300)}: {error}") from None


def _is_installed(package: str) -> bool:
    try:
        return find_spec(package) is not None
    except ImportError:
        return False
