"""From a request to its texts, without taking in more than the limits allow. No refusal repeats what was sent."""

import asyncio
import json

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from textward.errors import InputError
from textward.models.classifier import as_fields
from textward.serving.limits import Limits
from textward.text.edits import Fields

UPLOAD_SECONDS = 30
_BODIES_AT_ONCE = 64  # of the largest size


def busy() -> HTTPException:
    return HTTPException(503, "The service is busy. Try again shortly.", {"Retry-After": "1"})


class Intake:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._held = 0
        """Bytes of the bodies that are still arriving."""

    async def texts(self, request: Request) -> list[Fields]:
        # Any site can make a browser post a form here, but not JSON. Other clients send no Origin.
        if "origin" in request.headers and not request.headers.get("content-type", "").startswith("application/json"):
            raise HTTPException(415, "Send Content-Type: application/json.")
        body = await self._body(request)
        try:
            sent = json.loads(body)
        except ValueError, RecursionError:
            raise HTTPException(400, 'The body is not JSON in UTF-8. Send {"texts": ["a text"]}.') from None
        if not isinstance(sent, dict) or not isinstance(texts := sent.get("texts"), list):
            raise HTTPException(422, 'Send {"texts": [...]}, a list of texts. A pair is a list of two.')
        if len(texts) > (most := self._limits.max_texts):
            raise HTTPException(413, f"A request may hold {most:,} texts (--max-texts), not {len(texts):,}.")
        return [self._fields(number, text) for number, text in enumerate(texts, 1)]

    def _fields(self, number: int, text: object) -> Fields:
        try:
            fields = as_fields(text)
        except InputError, RecursionError:
            raise HTTPException(422, f"Text {number} is neither a string nor a list of two strings.") from None
        if (length := max(map(len, fields))) > (most := self._limits.max_characters):
            raise HTTPException(413, f"Text {number} has {length:,} characters, over {most:,} (--max-characters).")
        return fields

    async def _body(self, request: Request) -> bytearray:
        declared, body = request.headers.get("content-length", ""), bytearray()
        self._check_size(int(declared) if declared.isdecimal() else 0)
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._held += len(chunk)
                    self._check_size(len(body))
                    if self._held > _BODIES_AT_ONCE * self._limits.max_body:
                        raise busy()
        except TimeoutError, ClientDisconnect:
            raise HTTPException(408, f"The body did not arrive within {UPLOAD_SECONDS} seconds.") from None
        finally:
            self._held -= len(body)
        return body

    def _check_size(self, size: int) -> None:
        if size > self._limits.max_body:
            raise HTTPException(413, f"The body is over {self._limits.max_body:,} bytes (--max-body).")
