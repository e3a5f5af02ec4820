"""A real server in a thread, and a model that a test can hold up."""

import threading
import time
from contextlib import contextmanager

import httpx2
from parts import Spy, keyword_logits

from textward.api.serving import asgi_app
from textward.serving.server import Server, listen, url_of

PHONE = "555-0142"


@contextmanager
def running(app):
    server = Server(app)
    with listen("127.0.0.1", 0) as listener:
        url, thread = url_of(listener), threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            with httpx2.Client(base_url=url, trust_env=False, verify=False, timeout=20) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join(20)


def service(model, **options):
    return running(asgi_app(model, **options))


def ask(client, *texts, **options):
    return client.post("/predict", json={"texts": texts}, **options)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def metric(client, name):
    lines = dict(line.rsplit(" ", 1) for line in client.get("/metrics").text.splitlines() if line[0] != "#")
    return float(lines[name])


class Held(Spy):
    """The text "hold" occupies the model until `release` is set."""

    def __init__(self, function=keyword_logits):
        super().__init__(function)
        self.release = threading.Event()

    def __call__(self, texts):
        self.batches.append(list(texts))
        if "hold" in texts:
            self.release.wait(20)
        return self.function(texts)

    def queued(self, pool, client, requests):
        """Futures for requests that are all waiting, in order, behind a busy model."""
        pool.submit(ask, client, "hold")
        until(lambda: "hold" in self.texts)
        futures = []
        for count, texts in enumerate(requests, 1):
            futures.append(pool.submit(ask, client, *texts))
            waiting = sum(map(len, requests[:count]))
            until(lambda waiting=waiting: metric(client, "textward_waiting_texts") == waiting)
        return futures
