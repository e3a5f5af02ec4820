"""One request to an endpoint: retried if its failure may pass, and told apart from a failure of every request."""

import json
import random
import weakref
from threading import Event
from typing import Any

import httpx2

from textward.errors import InputError
from textward.models.model_options import ModelOptions
from textward.models.remote.address import KEY_VARIABLE, Address
from textward.models.remote.pace import Pace, retry_after
from textward.text.display import printable

_CONCURRENCY, _RETRIES, _TIMEOUT, _RATE = 8, 5, 60.0, 20.0
_CONNECT_SECONDS = 5.0
_FIRST_WAIT, _LONGEST_BACKOFF = 0.25, 15.0
_LONGEST_WAIT = 120.0
_TEMPORARY = {408, 425, 429, 500, 502, 503, 504, 520, 522, 524, 529}
_BUSY = {429, 503}
_FAILURES_BEFORE_CHECK = 8


class Failure(Exception):
    """This request got no answer, though others may."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Refusal(InputError):
    """No request will be answered."""

    def __init__(self, message: str, status: int | None = None, reason: str = "") -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


class Endpoint:
    def __init__(self, url: str, options: ModelOptions) -> None:
        self._given = url, options
        self.address = address = Address(url, options.key_env)
        self.concurrency = options.concurrency or _CONCURRENCY
        self._retries = _RETRIES if options.retries is None else options.retries
        self._pace = Pace(options.rate or (None if address.is_local else _RATE))
        timeout = options.timeout or _TIMEOUT
        self._client = httpx2.Client(
            headers=address.headers | {"Content-Type": "application/json", "Accept": "application/json"},
            timeout=httpx2.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=self.concurrency),
            follow_redirects=False,
            trust_env=not address.is_local,  # a proxy can't reach this machine's own services
        )
        weakref.finalize(self, self._client.close)
        self._answered: tuple[str, Any] | None = None
        """The last request with texts that worked."""
        self._failures = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process makes its own connections, and reads the key from its own environment."""
        return type(self), self._given

    def get(self, path: str) -> Any:
        return self._retried(path, None, Event(), divisible=False)

    def post(self, path: str, body: Any, stop: Event | None = None, *, divisible: bool = False) -> Any:
        """A `divisible` request is not repeated after an internal error, as its halves will be sent."""
        stop = stop or Event()
        try:
            answer = self._retried(path, body, stop, divisible)
        except Failure as failure:
            if failure.status in (None, 403, 404, *_TEMPORARY) and not (divisible and failure.status == 500):
                self._check_alive(failure, stop)
            raise
        self._answered, self._failures = (path, body), 0
        return answer

    def _check_alive(self, failure: Failure, stop: Event) -> None:
        """Many failures in a row are the texts' fault only if a request that worked before still does."""
        self._failures += 1
        if self._failures < _FAILURES_BEFORE_CHECK:
            return
        self._failures = 0
        if self._answered:
            try:
                self._retried(*self._answered, stop, divisible=False)
                return
            except Failure:
                pass
        raise Refusal(f"{self.address.shown} has stopped answering ({failure}). An audit with --out resumes.")

    def _retried(self, path: str, body: Any, stop: Event, divisible: bool) -> Any:
        url, attempt = self.address.url.copy_with(path=path or "/"), 0
        content = None if body is None else json.dumps(body)  # as ASCII, which can carry a lone surrogate
        while True:
            self._pace.wait(stop, is_retry=attempt > 0)
            if stop.is_set():
                raise Failure("it was not sent", 0)
            last = attempt == self._retries
            wait = min(_FIRST_WAIT * 2**attempt, _LONGEST_BACKOFF) * random.SystemRandom().uniform(0.75, 1)
            attempt += 1
            try:
                response = self._client.request("GET" if body is None else "POST", url, content=content)
            except httpx2.RequestError as error:
                cause = self._safe(f"{type(error).__name__}: {error}")
                unreached = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
                if unreached and (last or not self._answered):
                    raise Refusal(f"Cannot reach {self.address.shown} ({cause}). Is it running?") from None
                if last:
                    raise Failure(cause) from None
                stop.wait(wait)
                continue
            if response.is_success:
                return _json(response)
            failure, status = self._failure(response), response.status_code
            if status not in _TEMPORARY or (divisible and status == 500):
                raise failure
            asked = retry_after(response.headers.get("Retry-After"))
            if asked is not None and asked > _LONGEST_WAIT:
                raise Refusal(f"{self.address.shown} asks for a wait of {asked:,.0f} seconds. Run this again later.")
            if asked is not None or (status in _BUSY and not last):
                self._pace.pause(wait if asked is None else asked)
            elif not last:
                stop.wait(wait)
            if last:
                raise failure

    def _failure(self, response: httpx2.Response) -> Failure:
        """Raises what would befall every request. Once texts have been answered, a 403 may be a filter on content."""
        status, where, source = response.status_code, self.address.shown, self.address.key_source
        reason = self._safe(_reason(response))
        summary = f"HTTP {status}" + (f": {reason}" if reason else "")
        if status == 401 or (status == 403 and not self._answered):
            what = f"refused the key from {source}" if source else "needs a key"
            advice = f"Put the right one in {KEY_VARIABLE}, or name its variable with URL#key-env=NAME."
            raise Refusal(f"{where} {what} (HTTP {status}). {advice}", status, reason)
        if 300 <= status < 400:
            raise Refusal(f"{where} redirects (HTTP {status}), which is not followed. Give the final URL.", status)
        if status == 402 or (status == 429 and "insufficient_quota" in response.text):
            raise Refusal(f"{where} says that the account has no credit left ({summary}).", status)
        return Failure(summary, status)

    def _safe(self, message: str) -> str:
        return printable(" ".join(self.address.redacted(message).split()), 200)


def _json(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError, RecursionError:
        raise Failure("the answer is not JSON", response.status_code) from None


def _reason(response: httpx2.Response) -> str:
    """The message alone: the rest of an error's body may repeat the texts."""
    try:
        found = _json(response)
    except Failure:
        return ""
    while isinstance(found, dict):
        found = found.get("error") or found.get("message") or found.get("detail")
    return found if isinstance(found, str) else ""
