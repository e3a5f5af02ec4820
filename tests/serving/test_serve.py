"""The service as a client meets it, on a real server."""

import json
import logging
import socket
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import FastAPI
from parts import CLASSES, Spy, keyword_logits, keyword_model, reviews
from serving.services import PHONE, Held, ask, metric, running, service, until

import textward as tw
from textward.api.serving import asgi_app
from textward.serving import intake
from textward.serving.access import KEY_VARIABLE, answers_to


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)


@pytest.fixture(scope="module")
def client():
    with service(keyword_model(), max_body=5000, max_texts=6, max_characters=50) as client:
        yield client


def first_line(client, head, body=b""):
    """Of the answer to a request that is left unfinished."""
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=20) as connection:
        connection.sendall(b"POST /predict HTTP/1.1\r\nHost: localhost\r\n" + head + b"\r\n\r\n" + body)
        return connection.makefile("rb").readline()


def test_answers_are_those_of_predict(client):
    texts = ["good", "", ["bad plot", "dull"], "很好 \x00 \ud800 😀", "x" * 50, "good"]
    answers = client.post("/predict", content=json.dumps({"texts": texts})).json()
    assert answers == list(map(vars, keyword_model().predict(texts)))
    assert answers[0]["scores"]["positive"] == pytest.approx(0.679179)  # the logistic of 0.75
    assert ask(client).json() == []


def test_a_guard_flags_and_health_names_it():
    guarded = tw.guard(keyword_model(), reviews(200), method="margin")
    texts = ["the film", "good great lovely"]
    with service(guarded) as client:
        answers = ask(client, *texts).json()
        assert answers == list(map(vars, guarded.predict(texts)))
        assert [answer["flagged"] for answer in answers] == [True, False]
        assert client.get("/health").json()["guard"] == "margin"
        assert metric(client, "textward_flagged_total") == 1


@pytest.mark.parametrize("guarded", [False, True])
def test_a_header_names_the_texts_whose_end_went_unread(tiny_classifier, guarded):
    model = tw.load(tiny_classifier, max_length=16)
    model = tw.guard(model, reviews(60), method="clean") if guarded else model
    fits, overlong = "good " * 14, "good " * 14 + "bad"  # two tokens are the model's own
    texts = [overlong, "good", fits, ["good", overlong]]
    with service(model) as client:
        response = ask(client, *texts)
        assert response.headers["Textward-Truncated"] == "0,3"
        assert [answer.keys() for answer in response.json()] == [vars(each).keys() for each in model.predict(texts)]
        assert "Textward-Truncated" not in ask(client, "good", fits).headers
        assert metric(client, "textward_truncated_total") == 2


def test_a_threshold_decides_and_health_states_it():
    with service(keyword_model(), threshold={"positive": 0.9}) as client:
        assert ask(client, "good").json()[0]["label"] == "negative"
        assert client.get("/health").json() == {
            "status": "ok",
            "classes": CLASSES,
            "thresholds": {"positive": 0.9},
            "guard": None,
            "detector": False,
            "max_texts": 256,
            "max_characters": 20_000,
        }


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (PHONE.encode() + b" {", 400, "not JSON"),
        (b'{"texts": ["\xff"]}', 400, "UTF-8"),
        (b"[" * 4000, 400, "not JSON"),
        ([PHONE], 422, '{"texts"'),
        ({"texts": PHONE}, 422, "a list"),
        ({"texts": [PHONE, None]}, 422, "Text 2"),
        ({"texts": [[PHONE, "b", "c"]]}, 422, "Text 1"),
        ({"texts": [PHONE] * 7}, 413, "--max-texts"),
        ({"texts": ["a", [PHONE, "x" * 51]]}, 413, "Text 2 has 51 characters"),
        ({"texts": [PHONE * 1000]}, 413, "5,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause_and_not_the_text(client, body, status, says):
    response = client.post("/predict", content=body if isinstance(body, bytes) else json.dumps(body))
    assert response.status_code == status
    assert says in response.json()["detail"]
    assert PHONE not in response.text
    assert ask(client, "good").status_code == 200


def test_a_large_body_is_refused_before_it_ends(client):
    assert b" 413 " in first_line(client, b"Content-Length: 1000000000")
    assert b" 413 " in first_line(client, b"Transfer-Encoding: chunked", (b"3e8\r\n" + b" " * 1000 + b"\r\n") * 6)


def test_a_client_that_sends_everything_first_still_reads_its_refusal(client):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="413"):
        opener.open(f"{client.base_url}/predict", b" " * 20_000_000)


def test_uploads_are_bounded_in_time_and_in_memory(client, monkeypatch):
    monkeypatch.setattr(intake, "UPLOAD_SECONDS", 0.05)
    assert b" 408 " in first_line(client, b"Content-Length: 100", b"{")
    monkeypatch.setattr(intake, "UPLOAD_SECONDS", 20)
    monkeypatch.setattr(intake, "_BODIES_AT_ONCE", 0.1)
    assert b" 503 " in first_line(client, b"Content-Length: 4000", b" " * 501)
    assert ask(client, "good").status_code == 200


def test_requests_share_a_batch_and_get_their_own_answers():
    held, requests = Held(), [["good"], ["bad", "dull"], ["great"]]
    with service(held.model) as client, ThreadPoolExecutor(8) as pool:
        assert held.batches == []
        futures = held.queued(pool, client, requests)
        held.release.set()
        assert [[answer["text"] for answer in future.result().json()] for future in futures] == requests
    assert held.batches == [["hold"], ["good", "bad", "dull", "great"]]


def test_overload_is_refused_at_once_and_passes():
    held = Held()
    with service(held.model, max_queue=3) as client, ThreadPoolExecutor(20) as pool:
        futures = held.queued(pool, client, [["good", "bad"], ["dull"]])
        refused = list(pool.map(lambda _: ask(client, "great"), range(60)))
        assert {(response.status_code, response.headers["Retry-After"]) for response in refused} == {(503, "1")}
        assert client.get("/health").status_code == 200
        held.release.set()
        assert [future.result().status_code for future in futures] == [200, 200]
        assert len(ask(client, *"abcde").json()) == 5
        assert metric(client, 'textward_requests_total{path="/predict",status="503"}') == 60
    assert "great" not in held.texts


def raising(text):
    raise ValueError(f"cannot read {text}")


@pytest.mark.parametrize(
    ("fault", "logged"),
    [
        (raising, "text 2: ValueError"),
        (lambda text: [float("nan"), 0], "text 2: no usable scores"),
        (lambda text: [text, text], "InputError at"),
        (sys.exit, "SystemExit at"),
    ],
)
def test_a_failure_costs_one_request_and_logs_no_text(fault, logged, caplog, capfd, monkeypatch):
    monkeypatch.setattr(logging.getLogger("textward"), "propagate", True)
    caplog.set_level(logging.DEBUG, "textward")
    held = Held(lambda texts: [fault(text) if PHONE in text else keyword_logits([text])[0] for text in texts])
    with service(held.model) as client, ThreadPoolExecutor(8) as pool:
        futures = held.queued(pool, client, [["good"], ["dull", f"call {PHONE}"], ["bad"]])
        held.release.set()
        before, failed, after = (future.result() for future in futures)
        assert client.get(f"/{PHONE}?text={PHONE}").status_code == 404
        metrics = client.get("/metrics").text
    assert (before.json()[0]["label"], failed.status_code, after.json()[0]["label"]) == ("positive", 500, "negative")
    assert logged in caplog.text
    assert PHONE not in caplog.text + failed.text + metrics + "".join(capfd.readouterr())


def test_a_client_that_leaves_harms_no_other():
    held = Held()
    with service(held.model) as client:
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as gone:
            gone.sendall(b'POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 18\r\n\r\n{"texts":["hold"]}')
            until(lambda: held.texts)
        held.release.set()
        assert ask(client, "good").json()[0]["label"] == "positive"


def test_metrics_count_under_a_fixed_set_of_labels():
    with service(keyword_model()) as client:
        ask(client, "good", "great", "bad")
        for number in range(5):
            client.get(f"/page{number}")
        assert metric(client, 'textward_predictions_total{label="positive"}') == 2
        assert metric(client, 'textward_requests_total{path="other",status="404"}') == 5
        assert metric(client, "textward_predict_seconds_count") == 1
        assert metric(client, "textward_batch_texts_sum") == 3


def test_openapi_describes_the_protocol_and_no_page_names_another_host(client):
    described = client.get("/openapi.json").json()
    body = described["paths"]["/predict"]["post"]["requestBody"]["content"]["application/json"]
    assert body["schema"]["properties"]["texts"]["maxItems"] == 6
    [answer] = client.post("/predict", json=body["example"]).json()
    assert set(answer) == set(described["components"]["schemas"]["Prediction"]["properties"])
    assert not any("http" in client.get(path).text for path in ("/", "/docs", "/redoc"))


@pytest.mark.parametrize("source", ["variable", "file"])
def test_the_key_guards_predictions_and_metrics(source, tmp_path, monkeypatch):
    (tmp_path / "key").write_text("sesame\n")
    monkeypatch.setenv(KEY_VARIABLE, "sesame" if source == "variable" else "other")
    spy = Spy()
    with service(spy.model, api_key_file=tmp_path / "key" if source == "file" else None) as client:
        for wrong in (b"", b"Bearer other", b"Bearer sesam", b"Basic sesame", "Bearer sésame".encode()):
            assert ask(client, "bad", headers={"Authorization": wrong}).status_code == 401
        assert b" 401 " in first_line(client, b"Content-Length: 100")
        assert [client.get(path).status_code for path in ("/metrics", "/health")] == [401, 200]
        client.headers["Authorization"] = "Bearer sesame"
        assert ask(client, "good").status_code == client.get("/metrics").status_code == 200
    assert spy.texts == ["good"]


def test_an_empty_key_never_leaves_the_service_open(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "")
    with pytest.raises(tw.InputError, match=KEY_VARIABLE):
        asgi_app(keyword_model())


def test_other_sites_cannot_use_a_local_service(client):
    hosts = {"localhost:1": 200, "[::1]:8000": 200, "example.com": 400, "localhost.example.com": 400}
    assert {host: ask(client, "good", headers={"Host": host}).status_code for host in hosts} == hosts
    form = {"Origin": "https://example.com", "Content-Type": "text/plain"}
    assert client.post("/predict", content='{"texts": ["good"]}', headers=form).status_code == 415


def test_allowed_hosts():
    with service(keyword_model(), allow_host="Models.example.com") as client:
        hosts = {"models.example.com:443": 200, "localhost": 200, "example.com": 400}
        assert {host: client.get("/health", headers={"Host": host}).status_code for host in hosts} == hosts
    assert answers_to("example.com", "192.0.2.1", ())
    assert not answers_to("example.com", "192.0.2.1", {"models.example.com"})


def test_our_own_client_gets_the_models_answers_within_the_limits(monkeypatch):
    monkeypatch.setenv("TEXTWARD_API_KEY", "sesame")
    texts = [text for text, _ in reviews(20)]
    with service(keyword_model(), api_key="sesame", max_texts=8, max_body=300) as client:
        assert tw.load(str(client.base_url)).predict(texts) == keyword_model().predict(texts)


def test_the_app_can_be_mounted():
    outer = FastAPI()
    outer.mount("/model", asgi_app(keyword_model()))
    with running(outer) as client:
        assert client.post("/model/predict", json={"texts": ["good"]}).json()[0]["label"] == "positive"
        assert 'path="/predict",status="200"} 1.0' in client.get("/model/metrics").text


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"port": 70_000}, "--port"),
        ({"host": "a" * 70}, "--host"),
        ({"max_queue": 0}, "--max-queue"),
        ({"api_key_file": "/no/such/file"}, "--api-key-file"),
        ({"api_key": "two words"}, "without spaces"),
        ({"allow_host": "https://example.com"}, "--allow-host"),
        ({"precision": "int4"}, "precision"),
    ],
)
def test_bad_options_are_refused(options, says):
    with pytest.raises(tw.InputError, match=says):
        tw.serve(keyword_model(), **{"port": 0} | options)
