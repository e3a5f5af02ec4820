import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from auditing.gated import FIRM, command, known_rows
from parts import CLASSES, WEIGHTS, Spy, folder_contents, keyword_logits, keyword_model

import textward as tw
from textward.auditing.gates import accuracy_gate

QUICK = {"attacks": "deepwordbug", "examples": "all"}
ROWS = known_rows(40, 10)  # 80%, with a Wilson interval of 67.0% to 88.8%
MODEL = keyword_model()
WEAKER = keyword_model(WEIGHTS | {"great": 0, "lovely": 0, "superb": 0, "funny": 0})


def gate(model=MODEL, rows=ROWS, **options):
    [found] = tw.audit(model, rows, **QUICK | options).summary.gates
    return found


def failing_on(word):
    def logits(texts):
        if any(word in text for text in texts):
            raise OSError("down")
        return keyword_logits(texts)

    return tw.wrap(logits, CLASSES)


def test_the_whole_interval_must_reach_the_limit_and_a_finished_run_is_reused(tmp_path):
    spy = Spy()
    assert tw.audit(spy.model, ROWS, **QUICK, out=tmp_path).summary.passed is None
    records = (tmp_path / "records.jsonl").read_bytes()
    verdicts = {0: "passed", 0.66: "passed", 0.68: "inconclusive", 0.88: "inconclusive", 0.89: "failed"}
    for limit, verdict in verdicts.items():
        spy.batches.clear()
        run = tw.audit(spy.model, ROWS, **QUICK, out=tmp_path, min_accuracy=limit)
        assert (run.summary.gates[0].verdict, run.summary.passed) == (verdict, verdict == "passed")
        assert len(spy.texts) == 60  # only the check that the function answers as before
        assert tw.load_run(tmp_path) == run
    assert "Gate failed (--min-accuracy 0.89)" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "records.jsonl").read_bytes() == records
    assert tw.audit(spy.model, ROWS, **QUICK, out=tmp_path).summary.gates == []


def test_three_survivors_are_too_little_evidence():
    assert gate(rows=known_rows(3, 0), min_accuracy=0.5).verdict == "inconclusive"


def test_errors_never_help_a_pass_and_never_prove_a_failure():
    found = gate(failing_on("lovely"), min_accuracy=0.5)
    assert (found.value, found.verdict, found.doubts) == (0, "inconclusive", ["errors"])
    assert gate(failing_on("lovely"), min_accuracy=0.95).verdict == "failed"


def test_flattering_runs_pass_only_once_that_is_accepted():
    uneven = [*known_rows(470, 0), *((f"bad awful film {row}", "negative") for row in range(30))]
    german = [(f"Dieser Streifen gefiel mir überaus {row}", "positive") for row in range(20)]
    cases = {
        "replayed": {"model": MODEL, "replay": tw.audit(MODEL, ROWS, **QUICK)},
        "budget_spent": {"model": WEAKER, "max_queries": 2},
        "unlabelled": {"rows": [text for text, _ in ROWS]},
        "few_candidates": {"model": keyword_model({"mir": 2, "gefiel": 2}), "rows": german, "attacks": "pwws"},
        "saturated_scores": {"model": keyword_model({}, bias=1)},
        "ignored_class": {"model": keyword_model(bias=9), "rows": uneven, "examples": 60},
    }
    for doubt, options in cases.items():
        held = gate(**options, min_accuracy=0.5)
        assert (held.verdict, held.doubts) == ("inconclusive", [doubt])
        let_through = gate(**options, min_accuracy=0.5, accept=doubt)
        assert (let_through.verdict, let_through.accepted) == ("passed", [doubt])
    assert gate(**cases["replayed"], min_accuracy=0.95).verdict == "failed"


@pytest.mark.parametrize("others", [5, 50])
def test_a_model_with_one_answer_does_not_pass(others):
    rows = [*known_rows(50, 0), *((f"bad awful dull film {row}", "negative") for row in range(others))]
    found = gate(keyword_model(bias=9), rows, min_accuracy=0.4)
    assert (found.verdict, found.doubts) == ("inconclusive", ["ignored_class"])
    assert gate(MODEL, rows, min_accuracy=0.4).verdict == "passed"


def test_a_guard_under_the_papers_limits_does_not_pass():
    run = tw.audit(MODEL, ROWS, **QUICK)
    for limits, doubts in {"standard": [], "stock": ["not_adaptive"], "textdefender": ["not_adaptive"]}.items():
        settings = run.settings.model_copy(update={"guard": "clean", "limits": limits})
        summary = run.summary.model_copy(update={"evaluation": settings.evaluation})
        guarded = replace(run, settings=settings, summary=summary)
        found = accuracy_gate(guarded, 0.5)
        assert (found.verdict, found.doubts) == ("inconclusive" if doubts else "passed", doubts)
        assert accuracy_gate(guarded, 0.5, doubts).verdict == "passed"


def test_single_draws_from_a_random_model_do_not_pass():
    draw = np.random.default_rng(0)
    noisy = tw.wrap(lambda texts: keyword_logits(texts) + draw.normal(0, 0.05, (len(texts), 2)), CLASSES)
    replayed = {"replay": tw.audit(MODEL, ROWS, **QUICK), "min_accuracy": 0.5}
    assert gate(noisy, **replayed, accept="replayed").doubts == ["random_model"]
    assert gate(noisy, **replayed, accept="replayed,random_model").verdict == "passed"
    assert gate(noisy, known_rows(8, 0), min_accuracy=0.5).verdict == "passed"  # judged by its usual answer


def test_a_model_that_allows_fewer_searches_does_not_pass_for_unchanged():
    labels_only = tw.wrap(lambda texts: [CLASSES[at] for at in keyword_logits(texts).argmax(1)], CLASSES)
    options = {"rows": known_rows(4, 0), "attacks": "auto", "effort": "quick"}
    options |= {"baseline": tw.audit(MODEL, options["rows"], effort="quick", examples="all"), "max_fall": 0.6}
    assert gate(**options).verdict == "passed"
    assert gate(labels_only, **options).doubts == ["weaker_search"]
    assert gate(labels_only, **options, accept="weaker_search").verdict == "passed"


def test_a_fall_is_judged_on_pairs():
    baseline = tw.audit(MODEL, ROWS, **QUICK)
    # No example differs, so the interval is 1.96 * sqrt(2) / 52 either way: far narrower than either run's own.
    same = gate(baseline=baseline, max_fall=0.06)
    assert (same.verdict, same.value, same.interval[0]) == ("passed", 0, pytest.approx(-0.0533, abs=1e-4))
    assert gate(baseline=baseline, max_fall=0.05).verdict == "inconclusive"
    worse = gate(WEAKER, baseline=baseline, max_fall=0.06)
    assert (worse.verdict, worse.value) == ("failed", pytest.approx(-0.8))


def test_errors_in_the_baseline_do_not_hide_a_fall():
    found = gate(WEAKER, baseline=tw.audit(failing_on("lovely"), ROWS, **QUICK), max_fall=0.1)
    assert (found.value, found.verdict, found.doubts) == (0, "inconclusive", ["errors"])


def test_bad_gates_are_refused_before_any_query(tmp_path):
    tw.audit(MODEL, ROWS, **QUICK, out=tmp_path / "old")
    (tmp_path / "notes.xml").write_text("<mine/>")
    before, spy = folder_contents(tmp_path / "old"), Spy()
    against = {"baseline": tmp_path / "old", "max_fall": 0.1}
    for options, cause in [
        ({"min_accuracy": 80}, "share from 0 to 1"),
        ({"min_accuracy": float("nan")}, "share from 0 to 1"),
        ({"max_fall": 0.1}, "go together"),
        ({"min_accuracy": 0.5, "accept": "anything"}, "Choose from"),
        ({"junit": tmp_path / "notes.xml"}, "not a JUnit file"),
        ({"junit": tmp_path / "new" / "run.json", "out": tmp_path / "new"}, "the run itself needs"),
        ({"junit": tmp_path / "new", "out": tmp_path / "new"}, "the run itself needs"),
        (against | {"out": tmp_path / "old"}, "compared with itself"),
        (against | {"limits": "strict"}, "different limits"),
        (against | {"examples": 20}, "different examples"),
    ]:
        with pytest.raises(tw.InputError, match=cause):
            tw.audit(spy.model, ROWS, **QUICK | options)
    assert not spy.texts
    assert folder_contents(tmp_path / "old") == before


def test_the_command_exits_by_the_gate_and_writes_junit(tmp_path, monkeypatch, capsys):
    data, junit = tmp_path / "a <&\x01> b.csv", tmp_path / "ci" / "gates.xml"
    with data.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *ROWS])
    audit = ["audit", "parts:keyword_logits", data, "--labels", "negative,positive", "--attack", "deepwordbug"]
    audit += ["--junit", junit]

    def outcome():
        suite = ElementTree.parse(junit).find("testsuite")
        return suite.get("failures"), [(case.get("name"), case[0].tag) for case in suite.iter("testcase")]

    assert command(monkeypatch, capsys, *audit, "--out", tmp_path / "old")[0] == 0
    assert outcome() == ("0", [("min_accuracy", "skipped")])
    status, printed, _ = command(monkeypatch, capsys, *audit, "--min-accuracy", 0.6)
    assert (status, outcome()) == (0, ("0", [("min_accuracy", "system-out")]))
    assert "Gate passed (--min-accuracy 0.6)" in printed
    both = ["--min-accuracy", 0.75, "--baseline", tmp_path / "old", "--max-fall", 0.1, "--json"]
    status, printed, messages = command(monkeypatch, capsys, *audit, *both)
    assert (status, json.loads(printed)["passed"]) == (1, False)
    assert "too little evidence" in messages
    assert outcome() == ("1", [("min_accuracy", "failure"), ("max_fall", "system-out")])
    assert FIRM not in junit.read_text(encoding="utf-8")


def test_a_nul_in_the_junit_path_is_bad_input(tmp_path):
    with pytest.raises(tw.InputError, match="NUL"):
        tw.audit(MODEL, ROWS, junit="a\0b.xml", out=tmp_path)
