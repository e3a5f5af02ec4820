"""One pace for all the workers that call an endpoint, so that its rate and its pauses hold for them together."""

from threading import Event, Lock
from typing import Any

import ray

from textward.models.remote.classifier import RemoteClassifier
from textward.models.remote.pace import Pace

_SECONDS_BETWEEN_LOOKS = 0.5


class _Keeper(Pace):
    def turn(self, is_retry: bool) -> None:
        self.wait(Event(), is_retry=is_retry)


class _SharedPace(Pace):
    def __init__(self, keeper: Any) -> None:
        self._keeper = keeper
        self._asking = Lock(), Lock()  # a first try and a retry, so that the keeper needs few threads

    def pause(self, seconds: float) -> None:
        ray.get(self._keeper.pause.remote(seconds))

    def wait(self, stop: Event, *, is_retry: bool) -> None:
        with self._asking[is_retry]:
            turn = None if stop.is_set() else self._keeper.turn.remote(is_retry)
            while turn and not stop.is_set():
                if ray.wait([turn], timeout=_SECONDS_BETWEEN_LOOKS)[0]:
                    ray.get(turn)
                    return


def start_keeper(model: RemoteClassifier, workers: int) -> Any:
    gap = model._endpoint._pace._gap
    options = {"num_cpus": 0, "max_concurrency": 3 * workers, "max_restarts": -1, "max_task_retries": -1}
    return ray.remote(_Keeper).options(**options).remote(1 / gap if gap else None)


def keep_pace(model: RemoteClassifier, keeper: Any) -> None:
    model._endpoint._pace = _SharedPace(keeper)
