"""`audit`, `harden` and `guard`, stopped at each of their file operations by a kill or by a full disk."""

import builtins
import errno
import io
import os
import resource
import shutil
import sys
from collections.abc import Callable
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest
from parts import CLASSES, keyword_logits, keyword_model, reviews

import textward as tw

ROWS = reviews(12, seed=5)
NOTHING = "nothing loads"


class Job(NamedTuple):
    earlier: Callable
    """Fills the folder beforehand."""
    run: Callable
    read: Callable
    """What the folder holds, for a user who opens it."""


def nothing(folder):
    pass


def read_run(folder):
    run = tw.load_run(folder)
    return run.records, run.summary.model_copy(update={"seconds": 0}), (folder / "report.html").exists()


def read_model(folder):
    model = tw.load(folder)
    return model.origin.settings.get("seed"), model.seen, model.predict([text for text, _ in ROWS[:3]])


def read_guarded_function(folder):
    model = tw.load(folder, base=keyword_model())
    return model.guard, model.seen, model.predict([text for text, _ in ROWS[:3]])


def found(read, folder):
    try:
        return read(folder)
    except tw.InputError:
        return NOTHING


def audit(folder, model=keyword_logits):
    tw.audit(tw.wrap(model, CLASSES), ROWS[:3], attacks="deepwordbug", min_accuracy=0.9, out=folder, progress=False)


def flaky(texts):
    if ROWS[1][0] in texts:
        raise RuntimeError("try later")
    return keyword_logits(texts)


@pytest.fixture(scope="module")
def jobs(tiny_classifier):
    model = tw.load(tiny_classifier)
    always = {"overwrite": True, "progress": False}

    def harden(folder):
        settings = {"checkpoint_seconds": 0, "batch_size": 16}
        tw.harden(
            model, ROWS, validation=reviews(4), method="plain", epochs=1, set=settings, seed=1, out=folder, **always
        )

    def guard(folder, seed=1, threshold=0.6):
        tw.guard(model, ROWS, method="clean", seed=seed, threshold={"positive": threshold}, out=folder, **always)

    def guard_function(folder, method="margin"):
        tw.guard(keyword_model(), ROWS, method=method, calibration=reviews(30), out=folder, **always)

    return {
        "audit": Job(nothing, audit, read_run),
        "audit repeated": Job(audit, audit, read_run),
        "harden": Job(nothing, harden, read_model),
        "harden over a model": Job(model.save, harden, read_model),
        "guard": Job(nothing, guard_function, read_guarded_function),
        "guard over a guard": Job(lambda folder: guard(folder, 2, 0.4), guard, read_model),
    }


@contextmanager
def watching(folder, before):
    """Calls `before(creates)` ahead of each change to a file, and again once a file is opened and so emptied."""
    busy = False

    def tell(creates):
        nonlocal busy
        if not busy:
            busy = True
            try:
                before(creates)
            finally:
                busy = False

    def watched(operation, creates):
        def operate(path, *given, **options):
            # rmtree gives bare names, beside their folder's descriptor
            if options.get("dir_fd") or str(path).startswith(str(folder)):
                tell(creates and not Path(path).exists())
            return operation(path, *given, **options)

        return operate

    def opened(path, mode="r", *given, plain=io.open, **options):
        if not (str(path).startswith(str(folder)) and set(mode) & set("wax+")):
            return plain(path, mode, *given, **options)
        tell(False)
        plain(path, mode, *given, **options).close()
        tell(True)
        return plain(path, mode, *given, **options)

    def low_open(path, flags, *given, plain=os.open, **options):
        return (watched(plain, True) if flags & os.O_CREAT else plain)(path, flags, *given, **options)

    with pytest.MonkeyPatch.context() as patch:
        for name in ("mkdir", "rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, watched(getattr(os, name), name == "mkdir"))
        patch.setattr(os, "open", low_open)
        patch.setattr(io, "open", opened)
        patch.setattr(builtins, "open", opened)
        yield


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def as_kills_leave_it(folder, run):
    """A copy of the folder in each state that it passes through."""
    copies, last = [], None

    def copy(creates):
        nonlocal last
        if folder.exists() and (now := contents(folder)) != last:
            copies.append(shutil.copytree(folder, folder.with_name(f"killed-{len(copies)}")))
            last = now

    with watching(folder, copy):
        run(folder)
    return copies


@contextmanager
def filling_up(folder, writes, room):
    """After so many writes, a file can grow to `room` bytes or, with no room, nothing can be made at all."""
    limits, numbers, refused = resource.getrlimit(resource.RLIMIT_FSIZE), count(), []

    def write(creates):
        if creates and next(numbers) >= writes:
            refused.append(writes)
            if not room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))  # which also stops writes from Rust

    with pytest.MonkeyPatch.context() as patch, watching(folder, write):
        patch.setattr(sys, "dont_write_bytecode", True)
        try:
            yield refused
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    "name", ["audit", "audit repeated", "harden", "harden over a model", "guard", "guard over a guard"]
)
def test_a_kill_leaves_what_was_there_or_the_whole_result_and_the_job_can_be_repeated(jobs, tmp_path, name):
    job, folder = jobs[name], tmp_path / "out"
    job.earlier(folder)
    old, old_bare = found(job.read, folder), contents(folder / "model")
    copies = as_kills_leave_it(folder, job.run)
    new, new_bare = job.read(folder), contents(folder / "model")
    assert len(copies) > 5
    assert (old == NOTHING, old == new) == (job.earlier is nothing, name == "audit repeated")
    results = []
    for number, copy in enumerate(copies):
        assert contents(copy / "model") in (old_bare, {}, new_bare)  # users load it without opening the guard
        if number % 4 == 0:  # opening a folder may mend it, so these are repeated unopened
            job.run(again := shutil.copytree(copy, tmp_path / f"again-{number}"))
            assert job.read(again) == new
        results.append(found(job.read, copy))
    assert results[0] == old
    assert all(result in (old, new) for result in results)
    assert results == sorted(results, key=lambda result: result == new)


@pytest.mark.parametrize("room", [0, 1000])
@pytest.mark.parametrize("name", ["audit", "audit repeated", "harden over a model", "guard", "guard over a guard"])
def test_a_full_disk_is_a_clear_error_that_leaves_what_was_there(jobs, tmp_path, name, room):
    job, start = jobs[name], tmp_path / "start"
    start.mkdir()
    job.earlier(start)
    old, files = found(job.read, start), contents(start)
    job.run(unbroken := shutil.copytree(start, tmp_path / "unbroken"))
    new, failed = job.read(unbroken), []
    for writes in count():
        folder = shutil.copytree(start, tmp_path / f"full-{writes}")
        with filling_up(folder, writes, room) as refused:
            try:
                job.run(folder)
            except tw.InputError as error:
                assert str(error).startswith("Cannot write to")
                assert os.strerror(errno.EFBIG if room else errno.ENOSPC) in str(error)
                failed.append(folder)
        if not refused:
            break
        if folder not in failed:
            assert job.read(folder) == new
        elif name == "audit":  # it keeps the records so far
            assert found(job.read, folder) in (NOTHING, new)
        else:
            left = {path: data for path, data in contents(folder).items() if "checkpoint" not in path}
            assert left == files
    assert len(failed) > 2
    assert found(job.read, failed[0]) == old
    job.run(failed[-1])
    assert job.read(failed[-1]) == new


def test_a_kill_while_errors_are_tried_again_loses_no_answer_and_mixes_no_figures(tmp_path):
    folder = tmp_path / "out"
    audit(folder, flaky)
    old = read_run(folder)
    copies = as_kills_leave_it(folder, audit)
    new = read_run(folder)
    assert (old[1].errors, new[1].errors) == (1, 0)
    for copy in copies:
        assert found(read_run, copy) in (old, NOTHING, new)
        assert all(ROWS[row][0] in (copy / "records.jsonl").read_text() for row in (0, 2))
        audit(copy)
        assert read_run(copy) == new
