"""Where jobs run: in this process, in several, or on a Ray cluster."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from textward.errors import InputError
from textward.reproduction.jobs import Job
from textward.reproduction.results import Result
from textward.reproduction.schedule import Submit, finished
from textward.reproduction.workshop import Workshop

Place = tuple[Path, Path | None, str | None]
"""What a worker builds its own `Workshop` from."""


@contextmanager
def hired(workshop: Workshop, workers: int | None, ray: str | None, jobs: int) -> Iterator[tuple[Submit, int]]:
    """How to start a job, and how many may run at once."""
    data = workshop.data_sets.folder
    place = workshop.out.absolute(), data and data.absolute(), workshop.device
    if ray is not None:
        with _on_ray(place, ray, workers, jobs) as crew:
            yield crew
    elif workers and workers > 1:
        with _in_processes(place, workers) as submit:
            yield submit, workers
    else:
        yield lambda job: finished(workshop.carry_out(job)), 1


@contextmanager
def _in_processes(place: Place, workers: int) -> Iterator[Submit]:
    from joblib import cpu_count  # heeds a container's quota

    others = set(multiprocessing.active_children())
    cores = cpu_count(only_physical_cores=True)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_parent)
    try:
        yield lambda job: pool.submit(_carry_out, place, cores if job.is_timed else max(1, cores // workers), job)
    except BrokenExecutor:
        raise InputError(
            "A worker died, perhaps for lack of memory. Repeat the command with fewer --workers."
        ) from None
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()  # or an interrupt would wait for their jobs, which can resume
        pool.shutdown(cancel_futures=True)


@contextmanager
def _on_ray(place: Place, address: str, workers: int | None, jobs: int) -> Iterator[tuple[Submit, int]]:
    if not find_spec("ray"):
        raise InputError("--ray needs the ray extra. Install it with: pip install 'textward[ray]'")
    import ray

    from textward.auditing.spread.cluster import connected, share_out

    device = place[2]
    with connected(address, workers) as started_here:
        shares = share_out(workers, jobs, None if device in (None, "auto") else device != "cpu", started_here)
        task = ray.remote(num_cpus=shares.cpus, num_gpus=shares.gpus)(_carry_out_shared)
        try:
            yield lambda job: task.remote(Path.cwd(), place, shares.threads, job).future(), shares.workers
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", error)
            raise InputError(f"A Ray worker failed. Repeat the command to go on. The cause: {cause}") from None


def _end_with_parent() -> None:
    """A worker that outlived a killed command would keep its memory, and write beside the next one."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _carry_out_shared(working_folder: Path, place: Place, threads: int, job: Job) -> Result:
    if not (place[0].is_dir() and working_folder.is_dir()):
        raise InputError("The working folder, --out and --data must be on storage that the cluster's machines share.")
    os.chdir(working_folder)
    return _carry_out(place, threads, job)


def _carry_out(place: Place, threads: int, job: Job) -> Result:
    os.environ["RAYON_NUM_THREADS"] = str(threads)  # the tokenizers'
    logging.getLogger("textward").setLevel(logging.ERROR)  # several jobs' remarks could not be told apart
    import torch

    torch.set_num_threads(threads)
    return _workshop(*place).carry_out(job)


_workshop = cache(Workshop)
