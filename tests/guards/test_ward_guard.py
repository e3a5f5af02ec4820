"""The default guard, and the stage of the audit that knows its rules."""

import json

import numpy as np
import pytest
from parts import CLASSES, Spy, keyword_logits, keyword_model, reviews

import textward as tw

DATA = reviews(300)


@pytest.fixture(scope="module")
def guarded():
    return tw.guard(keyword_model(), DATA)


def test_the_default_reads_by_context_what_the_cleaner_cannot(guarded):
    text = "one of tho best, a gr\u0435at and lov.ly film"
    assert guarded.guard == "ward"
    assert guarded.predict(text)[0].text == "one of the best, a great and lovely film"
    assert tw.guard(keyword_model(), DATA, method="clean").predict(text)[0].text.startswith("one of tho best")


def test_it_asks_the_model_once_for_each_text():
    spy = Spy()
    guarded = tw.guard(spy.model, DATA)
    spy.batches.clear()
    guarded.predict(["a gxod film", "a dull plot"])
    assert spy.texts == ["a good film", "a dull plot"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("this is sh1t", "this is shit"),
        ("you are a bich", "you are a bitch"),
        ("you ccunt", "you cunt"),
        ("a very cood film", "a very good film"),
        ("it is n0t good", "it is not good"),
        ("it is nevr good", "it is never good"),
        ("cheap vi@gra here, with a bonu$", "cheap viagra here, with a bonus"),
    ],
)
def test_a_disguised_word_is_not_read_as_something_milder(guarded, written, meant):
    assert guarded.predict(written)[0].text == meant


def test_it_saves_and_reads_alike_after_loading(tiny_classifier, tmp_path):
    texts = ["one of tho best films", "a [MASX] story", "dxll and b0ring"]
    before = tw.guard(tiny_classifier, DATA, out=tmp_path).predict(texts)
    assert tw.load(tmp_path).predict(texts) == before
    assert "[MASK]" not in before[1].text.upper()

    stored = json.loads((tmp_path / "guard.json").read_text())
    del stored["cleaner"]["odds"]
    (tmp_path / "guard.json").write_text(json.dumps(stored))
    with pytest.raises(tw.InputError, match="damaged"):
        tw.load(tmp_path)


def test_other_languages_get_the_cleaner_alone():
    rows = [
        (f"Das Essen war wirklich {word} und kam um {hour} Uhr", "positive")
        for word in ("gut", "lecker")
        for hour in range(30)
    ]
    guarded = tw.guard(keyword_model(), rows)
    assert (guarded.guard, guarded.origin.settings["proofread"]) == ("ward", False)


def test_proofreading_is_left_out_where_slips_are_what_the_model_goes_by():
    def by_grammar(texts):
        return np.array([[1.0, 0.0] if "off paper" in text else [0.0, 1.0] for text in texts])

    rows = [
        (f"{text} on a piece {'off' if label == 'negative' and row % 8 == 0 else 'of'} paper", label)
        for row, (text, label) in enumerate(DATA[:16])
    ]
    rows = [(text, "negative" if "off" in text else "positive") for text, _ in rows]
    model = tw.wrap(by_grammar, CLASSES)
    assert tw.guard(model, rows).origin.settings["proofread"] is False
    assert tw.guard(model, rows, set="proofread=true").predict("a piece off paper")[0].label == "positive"


def test_it_can_be_put_before_a_detector():
    detecting = tw.guard(keyword_model(), DATA, method="margin")
    assert tw.guard(detecting, DATA).guard == "ward+margin"


@pytest.mark.parametrize("labels_only", [False, True])
def test_the_audit_finds_the_one_slip_in_hundreds_that_the_guard_misreads(labels_only):
    """Only "bore" moves this model. No edit of "score" spells it, but the guard reads "bcore" so."""

    def answer(texts):
        logits = keyword_logits(texts, {"bore": -2.0}, bias=1.0)
        return [CLASSES[index] for index in logits.argmax(axis=1)] if labels_only else logits

    words = ["sad", "long", "slow", "real", "true", "pure"]
    rows = [(f"{word} film , what a bore", "negative") for word in words] + DATA[:60]
    guarded = tw.guard(tw.wrap(answer, CLASSES), rows, set="proofread=true")
    [record] = tw.audit(guarded, [("the music is loud , what a score", "positive")], max_queries=1000).records
    assert record.outcome == "fooled"
    assert record.stage == "cleaner"
    assert "bore" not in record.adversarial_text
    assert guarded.predict(record.adversarial_text)[0].text.lower().endswith("bore")


def test_a_model_with_no_cleaner_spends_nothing_on_that_stage():
    [record] = tw.audit(keyword_model({}, bias=1), [("a good film", "positive")], max_queries=300).records
    assert record.outcome == "survived"
    assert not any("cleaner" in stage for stage in record.stage_queries)
