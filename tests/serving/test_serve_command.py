"""`textward serve` as a process."""

import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
from serving.services import PHONE, ask, metric, until

from textward.serving.server import listen

COMMAND = [sys.executable, "-m", "textward", "serve", "mine:model", "--labels", "ham,spam"]
MODEL = """
import os, sys, time

def model(texts):
    assert "torch" not in sys.modules
    open("started", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.02)
    return [[0.25, 0.75]] * len(texts)
"""


def test_sigterm_finishes_accepted_requests_and_exits_with_0(tmp_path):
    (tmp_path / "mine.py").write_text(MODEL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "--port", "0"], cwd=tmp_path, **pipes) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            with httpx2.Client(base_url=url, trust_env=False, timeout=20) as client, ThreadPoolExecutor(2) as pool:
                running = pool.submit(ask, client, PHONE, params={"text": PHONE})
                until((tmp_path / "started").exists)
                waiting = pool.submit(ask, client, PHONE)
                until(lambda: metric(client, "textward_waiting_texts") == 1)
                process.send_signal(signal.SIGTERM)
                until(lambda: is_closed(client))
                (tmp_path / "go").touch()
                expected = [{"label": "spam", "scores": {"ham": 0.25, "spam": 0.75}, "flagged": False, "text": PHONE}]
                assert running.result().json() == waiting.result().json() == expected
            assert process.communicate(timeout=20) == ("", "")
            assert process.returncode == 0
        finally:
            process.kill()


def is_closed(client):
    try:
        client.get("/health")
    except httpx2.TransportError as error:
        return isinstance(error, httpx2.ConnectError)
    return False


def test_a_taken_port_is_told_before_the_model_loads(tmp_path):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        ended = subprocess.run([*COMMAND, "--port", str(port)], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 2
    assert ended.stderr == f"Error: Port {port} is in use on '127.0.0.1'. Choose another --port.\n"
