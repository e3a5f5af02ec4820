"""Audits over workers, on one local Ray. Models are closures, as a worker cannot import this file."""

import ipaddress
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
from parts import CLASSES, keyword_logits, keyword_model, reviews

import textward as tw
from textward.auditing.spread.ledger import Ledger
from textward.data.dataset import Example
from textward.models.classifier import Screen

ray = pytest.importorskip("ray")
from ray._private.accelerators import tpu  # noqa: E402

from textward.auditing.spread import cluster, crew  # noqa: E402
from textward.auditing.spread.parcels import packed, unpacked  # noqa: E402

pytestmark = pytest.mark.xdist_group("ray")
ROWS = reviews(24)
QUICK = {"attacks": ["deepwordbug"], "max_queries": 60}
PHONE = "07700900123"
FOUR_TPUS = tpu.TPUAcceleratorManager, "get_current_node_num_accelerators", lambda: 4


@pytest.fixture(scope="module")
def address():
    asked = []
    with ExitStack() as held:
        with patch.object(tpu, "_get_tpu_metadata", asked.append), patch.object(*FOUR_TPUS):
            assert held.enter_context(cluster.connected(None, 2))
        assert not asked
        yield ray.get_runtime_context().gcs_address
    assert not ray.is_initialized()


def is_gone(pid):
    deadline = time.monotonic() + 20
    while psutil.pid_exists(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not psutil.pid_exists(pid)


def test_the_local_ray_listens_on_loopback_only_and_has_no_dashboard(address):
    processes = psutil.Process().children(recursive=True)
    hosts = {each.laddr.ip for p in processes for each in p.net_connections() if each.status == "LISTEN"}
    assert hosts and all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)
    assert not any(part.endswith("dashboard.py") for p in processes if p.name() != "raylet" for part in p.cmdline())
    assert next(p for p in processes if p.name() == "raylet").environ()["RAY_USAGE_STATS_ENABLED"] == "0"
    assert ray._private.state.state.get_system_config()["automatic_object_spilling_enabled"] is False


def test_an_interrupt_stops_the_workers_and_the_run_resumes_to_the_records_of_one_process(address, tmp_path):
    run, main, synonyms = tmp_path / "run", os.getpid(), tmp_path / "synonyms.tsv"
    synonyms.write_text("good\tfine\ngreat\tgrand\nlovely\tpretty\nfunny\tcomic\n")
    (tmp_path / "interrupt").touch()

    def model(texts):
        if os.getpid() != main:
            (tmp_path / f"{os.getpid()}.pid").touch()
            both_work = len(list(tmp_path.glob("*.pid"))) == 2
            if both_work and (tmp_path / "interrupt").exists() and (run / "records.jsonl").stat().st_size:
                try:
                    (tmp_path / "interrupt").rename(tmp_path / "interrupted")
                    os.kill(main, signal.SIGINT)
                finally:
                    time.sleep(60)
        return keyword_logits(texts)

    options = {"labels": CLASSES, "attacks": ["pwws", lambda word: word[::-1]], "synonyms": synonyms}
    options |= {"threshold": {"positive": 0.6}, "target": "negative", "max_queries": 80}
    with pytest.raises(KeyboardInterrupt):
        tw.audit(model, reviews(60), **options, workers=2, out=run)
    pids = [int(path.stem) for path in tmp_path.glob("*.pid")]
    assert len(pids) == 2 and all(map(is_gone, pids)) and ray.is_initialized()
    assert 0 < len((run / "records.jsonl").read_text().splitlines()) < 30
    resumed = tw.audit(model, reviews(60), **options, workers=1, ray=address, out=run)
    assert resumed.records == tw.audit(model, reviews(60), **options).records
    assert {record.attack for record in resumed.records} >= {"pwws", "own:<lambda>"}


def test_a_deadly_example_is_an_error_and_nothing_else_is_lost_or_logged(address, tmp_path):
    rows = [(f"{text} {PHONE}", label) for text, label in ROWS[:7]] + [(f"a good poison {PHONE}", "positive")]

    def model(texts):
        print(texts)  # noqa: T201
        os.write(2, repr(texts).encode())
        if any("poison" in text for text in texts):
            with (tmp_path / "deaths").open("a") as deaths:
                deaths.write("x")
            if (tmp_path / "deaths").read_text() == "xx":
                sys.exit(repr(texts))
            os.kill(os.getpid(), signal.SIGKILL)
        return keyword_logits(texts)

    run = tw.audit(model, rows, labels=CLASSES, **QUICK, workers=2, no_text=True, out=tmp_path / "run")
    assert run.records[:7] == tw.audit(keyword_model(), rows, **QUICK, no_text=True).records[:7]
    assert (run.records[7].outcome, run.summary.errors, (tmp_path / "deaths").read_text()) == ("error", 1, "xxx")
    assert run.records[7].error.startswith("WorkerError")
    logs = [path for path in Path(ray._private.worker._global_node.get_logs_dir_path()).rglob("*") if path.is_file()]
    assert logs and not [path for path in (*logs, *(tmp_path / "run").iterdir()) if PHONE.encode() in path.read_bytes()]


def test_a_tables_jobs_give_the_figures_of_one_process(address, tiny_encoder, tmp_path):
    (tmp_path / "films").mkdir()
    for split, rows in {"train": reviews(200), "test": reviews(20, seed=2)}.items():
        lines = (json.dumps({"text": text, "label": label}) for text, label in rows)
        (tmp_path / f"films/{split}.jsonl").write_text("\n".join(lines))
    (job_list := tmp_path / "mine.toml").write_text(
        f"[[table]]\nname = 'mine'\ntitle = 'Mine'\ndata = 'films'\nmodel = '{tiny_encoder}'\n"
        "rows = [{ label = 'Plain' }]\ncolumns = [{ label = 'Clean', measure = 'clean' }]"
    )
    alone, spread = (
        tw.reproduce(job_list, data=tmp_path, out=tmp_path / name, workers=1, ray=where).tables[0].cells[0].audit.figure
        for name, where in {"alone": None, "spread": address}.items()
    )
    assert spread == alone and alone.n == 20


def test_a_guarded_transformer_in_memory_gives_the_records_of_one_process(address, tiny_classifier):
    model = tw.guard(tiny_classifier, reviews(60, seed=1))
    options = {"examples": 12, "max_queries": 100, "precision": "float32", "workers": 1}  # each must import torch
    one, two = (tw.audit(model, reviews(40, seed=2), **options, ray=where) for where in (None, address))
    assert two.engine == one.engine and any("auto/gradient" in record.stage_queries for record in two.records)
    for alone, spread in zip(one.records, two.records, strict=True):
        assert spread.model_dump(exclude={"scores"}) == alone.model_dump(exclude={"scores"})
        assert spread.scores == pytest.approx(alone.scores, abs=1e-5)


def test_all_workers_use_the_first_ones_engine_and_tolerance(address, tmp_path):
    class Fickle(tw.Classifier):
        def score(self, inputs):
            return tw.Scores.checked(keyword_logits(inputs), "logits")

        def screen(self, samples, precision, engine=None):
            (tmp_path / str(os.getpid())).write_text(str(engine))
            return Screen(engine or f"engine {os.getpid()}", self.score, 0.5 if engine else 0.25)

    run = tw.audit(Fickle("fickle", CLASSES), ROWS, **QUICK, workers=2)
    assert {path.read_text() for path in tmp_path.iterdir()} == {"None", run.engine.name}
    assert run.engine.tolerance == 0.25


def test_an_endpoints_rate_holds_for_all_workers_together(address):
    times = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            times.append(time.monotonic())
            text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
            scores = keyword_model().predict(text)[0].scores
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps([[{"label": name, "score": p} for name, p in scores.items()]]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        model = tw.load(f"http://127.0.0.1:{server.server_port}#api=huggingface&rate=10")
        times.clear()
        run = tw.audit(model, ROWS[:8], attacks="deepwordbug", max_queries=4, workers=2)
        server.shutdown()
    assert run.summary.clean_accuracy == 1 and len(times) >= 16
    assert times[-1] - times[0] > 0.75 * (len(times) - 1) / 10  # at that rate each, they would take half as long


def test_the_command_joins_a_cluster_and_finds_code_in_the_working_folder(address, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import threading\n"
        "class Model:\n"
        "    def __init__(self): self.lock, self.word = threading.Lock(), open('word.txt').read()\n"
        "    def __call__(self, texts): print('noise'); return [0.9 if self.word in t else 0.1 for t in texts]\n"
        "model = Model()\n"
    )
    (tmp_path / "word.txt").write_text("good")
    (tmp_path / "rows.csv").write_text("text,label\na good film,positive\na dull film,negative\n")
    command = f"audit mine:model rows.csv --labels negative,positive --attack deepwordbug --json --ray {address}"
    done = subprocess.run(
        [sys.executable, "-m", "textward", *command.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert (summary["clean_accuracy"], summary["accuracy_under_attack"]) == (1, 0.5)
    assert all(node["Alive"] for node in ray.nodes())


def test_too_few_resources_give_a_message(address, monkeypatch):
    with pytest.raises(tw.InputError, match="room for 2 of the 3 workers"):
        tw.audit(keyword_model(), ROWS, workers=3)
    if not ray.cluster_resources().get("GPU"):
        with pytest.raises(tw.InputError, match="no GPU"):
            tw.audit(keyword_model(), ROWS, workers=2, device="cuda")
    monkeypatch.setattr(crew, "_SECONDS_FOR_ROOM", 1)
    other_work = ray.util.placement_group([{"CPU": 2}])
    assert other_work.wait(30)
    try:
        with pytest.raises(tw.InputError, match="no room for a worker"):
            tw.audit(keyword_model(), ROWS, workers=2)
    finally:
        ray.util.remove_placement_group(other_work)


@pytest.mark.parametrize(
    ("workers", "gpu", "expected"),
    [(None, None, (4, 4, 1, 4)), (8, True, (8, 2, 0.5, 2)), (None, False, (20, 1, 0, 1)), (3, False, (3, 5, 0, 5))],
)
def test_gpus_and_threads_are_shared_out(monkeypatch, workers, gpu, expected):
    nodes = [{"Alive": True, "Resources": each} for each in ({"CPU": 4}, {"CPU": 16, "GPU": 4})]
    monkeypatch.setattr(ray, "nodes", lambda: nodes)
    monkeypatch.setattr(ray, "available_resources", lambda: {"CPU": 20})
    assert cluster.share_out(workers, 100, gpu, started_here=False) == expected


def test_work_in_flight_is_bounded_and_a_dead_workers_examples_go_out_alone():
    ledger = Ledger([Example(row, "text", None, "a") for row in range(5000)], workers=2)
    assert (len(ledger.give("a")), ledger.give("a")) == (128, [])
    ledger.finished("a", 0)
    assert [example.row for example in ledger.give("a")] == [128]
    assert ledger.died("a") == []
    assert ([example.row for example in ledger.give("b")], ledger.give("b")) == ([1], [])
    assert ledger.unfinished == 4999


def test_a_guard_around_a_function_can_be_sent():
    model = tw.guard(keyword_model(), reviews(60), method="clean")
    assert unpacked(packed(model, "It"), "It").predict("a gоod fillm") == model.predict("a gоod fillm")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"workers": 0}, "--workers takes a whole number"),
        ({"workers": 2, "replay": "anything"}, "no search to spread"),
        ({"workers": 2, "device": "cuda:1"}, "CUDA_VISIBLE_DEVICES"),
        ({"ray": "ray://127.0.0.1:1"}, "HOST:PORT or auto"),
        ({"ray": ""}, "HOST:PORT or auto"),
        ({"workers": 2, "attacks": lambda word, lock=threading.Lock(): None}, "edit source cannot be sent"),  # noqa: B008
    ],
)
def test_what_cannot_be_spread_is_refused(options, cause):
    with pytest.raises(tw.InputError, match=cause):
        tw.audit(keyword_model(), ROWS, **options)


def test_a_cluster_that_is_not_there_is_reported():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(tw.InputError, match="Cannot join"):
            cluster._join(f"127.0.0.1:{closed.getsockname()[1]}")


def test_a_ray_of_another_series_is_not_started(monkeypatch):
    assert f'"ray>={cluster.RAY_SERIES},<' in (Path(__file__).parents[2] / "pyproject.toml").read_text()
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", pytest.fail)
    monkeypatch.setattr(ray, "__version__", "2.610.0")
    with pytest.raises(tw.InputError, match=r"Ray 2\.610\.0 is installed.*pip install"):
        tw.audit(keyword_model(), ROWS, workers=2)


def test_without_ray_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(tw.InputError, match=r"pip install 'textward\[ray\]'"):
        tw.audit(keyword_model(), ROWS, workers=2)
    assert tw.audit(keyword_model(), ROWS[:2], **QUICK, workers=1).summary.examples == 2
