import csv
import json
import logging
import sys
import threading
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from auditing.gated import command, known_rows
from parts import CLASSES, Spy, keyword_logits, keyword_model

import textward as tw
from textward.models.scores import Inspection

PHONE, NAME = "0176-5550199", "Zelenka"
ROWS = [
    {"ticket": f"T-{row:03}", "text": f"{NAME} {PHONE} {text}", "label": label}
    for row, (text, label) in enumerate(known_rows(3, 9))
]
PRIVATE = {"attacks": "deepwordbug", "id_column": "ticket", "no_text": True}


def indiscreet(texts):
    sys.stdout.write(texts[0])
    sys.stderr.write(texts[0])
    warnings.warn(texts[0], stacklevel=1)
    logging.getLogger("indiscreet").error(texts[0])
    if failed := [text for text in texts if text.endswith(" 5")]:
        raise ValueError(f"cannot read {failed[0]}")
    return keyword_logits(texts, {"good": 0.2, "lovely": 2, "superb": 2, NAME.lower(): 0.2})


def echo(texts):
    return [[text, text] for text in texts]


def picky(word):
    raise KeyError(word)


def leaks(*outputs):
    return [secret for secret in ("5550199", "elenk", "superb", " film ") if secret in " ".join(outputs)]


def written(path, rows=ROWS):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
    return path


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_nothing_that_is_written_or_printed_holds_text(tmp_path, monkeypatch, capsys, caplog, as_json):
    audit = [
        "audit",
        "auditing.test_no_text:indiscreet",
        written(tmp_path / "data.csv"),
        "--labels",
        "negative,positive",
    ]
    audit += ["--attack", "deepwordbug", "--protect", PHONE, "--id-column", "ticket", "--min-accuracy", 0.9, *as_json]

    def outputs(out, *more):
        status, *printed = command(monkeypatch, capsys, *audit, "--out", out, "--junit", out / "junit.xml", *more)
        assert status == 1
        return [*printed, caplog.text, *(file.read_text(encoding="utf-8") for file in out.iterdir())]

    assert not leaks(*outputs(tmp_path / "private", "--no-text"))
    assert not leaks(*outputs(tmp_path / "private", "--no-text"))  # resumed, with its error tried again
    assert len(leaks(*outputs(tmp_path / "open"))) == 4
    private, plain = (tw.load_run(tmp_path / name) for name in ("private", "open"))
    assert [record.id for record in private.records] == [row["ticket"] for row in ROWS]
    assert [(r.outcome, len(r.edits)) for r in private.records] == [(r.outcome, len(r.edits)) for r in plain.records]
    assert {edit.new for record in private.records for edit in record.edits} == {""}
    assert private.records[5].error.startswith("ValueError")
    assert "T-007" in (tmp_path / "private" / "report.html").read_text(encoding="utf-8")


def test_what_a_guard_showed_and_what_other_attacks_found_is_dropped(tmp_path):
    class Shouting(tw.Classifier):
        def score(self, inputs):
            shown = [tuple(text + "!" for text in fields) for fields in inputs]
            return tw.Scores(keyword_logits(inputs), "logits", inspection=Inspection(shown))

    options = PRIVATE | {"attacks": "auto", "effort": "quick", "examples": 4}
    plain = tw.audit(Shouting("shouting", CLASSES), ROWS, **options | {"no_text": False}).records
    assert any(record.adversarial_shown for record in plain) and any(r.apart.get("held-out") for r in plain)
    run = tw.audit(Shouting("shouting", CLASSES), ROWS, **options, out=tmp_path)
    assert not leaks(repr(run.records), *(file.read_text(encoding="utf-8") for file in tmp_path.iterdir()))
    assert {edit.new for record in run.records for edit in record.apart["held-out"]} == {""}


def test_errors_quote_no_text(tmp_path):
    class Broken(tw.Classifier):
        def score(self, inputs):
            raise KeyError(inputs[0])

    data, ragged = written(tmp_path / "data.csv"), written(tmp_path / "ragged.csv")
    with ragged.open("a") as file:
        file.write(f"T-99,it's: {NAME}, {PHONE},positive\n")
    for model, rows, options, cause in [
        (keyword_model(), ragged, {}, "line 14 has 4 cells"),
        (keyword_model(), data, {"text_column": "label", "label_column": "text"}, "not classes of the model"),
        (keyword_model(), data, {"attacks": picky}, "The edit source 'own:picky' failed on"),
        (tw.wrap(echo, CLASSES), data, {}, "Cannot read what"),
        (tw.wrap(picky, CLASSES), data, {}, "failed on every example. First: KeyError"),
        (Broken("broken", CLASSES), data, {}, "KeyError"),
        (keyword_model(), [row | {"ticket": row["text"]} for row in ROWS], {}, "ids are the texts"),
    ]:
        with pytest.raises(tw.InputError, match=cause) as raised:
            tw.audit(model, rows, **PRIVATE | options)
        assert not leaks(str(raised.value)) and raised.value.__cause__ is None


def test_it_resumes_and_compares_and_is_refused_where_texts_are_needed(tmp_path):
    whole = tw.audit(keyword_model(), ROWS, **PRIVATE, out=tmp_path)
    records = tmp_path / "records.jsonl"
    records.write_text("".join(records.read_text().splitlines(keepends=True)[:10]))
    with pytest.raises(tw.InputError, match="the model's answers changed"):
        tw.audit(keyword_model(bias=1), ROWS, **PRIVATE, out=tmp_path)
    with pytest.raises(tw.InputError, match="--no-text changed"):
        tw.audit(keyword_model(), ROWS, **PRIVATE | {"no_text": False}, out=tmp_path)
    spy = Spy()
    assert tw.audit(spy.model, ROWS, **PRIVATE, out=tmp_path).records == whole.records
    assert len(spy.texts) == 10 + sum(record.forward_passes for record in whole.records[10:])
    plain = tw.audit(keyword_model(), ROWS, attacks="deepwordbug")
    assert tw.compare(tmp_path, plain).runs[1].difference.change == 0
    for replay in (tmp_path, records, whole):
        with pytest.raises(tw.InputError, match="holds no texts to replay"):
            tw.audit(keyword_model(), ROWS, replay=replay)
    with pytest.raises(tw.InputError, match="holds no texts to review"):
        tw.review(tmp_path)
    with pytest.raises(tw.InputError, match="cannot be used with --replay"):
        tw.audit(keyword_model(), ROWS, replay=plain, no_text=True)


@pytest.mark.parametrize(
    ("value", "options"),
    [
        ({f"{NAME} {PHONE}": "positive", "bad film": "negative"}, {}),
        ({"text": "good", PHONE: "a", NAME: "b"}, {}),
        ([{PHONE: ["good film"], "label": 1}], {}),
        ([{"text": "good film", "label": 1, PHONE: None}], {"id_column": 2}),
    ],
)
def test_a_text_that_is_taken_for_a_columns_name_is_withheld(tmp_path, value, options):
    (tmp_path / "a.json").write_text(json.dumps(value))
    with pytest.raises(tw.InputError, match="withheld") as raised:
        tw.audit(keyword_model(), tmp_path / "a.json", no_text=True, **options)
    assert not leaks(str(raised.value))


def test_an_endpoint_that_echoes_pairs_in_its_errors(tmp_path):
    class Echoing(BaseHTTPRequestHandler):
        def do_POST(self):
            inputs = json.loads(self.rfile.read(int(self.headers["content-length"])))["inputs"]
            texts = list(map(str, inputs if isinstance(inputs, list) else [inputs]))
            shares = 1 / (1 + np.exp(-2 * keyword_logits(texts)))
            answer = [[{"label": name, "score": p} for name, p in zip(CLASSES, row, strict=True)] for row in shares]
            refused = [text for text in texts if "film 2" in text]
            body = json.dumps({"error": refused} if refused else answer).encode()
            self.send_response(400 if refused else 200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    rows = [row | {"text": f"{NAME} {PHONE}", "text_pair": row["text"]} for row in ROWS[:5]]
    with ThreadingHTTPServer(("127.0.0.1", 0), Echoing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            address = f"http://127.0.0.1:{server.server_port}/model"
            run = tw.audit(address, rows, **PRIVATE, max_queries=20, out=tmp_path, junit=tmp_path / "junit.xml")
        finally:
            server.shutdown()
    assert run.records[2].error.startswith("HTTP 400") and run.summary.errors >= 1
    assert not leaks(repr(run.records), *(file.read_text(encoding="utf-8") for file in tmp_path.iterdir()))
