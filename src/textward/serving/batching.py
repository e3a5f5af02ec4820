"""One thread runs the model. Requests that arrive while it works make up its next batch, so none waits for company."""

import logging
import threading
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from starlette.exceptions import HTTPException

from textward.models.zero_shot import PairRefused
from textward.serving.intake import busy
from textward.serving.metrics import Metrics
from textward.serving.predictor import Answer, TextFailed
from textward.text.edits import Fields

_BATCH_TEXTS = 64  # more are no quicker, and keep the first of them waiting
_log = logging.getLogger("textward")


class _Job(NamedTuple):
    texts: Sequence[Fields]
    answer: Future[list[Answer]]


class Batcher:
    def __init__(
        self, predict: Callable[[Sequence[Fields], bool], list[Answer]], max_queue: int, metrics: Metrics
    ) -> None:
        self._predict, self._max_queue, self._metrics = predict, max_queue, metrics
        self._queue: deque[_Job] = deque()
        self._waiting = 0
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1, "textward-model")
        metrics.waiting.set_function(lambda: self._waiting)

    def submit(self, texts: Sequence[Fields]) -> Future[list[Answer]]:
        job = _Job(texts, Future())
        with self._lock:
            if self._queue and self._waiting + len(texts) > self._max_queue:  # an empty queue takes any request
                raise busy()
            self._queue.append(job)
            self._waiting += len(texts)
        self._worker.submit(self._run_batch)  # which finds nothing to do if an earlier batch took this job
        return job.answer

    def _run_batch(self) -> None:
        jobs: list[_Job] = []
        size = 0
        with self._lock:
            while self._queue and (not jobs or size + len(self._queue[0].texts) <= _BATCH_TEXTS):
                jobs.append(self._queue.popleft())
                size += len(jobs[-1].texts)
            self._waiting -= size
        if wanted := [job for job in jobs if job.answer.set_running_or_notify_cancel()]:
            self._metrics.batch_texts.observe(size)
            self._answer(wanted)

    def _answer(self, jobs: list[_Job]) -> None:
        """A batch that fails is halved, until the failure belongs to one request."""
        try:
            answers = iter(self._predict([text for job in jobs for text in job.texts], len(jobs) > 1))
        except BaseException as error:  # even a model's sys.exit must not leave its clients waiting
            if len(jobs) == 1:
                jobs[0].answer.set_exception(_failure(error))
                return
        else:
            for job in jobs:
                job.answer.set_result(list(islice(answers, len(job.texts))))
            return
        self._answer(jobs[: len(jobs) // 2])
        self._answer(jobs[len(jobs) // 2 :])


def _failure(error: BaseException) -> HTTPException:
    """An error's message may quote a text, so it goes neither to the log nor to the client."""
    if isinstance(error, PairRefused):
        return HTTPException(422, "This is a zero-shot model, which reads single texts, not pairs.")
    if isinstance(error, TextFailed):
        what, cause = f"text {error.number}", error.kind
    else:
        place = traceback.extract_tb(error.__traceback__)[-1]
        what, cause = "a request", f"{type(error).__name__} at {place.filename}:{place.lineno}"
    _log.error("The model failed on %s: %s", what, cause)
    return HTTPException(500, f"The model failed on {what}. `textward predict` with the same texts shows why.")
