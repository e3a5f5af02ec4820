"""Which jobs are still to do, and doing them in order, each once those that it needs are done."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from textward.reproduction.jobs import Job
from textward.reproduction.results import Result
from textward.reproduction.workshop import Workshop

Submit = Callable[[Job], "Future[Result]"]


def pending(wanted: Iterable[Job], results: dict[str, Result], workshop: Workshop) -> list[Job]:
    """Those without a sound result, after any that they need and whose folder is missing."""
    found: dict[str, Job] = {}

    def add(job: Job) -> None:
        for need in job.needs:
            if need.key not in found and not workshop.has_made(need):
                add(need)
        found.setdefault(job.key, job)

    for job in wanted:
        if job.key not in results or results[job.key].failure:
            add(job)
    return list(found.values())


def carried_out(todo: Sequence[Job], submit: Submit, workers: int) -> Iterator[tuple[Job, Result]]:
    """Results as they come. A job whose need has failed gets that failure. Timed jobs come last, one at a time."""
    waiting = sorted(todo, key=lambda job: job.is_timed)
    unfinished, failed = {job.key for job in todo}, dict[str, Result]()
    running: dict[Future[Result], Job] = {}
    while waiting or running:
        for job in [job for job in waiting if unfinished.isdisjoint(need.key for need in job.needs)]:
            if len(running) >= (1 if job.is_timed else workers):
                break
            waiting.remove(job)
            cause = next((failed[need.key] for need in job.needs if need.key in failed), None)
            running[finished(cause.model_copy(update={"job": job.title, "seconds": 0.0})) if cause else submit(job)] = (
                job
            )
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job, result = running.pop(future), future.result()
            unfinished.remove(job.key)
            if result.failure:
                failed[job.key] = result
            yield job, result


def finished(result: Result) -> Future[Result]:
    future = Future[Result]()
    future.set_result(result)
    return future
