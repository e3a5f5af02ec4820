import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from parts import CLASSES, WEIGHTS, Spy, folder_contents, keyword_logits, keyword_model, reviews

import textward as tw
from textward.data.sample import REVIEWS

ROWS = reviews(300)
RELEASED = Path(__file__).with_name("released")


def in_new_process(code, **environment):
    preamble = "import os, parts, textward as tw\n"
    variables = os.environ | environment | {"PYTHONPATH": str(Path(__file__).parents[1])}
    return subprocess.run([sys.executable, "-c", preamble + code], env=variables, capture_output=True, text=True)


def test_the_folder_holds_what_the_contract_names(tmp_path):
    run = tw.audit(keyword_model(), ROWS, examples=10, out=tmp_path)
    info = json.loads((tmp_path / "run.json").read_text())
    lines = [json.loads(line) for line in (tmp_path / "records.jsonl").read_text().splitlines()]
    fooled = next(line for line in lines if line["outcome"] == "fooled")
    assert info["format"] == 4
    assert info["summary"].keys() >= {"examples", "clean_accuracy", "interval", "mean_queries", "seconds", "warnings"}
    assert fooled["edits"][0].keys() == {"field", "start", "end", "new"}
    assert ROWS[fooled["row"]] == (fooled["text"], fooled["label"])
    assert tw.load_run(tmp_path) == run
    assert "under attack" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_killed_run_resumes_to_the_records_of_an_unbroken_one(tmp_path):
    killed = in_new_process(
        "def dying(texts):\n"
        f"    records = {str(tmp_path / 'records.jsonl')!r}\n"
        "    if len(open(records).readlines()) > 150: os.kill(os.getpid(), 9)\n"
        "    return parts.keyword_logits(texts)\n"
        f"tw.audit(tw.wrap(dying, parts.CLASSES), parts.reviews(300), attacks='pwws', examples='all',"
        f" out={str(tmp_path)!r})"
    )
    assert killed.returncode == -signal.SIGKILL
    with (tmp_path / "records.jsonl").open("a") as file:
        file.write('{"row": 29')
    with pytest.raises(tw.InputError, match="unfinished"):
        tw.load_run(tmp_path)
    resuming, unbroken = Spy(), Spy()
    resumed = tw.audit(resuming.model, ROWS, attacks="pwws", examples="all", out=tmp_path)
    assert (
        resumed.records
        == tw.audit(unbroken.model, ROWS, attacks="pwws", examples="all").records
        == tw.load_run(tmp_path).records
    )
    assert len(resuming.texts) < 0.8 * len(unbroken.texts)


def test_a_real_model_resumes_with_its_engine_and_its_records(distilbert, tmp_path):
    options = {"attacks": "deepwordbug", "examples": 10, "max_queries": 50, "out": tmp_path}
    whole = tw.audit(distilbert, REVIEWS, **options)
    lines = (tmp_path / "records.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "records.jsonl").write_text("".join(lines[::2]))
    resumed = tw.audit(distilbert, REVIEWS, **options)
    assert resumed.engine == whole.engine
    assert [(record.edits, record.queries) for record in resumed.records] == [
        (record.edits, record.queries) for record in whole.records
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": keyword_model(WEIGHTS | {"film": 0.1})}, "model's answers"),
        ({"data": [*ROWS[:-1], ("another text", "positive")]}, "the data"),
        ({"seed": 1}, "seed"),
        ({"examples": 21}, "examples"),
        ({"attacks": "pwws"}, "attacks"),
        ({"max_changed": 0.5}, "max_changed"),
        ({"threshold": "positive=0.4"}, "thresholds"),
        ({"synonyms": "table.txt"}, "the synonyms"),
    ],
)
def test_resuming_is_refused_after_a_change(tmp_path, monkeypatch, change, cause):
    monkeypatch.chdir(tmp_path)
    Path("table.txt").write_text("good fine\n")
    options = {"model": keyword_model(), "data": ROWS, "examples": 20, "max_queries": 30, "out": Path("run")}
    tw.audit(**options)
    before = folder_contents(Path("run"))
    with pytest.raises(tw.InputError, match=f"Cannot resume.*{cause}"):
        tw.audit(**options | change)
    assert folder_contents(Path("run")) == before


def test_resuming_is_refused_after_the_weights_change(tiny_classifier, tmp_path):
    model = tw.load(tiny_classifier)
    first = tw.audit(model, reviews(6, seed=7), max_queries=30, out=tmp_path)
    assert tw.audit(tiny_classifier, reviews(6, seed=7), max_queries=30, out=tmp_path).summary == first.summary
    model.model.classifier.bias.data += 1e-6
    with pytest.raises(tw.InputError, match="weights"):
        tw.audit(model, reviews(6, seed=7), max_queries=30, out=tmp_path)


def test_a_second_process_cannot_write_the_same_run(tmp_path):
    rivals = []

    def model(texts):
        if not rivals:
            rivals.append(in_new_process(f"tw.audit(parts.keyword_model(), parts.reviews(4), out={str(tmp_path)!r})"))
        return keyword_logits(texts)

    assert tw.audit(tw.wrap(model, CLASSES), reviews(4), out=tmp_path).summary.examples == 4
    assert "Another process is writing" in rivals[0].stderr


@pytest.mark.parametrize("name", ["notes.txt", "run.json", "records.jsonl", "report.html"])
def test_a_folder_that_is_not_ours_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"format": 1}')
    with pytest.raises(tw.InputError, match=name):
        tw.audit(keyword_model(), ROWS, out=tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, '{"format": 1}')]


def test_records_repeat_under_another_hash_seed():
    code = "for name in 'auto', 'pwws', 'deepwordbug':\n"
    code += "    print(tw.audit(parts.keyword_model(), parts.reviews(10), attacks=name).records)"
    first, second = (in_new_process(code, PYTHONHASHSEED=seed).stdout for seed in "12")
    assert "fooled" in first
    assert first == second


def test_a_record_depends_neither_on_the_batch_nor_on_other_examples():
    together = tw.audit(keyword_model(), ROWS[:12]).records
    alone = [tw.audit(keyword_model(batch_size=3), [row]).records[0] for row in ROWS[:12]]
    assert [record.model_copy(update={"row": 0}) for record in together] == alone


HOSTILE = [
    "good <script>alert(1)</script> {{ 7*7 }} [bold]",
    "good \u202efilm\u202c \x1b[2J \x00 \u2028",
    "good \ud800 film \udfff",
    "good " + "x" * 1_000_000 + " film",
    "y" * 1_000_000,
]


@pytest.mark.parametrize("attack", ["auto", "deepwordbug", "pwws", "textfooler"])
@pytest.mark.parametrize("transformer", [False, True])
def test_hostile_texts_harm_neither_the_run_nor_the_report(tiny_classifier, tmp_path, attack, transformer):
    model = tw.load(tiny_classifier) if transformer else keyword_model()
    rows = [(each.text, each.label) for each in model.predict(HOSTILE)]
    run = tw.audit(model, rows, attacks=attack, out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert run.summary.errors == 0
    assert [record.text for record in tw.load_run(tmp_path).records] == HOSTILE
    assert len(page) < 200_000
    assert "<script>alert" not in page
    assert "\u202e" not in page


def test_a_megabyte_of_words_is_attacked_within_a_bound():
    model = tw.wrap(lambda texts: [[0, 2]] * len(texts), CLASSES)
    [record] = tw.audit(model, [("a fine film " * 90_000, "positive")]).records
    assert record.stopped == "budget"
    assert record.queries < 300


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-3"])
def test_a_run_of_an_older_format_opens_whole(name):
    folder = RELEASED / name
    run, lines = tw.load_run(folder), (folder / "records.jsonl").read_text().splitlines()
    assert [record.model_dump(exclude_unset=True) for record in run.records] == list(map(json.loads, lines))
    stored = json.loads((folder / "run.json").read_text())["summary"]
    assert run.summary.model_dump(mode="json", exclude_unset=True) == stored
    assert tw.compare(folder, folder).runs[1].difference.change == 0
    assert (run.summary.evaluation, run.summary.detection) == ("direct", None)
    assert tw.audit(keyword_model(), reviews(6), replay=folder).summary.interval == run.summary.interval


def test_a_run_under_older_limits_is_not_mixed_with_a_new_one():
    with pytest.raises(tw.InputError, match="versions of the limits"):
        tw.compare(RELEASED / "format-1", tw.audit(keyword_model(), reviews(6)))


def test_an_unfinished_run_of_format_two_resumes_and_compares(tmp_path):
    info = json.loads((RELEASED / "format-2" / "run.json").read_text())
    lines = (RELEASED / "format-2" / "records.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "run.json").write_text(json.dumps(info | {"summary": None}))
    (tmp_path / "records.jsonl").write_text("".join(lines[:3]))
    resumed = tw.audit(keyword_model(), reviews(6), attacks="pwws", out=tmp_path)
    assert resumed.records == tw.load_run(RELEASED / "format-2").records
    assert json.loads((tmp_path / "run.json").read_text())["format"] == 4
    assert tw.compare(RELEASED / "format-2", resumed).runs[1].difference.change == 0
