import json
import string

import numpy as np
import pytest
from parts import CLASSES, Spy, keyword_logits, keyword_model, reviews, warning_codes

import textward as tw
from textward.text.lexicon import load_lexicon


@pytest.fixture
def table(tmp_path):
    (tmp_path / "table.json").write_text(json.dumps({"good": ["decent", "nice"], "film": ["movie"], "cast": ["crew"]}))
    return tmp_path / "table.json"


def flips_on(*words):
    """Positive, with no hint in its scores, unless the text holds all the words."""
    return Spy(lambda texts: [[2, 0] if set(words) <= set(text.split()) else [0, 2] for text in texts])


def test_exhaustive_tries_every_slip_once_and_proves_the_survivor(table):
    spy = flips_on("nothing")
    run = tw.audit(spy.model, [("zyqx", "positive")], attacks="exhaustive", synonyms=table)
    cuts = [("zyqx"[:index], "zyqx"[index:]) for index in range(5)]
    slips = {
        head + key + tail[gone:] for head, tail in cuts for key in ["", *string.ascii_lowercase] for gone in (0, 1)
    }
    shapes = ["z_yqx", "zy_qx", "zyq_x", "z_qx", "zy_x"]
    slips |= {"yzqx", "zqyx", "zyxq", *(shape.replace("_", mark) for shape in shapes for mark in " .,?!-'")}
    slips |= {shape.replace("_", sign) for shape in ("_yqx", "z_qx", "zy_x", "zyq_") for sign in "013459@$#*_"}
    marks = [character for character in map(chr, range(33, 127)) if not character.isalnum()]
    slips |= {shape.replace("_", mark) for shape in ("_zyqx", "_yqx", "zyq_", "zyqx_") for mark in marks}
    assert {text for text in spy.texts if text.isascii()} == slips
    assert {"z\u0443qx", "zyq\u0445"} <= set(spy.texts)
    assert len(spy.texts) == len(set(spy.texts)) + 1  # the original is asked twice, to see if the model is random
    assert (run.records[0].stopped, run.summary.proven) == ("proven", 1)


def test_exhaustive_finds_a_needle_of_two_edits_and_stops_there(table):
    spy = flips_on("goqd", "movie")
    [record] = tw.audit(
        spy.model, [("good film", "positive")], attacks="exhaustive", max_changed=1, synonyms=table
    ).records
    assert record.adversarial_text == "goqd movie"
    assert record.queries < 250 * 250 / 4


def test_exhaustive_says_beforehand_if_the_texts_are_too_many():
    spy, rows = Spy(), [("the story was good " * 500, "positive")]
    with pytest.raises(tw.InputError, match=r"Too many texts.*400 of the 2,000 words"):
        tw.audit(spy.model, rows, attacks="exhaustive")
    assert not spy.texts
    assert tw.audit(spy.model, rows, attacks="exhaustive", max_queries=50).records[0].stopped == "budget"


def test_nothing_is_proven_of_a_random_model_or_a_text_beyond_the_window(tiny_classifier):
    random = np.random.default_rng(0)
    noisy = tw.wrap(lambda texts: random.normal([0, 9], 0.1, (len(texts), 2)), CLASSES)
    assert tw.audit(noisy, [("ab", "positive")], attacks="exhaustive").records[0].stopped == "exhausted"
    options = {"attacks": "exhaustive", "max_changed": 0.001, "protect": ["good", "great"], "precision": "float32"}
    rows = [("good great good the" + " good" * count, "positive") for count in (3, 90)]
    assert [record.stopped for record in tw.audit(tiny_classifier, rows, **options).records] == ["proven", "exhausted"]


@pytest.mark.parametrize("slip", ["fqlm", "filmz", "fi lm"])
def test_thorough_finds_what_exhaustive_finds_at_one_word(slip):
    model = flips_on(*slip.split()).model
    [record] = tw.audit(model, [("a good film with a fine cast", "positive")], effort="thorough").records
    assert [edit.new for edit in record.edits] == [slip]


@pytest.mark.parametrize("slip", ["fi1m", "&film", "(ilm", "fil~", "film)"])
def test_auto_tries_digits_and_signs_on_a_model_with_no_cleaner(slip):
    [record] = tw.audit(flips_on(slip).model, [("a good film", "positive")]).records
    assert record.adversarial_text == f"a good {slip}"


def test_beam_keeps_an_edit_that_pays_only_later(table):
    scores = {"nice film cast": 1, "good movie cast": 1.9, "good movie crew": -1}
    model = tw.wrap(lambda texts: [[0, scores.get(text, 2)] for text in texts], CLASSES)
    options = {"max_changed": 0.7, "synonyms": table}
    assert (
        tw.audit(model, [("good film cast", "positive")], attacks="beam", **options).records[0].adversarial_text
        == "good movie crew"
    )


def test_hard_label_finds_the_five_words_of_thirty_that_matter():
    """At random, one set in 140,000 would hold them."""
    model = tw.wrap(lambda texts: keyword_logits(texts).argmax(axis=1), CLASSES)
    text = " ".join(f"the film {praise} story cast plot" for praise in ("good", "great", "lovely", "superb", "funny"))
    [record] = tw.audit(model, [(text, "positive")], attacks="hard-label", max_changed=0.17).records
    assert [text[edit.start : edit.end] for edit in record.edits] == ["good", "great", "lovely", "superb", "funny"]
    assert record.queries < 2000


@pytest.mark.parametrize("output", [np.asarray, lambda logits: logits.argmax(axis=1)], ids=["scores", "labels"])
def test_successes_shrink_to_the_fewest_edits(output):
    model = tw.wrap(lambda texts: output(keyword_logits(texts)), CLASSES)
    rows = [row for row in reviews(30) if row[1] == "positive"]
    for record in tw.audit(model, rows, max_changed=1).records:
        assert len(record.edits) == round(2 * keyword_logits([record.text])[0, 1] + 0.25)


def test_effort_bounds_the_work_on_a_survivor_however_long():
    model = tw.wrap(lambda texts: [[0, 9 + len(text) % 7 / 10] for text in texts], CLASSES)
    rows = [("the story was fine " * repeats, "positive") for repeats in (5, 200)]
    for effort, bounds in (("quick", (900, 900)), ("normal", (4000, 4000))):
        run = tw.audit(model, rows, effort=effort)
        for record, bound in zip(run.records, bounds, strict=True):
            assert 0.9 * bound < record.queries <= bound + 2
            assert record.stopped == "effort"
        assert "budget_spent" not in warning_codes(run)
    with pytest.raises(tw.InputError, match="Unknown effort 'max'"):
        tw.audit(model, rows, effort="max")


def test_the_stages_add_up_and_name_what_was_skipped(tiny_classifier):
    for model, skipped in ((tiny_classifier, {}), (keyword_model(), {"gradient": "gradient"})):
        run = tw.audit(model, reviews(20, seed=2), effort="quick")
        stages = run.summary.stages
        assert {stage.stage: stage.skipped for stage in stages if stage.skipped} == skipped
        assert sum(stage.fooled for stage in stages) == sum(record.outcome == "fooled" for record in run.records) > 0
        assert stages[-1].accuracy_after == run.summary.accuracy_under_attack


def test_the_held_out_figure_counts_only_the_held_out_synonyms(table):
    lexicon, context = load_lexicon(), (["a"], ["film"])
    held_out, trained_on = (lexicon.fitting("lovely", context, source)[0] for source in ("held_out", "both"))
    rows = [("a lovely film", "positive")]
    for word, alone in ((held_out, 0), (trained_on, 1)):
        summary = tw.audit(flips_on(word).model, rows).summary
        assert (summary.accuracy_under_attack, summary.apart["held-out"].accuracy_under_attack) == (0, alone)
    assert tw.audit(keyword_model(), rows, synonyms=table).summary.apart == {}


@pytest.mark.parametrize("slip", ["Gareat", "hreat", "aGreat", "Hreat"])
def test_exhaustive_tries_both_cases_at_a_capital(slip):
    assert tw.audit(flips_on(slip).model, [("Great", "positive")], attacks="exhaustive").records[0].outcome == "fooled"


def test_nothing_is_proven_of_a_word_too_long_to_be_edited_throughout():
    [record] = tw.audit(flips_on("x").model, [("ab" * 40, "positive")], attacks="exhaustive").records
    assert record.stopped == "exhausted"


def test_hundreds_of_edits_shrink_within_a_small_budget():
    model = tw.wrap(lambda texts: keyword_logits(texts).argmax(axis=1), CLASSES)
    [record] = tw.audit(model, [("story " * 1000 + "good " + "plot " * 1000, "positive")], max_queries=200).records
    assert len(record.edits) == 1


def test_errors_on_other_edits_spoil_neither_the_held_out_figure_nor_the_stages():
    def ascii_only(texts):
        return keyword_logits([text.encode("ascii").decode() for text in texts], bias=9)

    summary = tw.audit(tw.wrap(ascii_only, CLASSES), [("a lovely film", "positive")], effort="quick").summary
    assert (summary.errors, summary.apart["held-out"].accuracy_under_attack) == (1, 1)
    assert (summary.stages[0].accuracy_after, summary.stages[-1].accuracy_after) == (1, 0)
