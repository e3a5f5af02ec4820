"""Who may ask: the API key, and the names that the service answers to."""

import hmac
import os
import re
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from textward.errors import InputError
from textward.models.model_options import is_loopback
from textward.text.display import quoted

KEY_VARIABLE = "TEXTWARD_SERVE_KEY"
_KEY = re.compile(r"[!-~]{1,1024}")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?", re.ASCII)


def find_key(api_key: str | None, api_key_file: str | os.PathLike[str] | None) -> str | None:
    """An empty key is an error, so that a secret that failed to arrive never leaves the service open."""
    if api_key is not None and api_key_file is not None:
        raise InputError("Give api_key or api_key_file, not both.")
    if api_key_file is not None:
        source = "--api-key-file"  # its value is not repeated: it may be the key itself, by mistake
        try:
            with Path(api_key_file).expanduser().open(encoding="utf-8-sig", errors="replace") as file:
                api_key = file.read(4096)
        except OSError as error:
            raise InputError(f"Cannot read the file that {source} names: {error.strerror}.") from None
    elif api_key is not None:
        source = "api_key"
    elif (api_key := os.environ.get(source := KEY_VARIABLE)) is None:
        return None
    if not isinstance(api_key, str) or not _KEY.fullmatch(api_key.strip()):
        raise InputError(f"{source} must hold one key: 1 to 1,024 ASCII characters without spaces.")
    return api_key.strip()


def is_key(given: str, key: str) -> bool:
    """In constant time. Hashing hides the key's length too."""
    return hmac.compare_digest(sha256(given.encode()).digest(), sha256(key.encode()).digest())


def host_name(header: str) -> str:
    """Without its port or brackets, or empty if it is no name."""
    found = _HOST.fullmatch(header.lower())
    return found[1] or found[2] if found else ""


def allowed_names(given: Collection[str]) -> frozenset[str]:
    for name in given:
        if name != "*" and not host_name(name):
            raise InputError(f"--allow-host takes a name such as models.example.com, or *, not {quoted(name)}.")
    return frozenset(host_name(name) or name for name in given)


def answers_to(header: str, local_address: str, allowed: Collection[str]) -> bool:
    """A site that points its own name at 127.0.0.1 could otherwise read a local service through a browser."""
    if "*" in allowed or not (allowed or is_loopback(local_address)):
        return True
    name = host_name(header)
    return name in allowed or is_loopback(name) or name == local_address
