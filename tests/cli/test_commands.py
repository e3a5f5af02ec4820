import csv
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from parts import reviews
from typer.testing import CliRunner

import textward as tw
from textward.cli.main import app

OWN_MODULE = """
import textward

def logits(texts):
    print("chatter")
    return [[0.5, 2.0 * ("good" in text)] for text in texts]

model = textward.wrap(logits, ["negative", "positive"])
"""

ATTACKS = """auto textfooler textbugger deepwordbug pwws a2t ga iga bert-attack bae pso pruthi viper invisible evasion
    charmer paraphrase word-order append gradient beam hard-label exhaustive"""


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN_MODULE)
    with Path("reviews.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *reviews(40, seed=4)])


def textward(*arguments):
    command = Path(sys.executable).with_name("textward")
    return subprocess.run([command, *arguments], capture_output=True, text=True, encoding="utf-8")


def in_this_process(*arguments):
    """Saves the seconds that a new one takes to import torch."""
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def printed(*arguments):
    result = textward(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    "arguments", [["--help"], ["list", "methods"], ["audit", "own:model", "reviews.csv", "--examples", "2"]]
)
def test_torch_is_imported_only_for_a_model_that_needs_it(arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "textward", *arguments], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "textward.cli.main" in imported
    assert not imported & {"torch", "transformers"}


def test_audit_harden_audit_compare(tiny_classifier):
    brief = ["--examples", "all", "--max-queries", "100"]
    before = printed("audit", tiny_classifier, "reviews.csv", *brief, "--out", "before")
    Path("train.jsonl").write_text(
        "\n".join(json.dumps({"text": text, "label": label}) for text, label in reviews(60, 6))
    )
    hardening = in_this_process(
        "harden", tiny_classifier, "train.jsonl", "--out", "safe", "--epochs", "1", "--set", "tie=0"
    )
    after = json.loads(in_this_process("audit", "safe", "reviews.csv", *brief, "--out", "after", "--json"))
    comparison = printed("compare", "before", "after", "--out", "comparison.html")
    assert "Saved in safe" in hardening
    assert json.loads(Path("safe/textward.json").read_text())["settings"]["tie"] == 0
    assert before == json.loads(Path("before/run.json").read_text())["summary"]
    change = after["accuracy_under_attack"] - before["accuracy_under_attack"]
    assert comparison["runs"][1]["difference"]["change"] == pytest.approx(change)
    assert "95% interval" in textward("compare", "before", "after").stdout


def test_the_demo_never_audits_what_it_trained_on_and_names_its_pages(tiny_classifier, monkeypatch):
    monkeypatch.setattr("textward.api.demonstration.audit", partial(tw.audit, max_queries=10))
    briefly = partial(tw.harden, epochs=1, set={"tie": 0, "keep_failed": True})
    monkeypatch.setattr("textward.api.demonstration.harden", briefly)
    result = json.loads(in_this_process("demo", "--model", tiny_classifier, "--json"))
    after = tw.load_run("textward-demo/after")
    assert (result["examples"], result["unpaired"], after.summary.left_out) == (150, 0, 0)
    assert (after.settings.guard, after.summary.evaluation) == ("ward", "adaptive")
    assert "validation_rows" not in {warning.code for warning in after.summary.warnings}
    assert all(Path(page).is_file() for page in result["pages"].values())
    assert result["pages"]["Report"] in in_this_process("demo", "--model", tiny_classifier)


def test_json_is_all_that_standard_output_holds():
    result = textward("audit", "own:model", "reviews.csv", "--max-queries", "20", "--json")
    assert json.loads(result.stdout)["examples"] == 40
    assert "chatter" in result.stderr
    assert "survived" in result.stderr


def test_predict_answers_every_row_in_order():
    Path("new.csv").write_text("id,text\n1,good\n2,\n3,dull\n")
    answers = printed("predict", "own:model", "so good", "--file", "new.csv")
    assert [(each["text"], each["label"]) for each in answers] == [
        ("so good", "positive"), ("good", "positive"), ("", "negative"), ("dull", "negative"),
    ]  # fmt: skip
    assert answers[0].keys() == {"label", "scores", "flagged", "text"}
    assert (
        printed("predict", "own:logits", "good", "--labels", "negative,positive", "--threshold", "POSITIVE=0.9")[0][
            "label"
        ]
        == "negative"
    )


def test_data_and_list():
    described = printed("data", "reviews.csv")
    assert (described["rows"], described["labels"], described["skipped"]) == (40, {"negative": 20, "positive": 20}, 0)
    assert {each["name"] for each in printed("list", "attacks")} == set(ATTACKS.split())
    assert "disib" in textward("list", "methods").stdout


@pytest.mark.parametrize("arguments", [["data", "odd.jsonl"], ["predict", "own:model", "--file", "odd.jsonl"]])
def test_text_stays_text_in_the_terminal(arguments):
    Path("odd.jsonl").write_text(json.dumps({"text": "[/red] :smile: \x1b[2J\u202e\ud800", "label": "[bold]"}))
    assert "[/red] :smile: ⟨U+001B⟩[2J⟨U+202E⟩⟨U+D800⟩" in textward(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("audit own:model absent.csv", "absent.csv"),
        ("audit own:model reviews.csv --text-column body", "body"),
        ("audit own:model reviews.csv --label-map positive=great", "'great'"),
        ("audit models/absent/here reviews.csv", "models/absent/here"),
        ("audit own:absent reviews.csv", "own:absent"),
        ("audit own:logits reviews.csv", "--labels"),
        ("audit own:model reviews.csv --attack magic", "Unknown attack 'magic'"),
        ("audit own:model reviews.csv --examples 0", "--examples"),
        ("audit own:model reviews.csv --max-changed 20", "--max-changed"),
        ("audit own:model reviews.csv --out .", "not empty"),
        ("audit own:model reviews.csv --out own.py", "is a file"),
        ("harden own:model reviews.csv --out .", "not empty"),
        ("demo --out .", "not empty"),
        ("compare absent other", "not a run"),
        ("predict own:model", "TEXT"),
    ],
)
def test_bad_input_gets_one_clear_message_and_changes_nothing(arguments, cause):
    out = ["--out", "run"] if arguments.startswith("audit") and "--out" not in arguments else []
    result = textward(*arguments.split(), *out)
    assert (result.returncode, result.stdout) == (2, "")
    [message] = result.stderr.splitlines()
    assert cause in message
    assert {path.name for path in Path().iterdir()} - {"__pycache__"} == {"own.py", "reviews.csv"}
