"""The servers that an example may reach, on free ports. Any other connection fails the test."""

import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
from fastapi import FastAPI
from parts import keyword_logits

from textward.serving import server

_HOST = "127.0.0.1"


def chat_endpoint():
    app = FastAPI()

    @app.post("/v1/chat/completions")
    async def complete(body: dict):
        spam = keyword_logits([body["messages"][-1]["content"]])[0, 1] > 0
        return {"choices": [{"message": {"content": "spam" if spam else "ham"}}]}

    return app


class LocalServers(ExitStack):
    def __init__(self, monkeypatch):
        super().__init__()
        self.ports = []
        listen, run, connect, look_up = server.listen, server.Server.run, socket.socket.connect, socket.getaddrinfo

        def in_the_background(running, listeners):
            self.enter_context(self._thread(run, running, listeners[0].dup()))

        def connect_to_ours(client, address):
            if address not in [(_HOST, port) for port in self.ports]:
                pytest.fail(f"The example connects to {address}. Give it a stand-in.")
            return connect(client, address)

        def look_up_ours(host, *others, **options):
            if host not in (_HOST, _HOST.encode()):
                pytest.fail(f"The example looks up {host}. Give it a stand-in.")
            return look_up(host, *others, **options)

        monkeypatch.setattr(server, "listen", lambda host, port: listen(_HOST, 0))
        monkeypatch.setattr(server.Server, "run", in_the_background)
        monkeypatch.setattr(socket.socket, "connect", connect_to_ours)
        monkeypatch.setattr(socket, "getaddrinfo", look_up_ours)

    def address(self):
        """Of the service that the example started, or else of a chat model that sorts mail."""
        if not self.ports:
            with server.listen(_HOST, 0) as listener:
                server.Server(chat_endpoint()).run([listener])
        return f"{_HOST}:{self.ports[-1]}"

    @contextmanager
    def _thread(self, run, running, listener):
        self.ports.append(listener.getsockname()[1])
        thread = threading.Thread(target=run, args=(running, [listener]), daemon=True)
        thread.start()
        with listener:
            yield
            running.should_exit = True
            thread.join(20)
