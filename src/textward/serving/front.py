"""What every request passes through: the check of its Host, the count, and a refusal that the client can read."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textward.serving.access import answers_to
from textward.serving.metrics import Metrics

_LINGER_SECONDS = 5
_FOREIGN = {"detail": "This service does not answer to that Host. Name it with --allow-host."}


class Front:
    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str], metrics: Metrics) -> None:
        self._app, self._allowed_hosts, self._metrics = app, allowed_hosts, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, path = time.perf_counter(), scope["path"].removeprefix(scope.get("root_path", ""))
        unread = scope["method"] == "POST"

        async def receiving() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.count_request(path, message["status"], time.perf_counter() - start)
            elif unread and not message.get("more_body"):
                # Closing on a client that is still sending would reset the connection before it reads the refusal.
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LINGER_SECONDS):
                        while unread:
                            await receiving()
                message = {"type": "http.response.body"}
            await send(message)

        local_address = (scope.get("server") or [""])[0]
        known = answers_to(Headers(scope=scope).get("host", ""), local_address, self._allowed_hosts)
        return await (self._app if known else JSONResponse(_FOREIGN, 400))(scope, receiving, sending)
