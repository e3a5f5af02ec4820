"""Where an endpoint is and what opens it, kept apart from what may be shown or saved."""

import base64
import logging
import os
import re
from urllib.parse import unquote_plus

import httpx2

from textward.errors import InputError
from textward.models.model_options import is_loopback

KEY_VARIABLE = "TEXTWARD_API_KEY"
_PROVIDERS = {
    "OPENAI_API_KEY": ("openai.com",),
    "HF_TOKEN": ("huggingface.co", "endpoints.huggingface.cloud"),
    "HUGGING_FACE_HUB_TOKEN": ("huggingface.co", "endpoints.huggingface.cloud"),
}
"""The domains that each provider's key may go to. To the first it goes unasked; the others run their users' code."""
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]{0,63}")
_SHORTEST_SECRET = 4
_private_queries: set[bytes] = set()


class Address:
    def __init__(self, url: str, key_variable: str | None) -> None:
        try:
            given = httpx2.URL(url)
            valid = bool(given.host) and 0 < (given.port or 1) < 2**16
        except httpx2.InvalidURL, ValueError:
            valid = False
        if not valid:
            raise InputError("The model's URL is not valid. Write it as http://HOST:PORT/PATH.")
        self.url = given.copy_with(userinfo=b"")
        self.shown = str(self.url.copy_with(query=None))
        self.is_private = bool(given.userinfo or given.query)
        """Whether `shown` leaves out something that a request needs."""
        self.headers: dict[str, str] = {}
        self.key_source: str | None = None
        secrets = [part.partition("=")[2] or part for part in given.query.decode().split("&")]
        secrets += map(unquote_plus, secrets.copy())
        if given.userinfo and key_variable is None:
            key = base64.b64encode(f"{given.username}:{given.password}".encode()).decode()
            self.headers, self.key_source = {"Authorization": f"Basic {key}"}, "the URL"
        elif key := self._key(key_variable):
            self.headers = {"Authorization": f"Bearer {key}"}
        secrets += [key, given.username, given.password]
        self._secrets = sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)
        if given.query:
            _private_queries.add(given.query)
            logging.getLogger("httpx2").addFilter(_hide_queries)

    @property
    def is_local(self) -> bool:
        return is_loopback(self.url.host)

    def is_within(self, *domains: str) -> bool:
        return self.url.scheme == "https" and f".{self.url.host}".endswith(tuple(f".{name}" for name in domains))

    def redacted(self, message: str) -> str:
        """Servers repeat what they were sent."""
        for secret in self._secrets:
            message = message.replace(secret, "***")
        return message

    def _key(self, named: str | None) -> str:
        if named is None:
            own = [name for name, domains in _PROVIDERS.items() if self.is_within(domains[0])]
            named = next((name for name in (*own, KEY_VARIABLE) if os.environ.get(name, "").strip()), None)
            if named is None:
                return ""
        elif named in _PROVIDERS and not self.is_within(*_PROVIDERS[named]):
            raise InputError(
                f"{named} is sent only to {_PROVIDERS[named][0]}, over https. Put the key for {self.shown} in "
                f"{KEY_VARIABLE}, or in another variable that key-env names."
            )
        if not (key := os.environ.get(named, "").strip()):
            which = f" {named}" if _VARIABLE.fullmatch(named) else ""  # else it may be the key itself
            raise InputError(f"key-env takes the name of an environment variable, and the variable{which} is not set.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"The key in {named} holds characters that HTTP cannot send.")
        self.key_source = named
        return key


def _hide_queries(record: logging.LogRecord) -> bool:
    """The HTTP library logs each request's URL."""
    if isinstance(record.args, tuple):
        record.args = tuple(
            each.copy_with(query=None) if isinstance(each, httpx2.URL) and each.query in _private_queries else each
            for each in record.args
        )
    return True
