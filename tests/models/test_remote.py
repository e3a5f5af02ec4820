import json
import logging
import math
import pickle
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import uvicorn
from parts import CLASSES, keyword_logits, keyword_model, reviews

import textward as tw
from textward.api.predicting import predict
from textward.api.serving import asgi_app
from textward.models.remote import endpoint
from textward.models.remote.address import Address
from textward.models.remote.chat import class_probabilities
from textward.models.remote.pace import retry_after

SECRET = "sk-planted-0123456789"
ROWS = [("the film was really quite good and the cast was there", "positive"), ("a dull plot it was", "negative")]


@pytest.fixture(autouse=True)
def no_keys_and_short_waits(monkeypatch):
    for name in ("TEXTWARD_API_KEY", "OPENAI_API_KEY", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(endpoint, "_FIRST_WAIT", 0.001)


@pytest.fixture
def serve():
    """Runs `answer(body)`, which gives a reply or (status, reply, headers), on a local port."""
    servers = []

    def start(answer, health=None):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_GET(self):
                self.reply(health if health and self.path.startswith("/health") else (404, {}, {}))

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                key = self.headers["Authorization"]
                seen.append(SimpleNamespace(body=body, key=key, path=self.path, at=time.monotonic()))
                self.reply(answer(body))

            def reply(self, given):
                status, reply, headers = given if isinstance(given, tuple) else (200, given, {})
                content = json.dumps(reply).encode()
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(content)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        servers[-1].socket.listen(64)
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}", seen

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def positive(text):
    return 1 / (1 + math.exp(-2 * keyword_logits([text])[0, 1]))


HEALTH = {"status": "ok", "classes": CLASSES, "thresholds": {}, "guard": None, "max_texts": 4}


def ours(body):
    if "texts" not in body:
        return 422, {"detail": "texts is missing"}, {}
    return list(map(vars, keyword_model().predict(body["texts"])))


def hugging_face(body):
    if "inputs" not in body:
        return 422, {"error": "inputs is missing"}, {}
    text = body["inputs"] if isinstance(body["inputs"], str) else " ".join(body["inputs"].values())
    scores = [{"label": "positive", "score": positive(text)}, {"label": "negative", "score": 1 - positive(text)}]
    return [sorted(scores, key=lambda each: -each["score"])[: body.get("parameters", {}).get("top_k", 1)]]


def step(token, **chances):
    listed = [{"token": name, "logprob": math.log(chance)} for name, chance in chances.items()]
    return {"token": token, "logprob": math.log(chances[token]), "top_logprobs": listed}


def said(content, tokens=None):
    return {"choices": [{"message": {"content": content}, "logprobs": tokens and {"content": tokens}}]}


def chat(body):
    chance = positive(body["messages"][-1]["content"])
    word = "Pos" if chance > 0.5 else "Neg"
    tokens = [step(word, Pos=chance, Neg=1 - chance), step("tive", tive=1)]
    return said("Positive." if chance > 0.5 else "Negative.", tokens if body.get("logprobs") else None)


CHAT = "/v1#model=tiny&labels=negative,positive"


@pytest.mark.parametrize(
    ("answer", "health", "ending"),
    [
        (ours, HEALTH, ""),
        (ours, None, "/predict"),
        (ours, None, ""),
        (hugging_face, None, "/models/tiny"),
        (hugging_face, None, "/predict"),
        (lambda body: hugging_face(body)[0], None, "#api=huggingface"),
        (lambda body: hugging_face({"inputs": body["inputs"]}), None, "#labels=negative,positive"),
        (chat, None, CHAT),
    ],
)
def test_every_kind_of_endpoint_answers_as_the_model_behind_it(serve, answer, health, ending):
    texts = [*(text for text, _ in reviews(9)), ("good", "bad and dull"), "caf\xe9 \ud800"]
    model = tw.load(serve(answer, health)[0] + ending)
    assert model.classes == tuple(CLASSES)
    for remote, local in zip(
        pickle.loads(pickle.dumps(model)).predict(texts), keyword_model().predict(texts), strict=True
    ):
        assert (remote.label, remote.flagged, remote.text) == (local.label, False, local.text)
        assert remote.scores == pytest.approx(local.scores)


def test_an_audit_finds_what_it_finds_on_the_model_itself(serve):
    url, seen = serve(ours, HEALTH)
    options = {"attacks": "deepwordbug", "max_queries": 60}
    remote, local = tw.audit(url, ROWS, **options), tw.audit(keyword_model(), ROWS, **options)
    assert [each.outcome for each in remote.records] == [each.outcome for each in local.records]
    assert remote.records[0].outcome == "fooled"
    assert remote.summary.detection is None
    assert max(len(each.body["texts"]) for each in seen) == 4


def test_our_own_service_answers_as_the_model_that_it_serves(monkeypatch):
    local = tw.guard(keyword_model(), reviews(20), method="clean", threshold="positive=0.7")
    app = asgi_app(local, api_key=SECRET, max_texts=3, max_characters=100)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with pytest.raises(tw.InputError, match="needs a key"):
                tw.load(url).predict("good")
            monkeypatch.setenv("TEXTWARD_API_KEY", SECRET)
            remote, texts = tw.load(url), ["g\u043eod", "good great", "dull", ("good", "superb"), "film"]
            assert (remote.guard, remote.rule.thresholds) == ("clean", {"positive": 0.7})
            assert remote.predict(texts) == local.predict(texts)
            assert list(remote.score([("good",), ("long " * 30,), ("bad",)]).errors) == [1]
        finally:
            server.should_exit = True
            thread.join()


def test_the_servers_label_decides_and_its_flag_is_carried(serve):
    row = {"label": "positive", "scores": {"positive": 0.4, "negative": 0.6}, "flagged": True, "text": "clean"}
    url, _ = serve(lambda body: [row] * len(body["texts"]), HEALTH | {"guard": "wdr", "thresholds": {"positive": 0.45}})
    [prediction] = tw.load(url).predict("cl3an")
    assert (prediction.label, prediction.flagged, prediction.text) == ("positive", True, "clean")
    assert tw.load(url, threshold="positive=0.41").predict("cl3an")[0].label == "negative"
    assert tw.explain(url, "cl3an").flagged


@pytest.mark.parametrize("status", [400, 413, 500, 503])
def test_one_bad_text_does_not_fail_its_batch(serve, status):
    url, seen = serve(lambda body: (status, {"error": "no"}, {}) if "poison" in body["texts"] else ours(body), HEALTH)
    scores = tw.load(url, retries=2).score([("good",), ("poison",), ("bad",), ("good",)])
    assert scores.errors == {1: f"HTTP {status}: no"}
    assert scores.decisions[[0, 2, 3]].tolist() == [1, 0, 1]
    assert sum(each.body["texts"] == ["poison"] for each in seen) == (3 if status >= 500 else 1)


def test_texts_that_stay_unanswered_are_errors_and_never_robust(serve):
    known = {"Thank you, that was good.", ROWS[0][0]}
    url, _ = serve(lambda body: hugging_face(body) if body["inputs"] in known else (500, {}, {}))
    run = tw.audit(f"{url}#retries=1", ROWS, attacks="deepwordbug", max_queries=30)
    assert [each.outcome for each in run.records] == ["error", "error"]
    assert (run.summary.errors, run.summary.accuracy_under_attack or 0) == (2, 0)


def test_an_endpoint_that_stops_answering_ends_the_job(serve):
    url, seen = serve(lambda body: hugging_face(body) if len(seen) < 3 else (502, {}, {}))
    with pytest.raises(tw.InputError, match="stopped answering"):
        tw.load(url, retries=1).score([(f"text {number}",) for number in range(1000)])
    assert len(seen) < 100


def test_retry_after_is_waited_for(serve):
    url, seen = serve(lambda body: (429, {}, {"Retry-After": "0.3"}) if len(seen) == 1 else ours(body), HEALTH)
    assert tw.load(url).predict("good")[0].label == "positive"
    assert seen[1].at - seen[0].at >= 0.3


def test_retry_after_may_be_a_date_and_is_bounded(serve):
    assert retry_after(formatdate(time.time() + 100, usegmt=True)) == pytest.approx(100, abs=10)
    assert list(map(retry_after, ["7", "-1", "nan", "soon", None])) == [7, 0, None, None, None]
    url, seen = serve(lambda body: (503, {}, {"Retry-After": 86400}), HEALTH)
    with pytest.raises(tw.InputError, match="86,400 seconds"):
        tw.load(url).predict("good")
    assert len(seen) == 1


def test_calls_are_concurrent_and_keep_to_the_rate(serve):
    together = threading.Barrier(3, timeout=20)
    url, _ = serve(lambda body: (together.wait(), ours(body))[1], HEALTH)
    assert len(tw.load(f"{url}#concurrency=3&batch-size=1&retries=0").predict(["good"] * 6)) == 6
    url, seen = serve(ours, HEALTH)
    started = time.monotonic()
    tw.load(url, rate=20, batch_size=1).predict(["good"] * 6)
    assert seen[-1].at - started >= 6 / 20


@pytest.mark.parametrize("ending", ["", f"/predict?key={SECRET}"])
def test_a_url_without_its_scheme_is_told_so(ending):
    with pytest.raises(tw.InputError, match="starts with http://") as raised:
        tw.load(f"localhost:8000{ending}")
    assert SECRET not in str(raised.value)


def test_a_service_that_sends_no_flags_has_no_detector(serve):
    url, _ = serve(lambda body: [{"label": "positive", "scores": {"positive": 0.6, "negative": 0.4}}])
    assert tw.load(f"{url}/predict").score([("good",)]).suspicion is None


def test_a_dead_host_fails_at_once():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(tw.InputError, match="Cannot reach") as raised:
            tw.load(f"http://me:{SECRET}@127.0.0.1:{unheard.getsockname()[1]}/?key={SECRET}")
    assert SECRET not in str(raised.value)


def test_a_wrong_key_is_not_retried_or_repeated(serve, monkeypatch):
    monkeypatch.setenv("MY_KEY", SECRET)
    url, seen = serve(lambda body: (401, {"error": {"message": f"bad key {SECRET}"}}, {}), HEALTH)
    with pytest.raises(tw.InputError, match="refused the key from MY_KEY") as raised:
        tw.load(f"{url}#key-env=MY_KEY&concurrency=1").predict(["good"] * 100)
    assert SECRET not in str(raised.value)
    assert {each.key for each in seen} == {f"Bearer {SECRET}"}
    assert len(seen) < 25


@pytest.mark.parametrize("place", ["variable", "user", "query"])
def test_keys_stay_out_of_runs_guards_and_logs(serve, monkeypatch, tmp_path, caplog, place):
    url, seen = serve(lambda body: (400, {"error": SECRET}, {}) if "poison" in body["texts"] else ours(body), HEALTH)
    if place == "variable":
        monkeypatch.setenv("TEXTWARD_API_KEY", SECRET)
    url = {"user": url.replace("//", f"//me:{SECRET}@"), "query": f"{url}/?key={SECRET}"}.get(place, url)
    with caplog.at_level(logging.DEBUG):
        run = tw.audit(url, [*ROWS, ("poison", "negative")], attacks="deepwordbug", max_queries=9, out=tmp_path / "run")
        tw.guard(url, reviews(20), method="clean", out=tmp_path / "guard")
    assert run.records[2].error == "HTTP 400: ***"
    assert all(each.key or SECRET in each.path for each in seen)
    assert "HTTP Request" in caplog.text
    assert SECRET not in caplog.text
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def test_a_providers_key_goes_only_to_that_provider(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    monkeypatch.setenv("HF_TOKEN", "hf_planted")
    url, seen = serve(chat)
    tw.load(url + CHAT)
    assert [each.key for each in seen] == [None]
    with pytest.raises(tw.InputError, match="sent only to"):
        tw.load(url + CHAT, key_env="OPENAI_API_KEY")
    # An Address connects to nothing.
    assert Address("https://api.openai.com/v1", None).key_source == "OPENAI_API_KEY"
    assert Address("https://router.huggingface.co/x", None).key_source == "HF_TOKEN"
    others = ["http://api.openai.com", "https://api.openai.com.example", "https://api.openai.com.example/openai.com"]
    assert [Address(other, None).headers for other in others] == [{}] * 3


def test_redirects_are_not_followed(serve):
    other, reached = serve(ours, HEALTH)
    url, _ = serve(lambda body: (307, {}, {"Location": f"{other}/predict"}), HEALTH)
    with pytest.raises(tw.InputError, match="redirects"):
        tw.load(url).predict("good")
    assert reached == []


def test_a_guard_around_a_url_sends_nothing_without_consent(serve, tmp_path, monkeypatch):
    url, seen = serve(chat)
    tw.guard(url + CHAT, reviews(20), method="clean", out=tmp_path / "guard")
    assert tw.load(tmp_path / "guard").predict("g\u043eod")[0].label == "positive"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "another user"))
    seen.clear()
    with pytest.raises(tw.InputError, match="TEXTWARD_TRUST"):
        tw.load(tmp_path / "guard")
    assert seen == []
    monkeypatch.setenv("TEXTWARD_TRUST", f"{url}/v1#model=tiny")
    assert tw.load(tmp_path / "guard").predict("dull")[0].label == "negative"


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        (" **Spam**.", "spam"),
        ("Not spam", "not spam"),
        ("<think>not spam?</think>\nLabel: spam", "spam"),
        ("This is not really spam", None),
        ("spam or not spam", None),
        ("I can't help with that.", None),
        (None, None),
    ],
)
def test_a_reply_that_names_no_class_is_an_error(serve, reply, label):
    model = tw.load(serve(lambda body: said(reply))[0], model="tiny", labels=["not spam", "spam"])
    scores = model.score([("a text",)])
    assert scores.kind == "labels"
    assert (None if scores.errors else model.classes[scores.decisions[0]]) == label


def test_log_probabilities_are_followed_until_the_classes_part():
    tokens = [step("**", **{"**": 1}), step("not", **{"not": 0.6, "Spam": 0.3, "I": 0.1})]
    tokens.append(step(" sure", **{" sure": 0.75, " sp": 0.25}))
    expected = [0.3 / 0.9, 0.15 / 0.9, 0.45 / 0.9]
    assert class_probabilities(tokens, ["spam", "not spam", "not sure"], 2) == pytest.approx(expected)


def test_settings_that_a_chat_model_refuses_are_dropped(serve):
    def strict(body):
        for name, status in (("max_tokens", 400), ("temperature", 400), ("logprobs", 403)):
            if name in body:
                return status, {"error": {"message": f"Unsupported parameter: '{name}'"}}, {}
        return chat(body)

    url, seen = serve(strict)
    assert tw.load(url + CHAT).predict("good")[0].scores == {"negative": 0, "positive": 1}
    assert (seen[-1].path, set(seen[-1].body)) == (
        "/v1/chat/completions",
        {"model", "messages", "max_completion_tokens"},
    )


def test_a_multi_label_endpoint_needs_its_label(serve, tmp_path):
    url, _ = serve(lambda body: [[{"label": "toxic", "score": 0.9}, {"label": "insult", "score": 0.4}]])
    with pytest.raises(tw.InputError, match=r"multi-label.*'insult', 'toxic'"):
        tw.load(url)
    assert predict(url, "a text")[0].labels == ["toxic"]
    [prediction] = tw.load(f"{url}#label=insult", threshold="insult=0.3").predict("a text")
    assert (prediction.label, prediction.scores) == ("insult", {"not insult": 0.6, "insult": 0.4})
    rows = [(text, row % 2) for row, (text, _) in enumerate(reviews(20))]
    tw.guard(f"{url}#label=insult", rows, method="clean", out=tmp_path / "guard")
    assert tw.load(tmp_path / "guard").predict("a text")[0].label == "not insult"


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("#rate=0", "rate cannot be"),
        (f"#key={SECRET}", "Unknown option 'key'"),
        (f"#key-env={SECRET}", "is not set"),
        ("#rate=1&rate=2", "given twice"),
        ("#template=x", "does not take"),
        ("#labels=ham,spam", "names its own classes"),
        ("#api=openai", "model=NAME"),
        ("#api=huggingface", "did not classify"),
    ],
)
def test_options_that_cannot_work_are_refused(serve, ending, cause):
    url, _ = serve(lambda body: {"unexpected": 1}, HEALTH)
    with pytest.raises(tw.InputError, match=cause) as raised:
        tw.load(url + ending)
    assert SECRET not in str(raised.value)
