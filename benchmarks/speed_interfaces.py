"""The parts of `speed.py` that go through the command line and HTTP."""

import tempfile
from functools import partial
from pathlib import Path

from harness import TEXTWARD, run_process, write_rows
from serving import Server, Tally, started, turn
from speed_library import GUARD_SIZES, REPORT_SIZES, USUAL_GUARD_SIZES, guarded, runs_to_report
from timing import Bench, Figures, Rows, Sizes, texts

from textward.guards.methods import GUARDS

# A command is its function in Python and a fixed time to start, so each runs with its default attack, method or guard.
COMMANDS = {
    "data {rows}": Sizes(10_000, 1000),
    "compare {run} {other_run} --out {out}.html": REPORT_SIZES,
    "review {run} --out {out}.csv": REPORT_SIZES,
    "predict {model} --file {rows}": Sizes(90, 20),
    "explain {model} {text}": Sizes(1, 1),
    "audit {model} {rows} --examples all --effort quick --max-queries 200 --out {out}": Sizes(2, 1),
    "harden {model} {rows} --epochs 1 --set keep_failed=true --out {out}": Sizes(20, 10),
    "guard {model} {rows} --out {out}": Sizes(90, 20),
}
CLIENTS = 8


def commands(bench: Bench) -> None:
    def job(command: str, rows: Rows) -> Figures:
        with tempfile.TemporaryDirectory() as scratch:
            named = {"model": bench.victim, "out": Path(scratch, "out")}
            named |= {"rows": write_rows(Path(scratch, "rows.jsonl"), rows)}
            named |= {"text": " ".join(texts(rows))} if "{text}" in command else {}
            if "{run}" in command:
                named["run"], named["other_run"] = runs_to_report(bench, rows)
            return run_process(*TEXTWARD, *(word.format(**named) for word in command.split()), "--json")[1]

    for command, sizes in COMMANDS.items():
        bench.at_each_size(f"command: {command.split()[0]}", partial(job, command), sizes)


def http(bench: Bench) -> None:
    """One text to a request. Only predictions are served."""

    def job(server: Server, rows: Rows) -> Figures:
        tally = turn(server, texts(rows), CLIENTS, Tally())
        assert set(tally.statuses) == {200}
        return {"seconds": sum(tally.seconds)}

    for method in (method for method in ("bare", *GUARDS) if f"http: {method}" not in bench.results):
        with started(*TEXTWARD, "serve", guarded(bench, method), "--port") as server:
            job(server, bench.sentences[-2:])
            bench.at_each_size(f"http: {method}", partial(job, server), GUARD_SIZES.get(method, USUAL_GUARD_SIZES))
