import numpy as np
import pytest
from parts import keyword_model

import textward as tw

TOPICS = ["ham", "scam", "spam"]
ROWS = [("win prize", "spam"), ("win prize money", "spam"), ("see you", "ham"), ("send money", "scam")]


def topics():
    """Spam needs "win". Without it, "money" makes a scam, and anything else is ham."""
    rows = lambda words: [1, 2 * ("money" in words), 3 * ("win" in words)]  # noqa: E731
    return tw.wrap(lambda texts: np.array([rows(text.split()) for text in texts], dtype=float), TOPICS)


@pytest.mark.parametrize("limits", ["standard", "stock"])
def test_only_the_target_counts(limits):
    options = {"only_class": "Spam", "limits": limits, "max_changed": 0.2}
    assert [record.adversarial_prediction for record in tw.audit(topics(), ROWS, **options).records] == ["ham", "scam"]
    run = tw.audit(topics(), ROWS, target="ham", **options)
    assert [record.adversarial_prediction for record in run.records] == ["ham", None]
    assert (run.summary.accuracy_under_attack, list(run.summary.classes), run.summary.left_out) == (0.5, ["spam"], 0)


def test_a_targeted_search_goes_past_a_flip_to_another_class():
    [record] = tw.audit(topics(), ROWS[1:2], target=0, max_changed=0.7).records
    assert (record.adversarial_prediction, len(record.edits)) == ("ham", 2)


def test_rows_of_the_target_class_are_not_attacked():
    assert [record.row for record in tw.audit(topics(), ROWS, target="ham", attacks="pwws").records] == [0, 1, 3]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "eggs"}, "--target names the unknown class 'eggs'"),
        ({"only_class": "eggs"}, "--only-class names the unknown class"),
        ({"only_class": "ham", "target": "HAM"}, "both name 'ham'"),
        ({"only_class": "scam"}, "no row of the class 'scam'"),
    ],
)
def test_a_class_that_cannot_be_meant_is_refused(options, cause):
    with pytest.raises(tw.InputError, match=cause):
        tw.audit(topics(), ROWS[:3], **options)


@pytest.mark.parametrize("change", [{"target": "ham"}, {"only_class": "spam"}, {"effort": "quick"}])
def test_runs_with_different_aims_are_not_compared(change):
    runs = [tw.audit(topics(), ROWS[:2], attacks="pwws", **options) for options in ({}, change)]
    with pytest.raises(tw.InputError, match=next(iter(change)).replace("_", "-")):
        tw.compare(*runs)


def scanner(word):
    return [word.replace("oo", "00"), word.replace("rn", "m"), "not", "bad", "shit"]


def test_an_own_source_gets_the_limits_and_the_report(tmp_path):
    rows = [("a good film", "positive"), ("good great", "positive"), ("a great film", "positive")]
    weights = {"good": 1, "great": 1, "bad": -9, "not": -9, "shit": -9}
    run = tw.audit(keyword_model(weights), rows, attacks=scanner, protect=["a", "film", "great"], out=tmp_path)
    assert [record.adversarial_text for record in run.records] == ["a g00d film", None, None]
    assert run.records[0].attack == "own:scanner"
    assert "own:scanner" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_run_is_not_resumed_with_another_source(tmp_path):
    tw.audit(keyword_model(), [("good film", "positive")], attacks=lambda word: word + "!", out=tmp_path)
    with pytest.raises(tw.InputError, match="the edit source changed"):
        tw.audit(keyword_model(), [("good film", "positive")], attacks=lambda word: word + "s", out=tmp_path)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (lambda word: 1 / 0, "failed on 'good': ZeroDivisionError"),
        (lambda word: [3], "strings"),
        ("os:sep", "function"),
    ],
)
def test_a_faulty_source_is_named(source, cause):
    with pytest.raises(tw.InputError, match=cause):
        tw.audit(keyword_model(), [("good film", "positive")], attacks=source)


def test_a_source_can_be_named_on_the_command_line():
    run = tw.audit(keyword_model({"good": 1}), [("good", "positive")], attacks="html:escape")
    assert (run.settings.attacks, run.records[0].stopped) == (["own:escape"], "no_candidates")


def test_a_class_may_be_named_by_the_datas_label():
    rows, options = [("good", 0), ("dull", 1)], {"attacks": "pwws", "label_map": "0=positive,1=negative"}
    assert [record.text for record in tw.audit(keyword_model(), rows, only_class=1, **options).records] == ["dull"]
    with pytest.raises(tw.InputError, match="ambiguous"):
        swapped = "positive=negative,negative=positive"
        tw.audit(keyword_model(), [("good", "negative"), ("dull", "positive")], label_map=swapped, target="positive")
