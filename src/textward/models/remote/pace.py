"""When the next request may start."""

import math
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from threading import Event, Lock

_HEAD_START = 0.05  # after a pause, so that the same request is not turned away every time


class Pace:
    """Shared by all threads: a pause that one request is told of holds back the others too."""

    def __init__(self, rate: float | None) -> None:
        self._gap = 1 / rate if rate else 0.0
        self._next = self._paused_until = -math.inf
        self._lock = Lock()

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def wait(self, stop: Event, *, is_retry: bool) -> None:
        while not stop.is_set():
            with self._lock:
                now = time.monotonic()
                ready = max(self._next, self._paused_until + (0 if is_retry else _HEAD_START))
                if now >= ready:
                    self._next = now + self._gap
                    return
            stop.wait(ready - now)


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    if header is None:
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            date = parsedate_to_datetime(header)
            seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
        except ValueError, OverflowError:
            return None
    return max(0.0, seconds) if math.isfinite(seconds) else None
