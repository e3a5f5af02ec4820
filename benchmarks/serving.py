"""`textward serve` against a `transformers` pipeline behind FastAPI, on MR's test sentences, one to a request.

The servers take short turns, so that a busy machine slows them alike. Each has one thread for the model's arithmetic,
and none meets a text twice. CPU time is read from /proc, so this needs Linux.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import TEXTWARD, Results, arguments

import textward as tw

CLIENTS, TURNS = 32, 3
WARM_UP, ALONE = 52, 150  # the other texts go to the crowd
FALSE_ALARMS = 0.4  # so that enough sentences are flagged. What a flagged text costs doesn't depend on it.
FLOOD_CLIENTS, FLOOD_QUEUE = 400, 64


class Server(NamedTuple):
    pid: int
    port: int
    path: str = "/predict"

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: float = 0
    latencies: list[float] = field(default_factory=list)
    statuses: list[int] = field(default_factory=list)
    answers: dict[str, Any] = field(default_factory=dict)


@contextmanager
def started(*command: object) -> Iterator[Server]:
    """The command's last argument will be its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*map(str, command), str(port)], env=os.environ | {"OMP_NUM_THREADS": "1"}) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            else:
                sys.exit(f"{command} failed")
            yield Server(process.pid, port)
        finally:
            process.terminate()


async def client(server: Server, texts: Iterator[str], tally: Tally) -> None:
    """On a bare socket, since an HTTP library would cost a good part of what the quickest server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    for text in texts:
        body = json.dumps({"texts": [text]})
        head = f"POST {server.path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        start = time.perf_counter()
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        headers = (await reader.readuntil(b"\r\n\r\n")).lower().split()
        answer = await reader.readexactly(int(headers[headers.index(b"content-length:") + 1]))
        tally.latencies.append(time.perf_counter() - start)
        tally.statuses.append(int(headers[1]))
        if tally.statuses[-1] == 200:
            [tally.answers[text]] = json.loads(answer)
    writer.close()


def turn(server: Server, texts: list[str], clients: int, tally: Tally) -> Tally:
    async def crowd(unsent: Iterator[str]) -> None:
        await asyncio.gather(*(client(server, unsent, tally) for _ in range(clients)))

    start, cpu = time.perf_counter(), server.cpu_seconds()
    asyncio.run(crowd(iter(texts)))
    tally.seconds.append(time.perf_counter() - start)
    tally.cpu_seconds += server.cpu_seconds() - cpu
    return tally


def contest(
    servers: dict[str, Server], texts: list[str], clients: int, expected: dict[str, tw.Prediction]
) -> dict[str, Any]:
    tallies = {name: Tally() for name in servers}
    for number in range(TURNS):
        for name in list(servers)[:: -1 if number % 2 else 1]:
            turn(servers[name], texts[number::TURNS], clients, tallies[name])
    figures = {name: figures_of(tally, [(text, expected[text]) for text in texts]) for name, tally in tallies.items()}
    return {"requests": len(texts), "load_average": os.getloadavg()[0], **figures}


def figures_of(tally: Tally, expected: list[tuple[str, tw.Prediction]]) -> dict[str, Any]:
    """Against `predict`'s answers."""
    pairs = [(tally.answers[text], prediction) for text, prediction in expected]
    return {
        "requests_a_second": len(pairs) / sum(tally.seconds),
        "seconds_by_turn": tally.seconds,
        "median_ms": 1000 * np.median(tally.latencies),
        "p99_ms": 1000 * np.percentile(tally.latencies, 99),
        "cpu_ms_a_request": 1000 * tally.cpu_seconds / len(pairs),
        "other_labels": sum(got["label"] != want.label for got, want in pairs),
        "flagged": sum(got.get("flagged", False) for got, _ in pairs),
        "largest_score_gap": max(abs(got["scores"][want.label] - want.scores[want.label]) for got, want in pairs),
    }


def flood(server: Server, texts: list[str]) -> dict[str, Any]:
    tally = turn(server, texts[1:], FLOOD_CLIENTS, Tally())
    refused = [seconds for seconds, status in zip(tally.latencies, tally.statuses, strict=True) if status != 200]
    return {
        "clients": FLOOD_CLIENTS,
        "max_queue": FLOOD_QUEUE,
        "statuses": Counter(tally.statuses),
        "refusal_median_ms": 1000 * np.median(refused),
        "status_afterwards": turn(server, texts[:1], 1, Tally()).statuses[0],
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("model", type=Path, help="MiniLM trained plainly on MR, as `victims.py DATA WORK mr` makes it")
    chosen = parser.parse_args()
    results, mr = Results("serving", chosen.fresh), chosen.data / "mr"
    texts = list(dict.fromkeys(row.text for row in tw.read(mr / "test.jsonl.gz")))
    np.random.default_rng(0).shuffle(texts)
    model = tw.load(chosen.model, device="cpu")
    expected = dict(zip(texts, model.predict(texts), strict=True))

    with ExitStack() as stack:

        def ours(folder: Path, *options: object) -> Server:
            command = [*TEXTWARD, "serve", folder, "--device", "cpu", "--max-queue", FLOOD_QUEUE, *options, "--port"]
            return stack.enter_context(started(*command))

        peer = stack.enter_context(started(sys.executable, Path(__file__).with_name("serving_peer.py"), chosen.model))
        servers = {
            "pipeline, def": peer._replace(path="/threads"),
            "pipeline, async def": peer._replace(path="/loop"),
            "textward": ours(chosen.model),
            "textward, float32": ours(chosen.model, "--precision", "float32"),
        }
        for server in servers.values():
            turn(server, texts[:WARM_UP], CLIENTS, Tally())
        results.measure("32 clients", lambda: contest(servers, texts[WARM_UP + ALONE :], CLIENTS, expected))
        results.measure("1 client", lambda: contest(servers, texts[WARM_UP : WARM_UP + ALONE], 1, expected))
        results.measure("overload", lambda: flood(servers["textward"], texts))

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "guarded")
        options = {"method": "margin", "false_alarms": FALSE_ALARMS, "calibration": mr / "validation.jsonl.gz"}
        guarded = tw.guard(model, mr / "train.jsonl.gz", out=folder, **options)
        flagged = {text: answer for text, answer in zip(texts, guarded.predict(texts), strict=True) if answer.flagged}
        server, suspects = {"textward, margin guard": ours(folder)}, list(flagged)
        turn(*server.values(), suspects[:CLIENTS], CLIENTS, Tally())
        results.measure("32 clients, all flagged", lambda: contest(server, suspects[CLIENTS:-100], CLIENTS, flagged))
        results.measure("1 client, all flagged", lambda: contest(server, suspects[-100:], 1, flagged))


if __name__ == "__main__":
    main()
