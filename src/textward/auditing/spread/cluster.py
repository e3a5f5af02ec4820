"""Starting or joining Ray, and sharing out what it has."""

import logging
import math
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NamedTuple
from unittest.mock import patch
from urllib.parse import urlsplit

import ray

from textward.errors import InputError
from textward.text.display import printable, quoted

RAY_SERIES = "2.61"
"""The one whose private names are patched here. Before moving it, trace what a new Ray connects to."""

_CONNECT_SECONDS = 5
_LOCAL = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, Ray then listens on loopback only
    "RAY_worker_niceness": "0",
}
_JOINING = {"RAY_gcs_server_port_wait_time_s": "2"}  # tries; the usual 20 take minutes
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}


class Shares(NamedTuple):
    workers: int
    cpus: int
    """That Ray sets aside for each worker."""
    gpus: float
    threads: int


@contextmanager
def connected(address: str | None, workers: int | None) -> Iterator[bool]:
    """Yields whether Ray was started here. One that was running is left running."""
    if ray.is_initialized():
        if address not in (None, "auto", current := ray.get_runtime_context().gcs_address):
            raise InputError(f"This process is connected to the Ray at {current} already. Leave --ray out to use that.")
        yield False
        return
    if ray.__version__.split(".")[:2] != RAY_SERIES.split("."):
        raise InputError(
            f"Ray {ray.__version__} is installed, but textward knows how to keep only Ray {RAY_SERIES} from calling "
            f"outside addresses. Run pip install 'ray=={RAY_SERIES}.*', or call ray.init yourself before textward."
        )
    on_termination = signal.getsignal(signal.SIGTERM)
    try:
        _start(workers or 1) if address is None else _join(address)
        yield address is None
    finally:
        ray.shutdown()  # of a cluster that was joined, this only takes leave
        if on_termination is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_termination)


def _start(cpus: int) -> None:
    # Even with the dashboard and usage statistics off, Ray starts the dashboard's process, which asks the clouds'
    # metadata addresses where it is. No option stops that. The two monitors have nothing to do here.
    starters = "start_api_server", "start_monitor", "start_log_monitor"
    unstarted: dict[str, Any] = dict.fromkeys(starters, lambda *_, **__: None)
    with _variables(_LOCAL), _without_probe(), patch.multiple("ray._private.node.Node", **unstarted):
        try:
            ray.init(
                "local",
                num_cpus=cpus,
                resources={"TPU": 0},  # on finding one, Ray would ask Google's metadata address about it
                include_dashboard=False,
                _system_config={"automatic_object_spilling_enabled": False},  # spilled objects would hold texts
                _skip_env_hook=True,
                **_QUIET,
            )
        except Exception as error:
            raise InputError(f"Ray did not start: {printable(str(error), 300)}") from error


def _join(address: str) -> None:
    try:
        if address != "auto":  # Ray itself would keep trying
            socket.create_connection(host_and_port(address), _CONNECT_SECONDS).close()
        with _variables(_JOINING), _without_probe():
            ray.init(address, **_QUIET)
    except Exception as error:
        raise InputError(
            f"Cannot join a Ray cluster at {address}. Run this on one of its machines, with the address that "
            f"`ray start` printed. The cause: {printable(str(error), 300)}"
        ) from error


def _without_probe() -> AbstractContextManager[object]:
    """Ray would swap loopback for the address that leads to a public DNS server. It read this switch on import."""
    return patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)


@contextmanager
def _variables(values: dict[str, str]) -> Iterator[None]:
    """Unlike `patch.dict`, it keeps what Ray sets meanwhile."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address and "@" not in address:
            return parts.hostname, parts.port
    raise InputError(
        f"--ray takes HOST:PORT or auto, and runs on one of the cluster's machines. {quoted(address)} is neither."
    )


def share_out(workers: int | None, examples: int, gpu: bool | None, started_here: bool) -> Shares:
    """`gpu` says whether the model needs one; None, that it takes one if there is any."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if gpu is not False and any(node.get("GPU") for node in nodes):
        nodes = [node for node in nodes if node.get("GPU")]
        gpus = sum(int(node["GPU"]) for node in nodes)
    elif gpu:
        raise InputError("Ray has no GPU for the workers. Use --device cpu.")
    else:
        gpus = 0
    cpus = sum(int(node.get("CPU", 0)) for node in nodes)
    count = min(workers or min(gpus or cpus, cpus) or 1, examples)
    to_a_gpu = math.ceil(count / gpus) if gpus else 0

    def room(each: int) -> int:
        return sum(min(int(n.get("CPU", 0)) // each, int(n["GPU"]) * to_a_gpu if gpus else count) for n in nodes)

    if room(1) < count:
        raise InputError(
            f"The Ray cluster has room for {room(1)} of the {count} workers, as each needs a CPU"
            f"{' beside its GPU' if gpus else ''}. Ask for fewer --workers, or add machines."
        )
    free = int(ray.available_resources().get("CPU", 0))
    each = next(each for each in range(max(1, free // count), 0, -1) if room(each) >= count)
    share = math.floor(10_000 / to_a_gpu) / 10_000 if gpus else 0  # Ray counts in ten-thousandths
    return Shares(count, each, share, max(1, _own_threads() // count) if started_here else each)


def _own_threads() -> int:
    from joblib import cpu_count  # heeds a container's quota

    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() else int(cpu_count(only_physical_cores=True))
