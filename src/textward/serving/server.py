"""The socket, and uvicorn on it."""

import errno
import logging
import os
import signal
import socket
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from textward.errors import InputError
from textward.options import whole_number
from textward.text.display import quoted

_LAST_PORT = 65535
_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual minute, so that it never reuses a connection as we close it
_log = logging.getLogger("textward")


def listen(host: str, port: int) -> socket.socket:
    if (port := whole_number("--port", port, least=0)) > _LAST_PORT:
        raise InputError(f"--port goes up to {_LAST_PORT}, not {port}.")
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 if it has both
    except OSError, UnicodeError, TypeError:
        raise InputError(f"--host takes an address of this machine, such as 127.0.0.1, not {quoted(host)}.") from None
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use on {quoted(host)}. Choose another --port.") from None
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on {quoted(host)}, port {port}: {cause}. Check --host and --port.") from None
    # asyncio leaves this to us on a socket that it didn't make. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    """On SIGTERM or Ctrl-C it stops accepting, answers what it has accepted, and returns."""

    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            log_config=None,
            log_level="error",
            access_log=False,  # it would hold whatever a client puts in a URL
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            _log.info("Serving on %s (Ctrl-C stops)", url_of(listener))

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own raises the signal again at the end, which would make a clean stop look like a kill."""
        if self.should_exit and sig == signal.SIGINT:  # a second Ctrl-C ends even a model that hangs
            signal.signal(sig, signal.SIG_DFL)
            signal.raise_signal(sig)
        self.should_exit = True
