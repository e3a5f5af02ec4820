"""Sending a batch of texts as many requests at once, so that one bad text costs only its own row."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from textward.data.dataset import label_key
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.remote.endpoint import Endpoint, Failure
from textward.models.scores import Kind, Scores
from textward.text.edits import Fields

PROBE: Fields = ("Thank you, that was good.",)
"""Sent once, where only an answer can tell what an endpoint is."""
MISSHAPEN = (AttributeError, LookupError, OverflowError, TypeError, ValueError)


class Answer(NamedTuple):
    values: Sequence[float]
    decision: int
    flagged: bool = False
    shown: str | None = None


class RemoteClassifier(Classifier):
    kind: Kind = "probabilities"
    batch_size = 1

    def __init__(self, endpoint: Endpoint, path: str, classes: Iterable[object], *, multi_label: bool = False) -> None:
        super().__init__(endpoint.address.shown, classes, multi_label=multi_label)
        self._endpoint, self._path = endpoint, path
        self._positions = {label_key(name): index for index, name in enumerate(self.classes)}

    @abstractmethod
    def _body(self, inputs: Sequence[Fields]) -> Any: ...

    @abstractmethod
    def _read(self, reply: Any) -> list[Answer]: ...

    def score(self, inputs: Sequence[Fields]) -> Scores:
        batches = [inputs[start : start + self.batch_size] for start in range(0, len(inputs), self.batch_size)]
        stop = Event()
        with ThreadPoolExecutor(self._endpoint.concurrency) as pool:
            try:
                sent = [pool.submit(self._ask, batch, stop) for batch in batches]
                for ended in wait(sent, return_when=FIRST_EXCEPTION).done:
                    ended.result()
            finally:  # after a refusal or an interrupt, nothing more is sent
                stop.set()
                pool.shutdown(cancel_futures=True)
        results = [each for future in sent for each in future.result()]
        errors = {row: each for row, each in enumerate(results) if isinstance(each, str)}
        blank = Answer([0.0] * len(self.classes), 0)
        return self._scores(inputs, [blank if isinstance(each, str) else each for each in results], errors)

    def _scores(self, inputs: Sequence[Fields], answers: list[Answer], errors: dict[int, str]) -> Scores:
        values = np.array([each.values for each in answers], dtype=np.float64).reshape(-1, len(self.classes))
        return Scores.checked(values, self.kind, errors, np.array([each.decision for each in answers], dtype=np.intp))

    def _ask(self, inputs: Sequence[Fields], stop: Event) -> Sequence[Answer | str]:
        """For each input, its answer or why it has none."""
        try:
            reply = self._endpoint.post(self._path, self._body(inputs), stop, divisible=len(inputs) > 1)
            return self._checked(reply, len(inputs))
        except Failure as failure:
            if len(inputs) == 1 or failure.status == 429 or stop.is_set():
                return [str(failure)] * len(inputs)
        half = len(inputs) // 2
        return [*self._ask(inputs[:half], stop), *self._ask(inputs[half:], stop)]

    def _checked(self, reply: Any, count: int) -> list[Answer]:
        try:
            answers = self._read(reply)
        except InputError:
            raise
        except MISSHAPEN:
            raise Failure("the answer is not in the expected shape") from None
        if len(answers) != count:
            raise Failure(f"{len(answers)} answers came for {count} texts")
        if not all(0 <= value <= 1 for answer in answers for value in answer.values):
            raise Failure("its scores are not probabilities")
        return answers
