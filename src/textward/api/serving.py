"""`serve` and `asgi_app`: a model as an HTTP service."""

import logging
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from textward.api.loading import load
from textward.models.model_options import is_loopback
from textward.options import several
from textward.serving.access import KEY_VARIABLE, allowed_names, find_key
from textward.serving.limits import Limits

if TYPE_CHECKING:
    from fastapi import FastAPI

HOST, PORT = "127.0.0.1", 8000
_log = logging.getLogger("textward")


def asgi_app(
    model: Any,
    /,
    *,
    api_key: str | None = None,
    api_key_file: str | os.PathLike[str] | None = None,
    allow_host: str | Iterable[str] | None = None,
    max_body: int = Limits.max_body,
    max_texts: int = Limits.max_texts,
    max_characters: int = Limits.max_characters,
    max_queue: int = Limits.max_queue,
    precision: str = "auto",
    **loading: Any,
) -> "FastAPI":  # noqa: UP037 (imported late, and inspect.signature must work)
    """The service as an ASGI app, to run on your own server or to mount in another app.

    The key is `api_key`, the contents of `api_key_file`, or else TEXTWARD_SERVE_KEY. Other keywords are `load`'s.
    """
    limits = Limits(max_body, max_texts, max_characters, max_queue)
    key, hosts = find_key(api_key, api_key_file), allowed_names(several(allow_host))
    from textward.serving.app import build_app  # so that other commands start sooner

    return build_app(load(model, precision=precision, **loading), precision, limits, key, hosts)


def serve(
    model: Any,
    /,
    *,
    host: str = HOST,
    port: int = PORT,
    api_key: str | None = None,
    api_key_file: str | os.PathLike[str] | None = None,
    allow_host: str | Iterable[str] | None = None,
    **options: Any,
) -> None:
    """Answer predictions over HTTP until SIGTERM or Ctrl-C. Other keywords are those of `asgi_app`."""
    from textward.serving.server import Server, listen, url_of

    key, hosts = find_key(api_key, api_key_file), several(allow_host)
    with listen(host, port) as listener:  # first, so that a taken port is told before a slow load
        local = is_loopback(listener.getsockname()[0])
        if local and host.isascii() and not is_loopback(host):
            hosts.append(host)
        app = asgi_app(model, api_key=key, allow_host=hosts if hosts or local else "*", **options)
        if not local and key is None:
            _log.warning(f"Anyone who can reach {url_of(listener)} can use the model. {KEY_VARIABLE} sets a key.")
        Server(app).run([listener])
