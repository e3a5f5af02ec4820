from dataclasses import replace

import pytest
from report.runs import (
    HOSTILE,
    cascade_run,
    comparison_of,
    fooled,
    hostile_run,
    record,
    run_of,
    sentence_run,
    stage,
    staged,
)

from textward.auditing.records import Engine
from textward.report.comparisons import comparison_caveats, verdict
from textward.report.limits import allowed_edits, query_cap
from textward.report.stages import skipped
from textward.report.survivors import survivor_notes
from textward.report.wording import caveats, finding, particulars, percent, points


def headline(run):
    return " ".join([finding(run), *particulars(run), *allowed_edits(run.settings), *caveats(run)])


@pytest.mark.parametrize(
    ("share", "shown"),
    [
        (None, "n/a"),
        (0.0, "0%"),
        (1e-9, "<0.1%"),
        (0.0006, "0.1%"),
        (1 / 3, "33.3%"),
        (0.9994, "99.9%"),
        (0.9996, ">99.9%"),
        (1.0, "100%"),
    ],
)
def test_percent_keeps_none_and_all_for_themselves(share, shown):
    assert percent(share) == shown


def test_points_do_not_round_a_change_to_zero():
    assert [points(change) for change in (0.125, -0.0003, 0.0, -1e-17)] == ["+12.5", "-0.03", "0.0", "0.0"]


def test_headline_gives_the_figures_the_limits_and_the_weakest_class():
    text = headline(run_of([fooled(label="spam"), fooled(), record(), record("misclassified")]))
    assert "falls from 75.0% on clean text to 25.0% under attack" in text
    assert "between 4.6% and 69.9% (95% interval)" in text
    assert 'weakest class is "spam", with 0% under attack on 1 example.' in text
    assert "at most 20% of the words change (one always may)" in text
    assert "only that these attacks found nothing" in text
    assert not any(caveat in text for caveat in ("weighted", "left out", "not correct"))


def test_headline_owns_up_to_weights_left_out_rows_and_errors():
    text = headline(run_of([fooled(), record("error")], class_rows={"positive": 90}, left_out=1200))
    assert "weighted back to the file" in text
    assert "left out 1,200 rows that the model was trained on" in text
    assert "1 example ended in an error; errors count as not correct" in text


@pytest.mark.parametrize(
    ("outcomes", "opening"),
    [
        ([], "No accuracy could be measured"),
        (["error"], "Every example ended in an error"),
        (["misclassified"], "Accuracy is 0% before any edit"),
        (["survived"], "No attack succeeded"),
    ],
)
def test_headline_claims_no_fall_without_a_success(outcomes, opening):
    assert headline(run_of([record(outcome) for outcome in outcomes])).startswith(opening)


def test_headline_describes_only_the_limits_that_held():
    stock = headline(run_of([fooled()], limits="stock", max_changed=None))
    assert "papers only" in stock and "may change the meaning" in stock and "Negations" not in stock
    assert "at most 12.5% of the words" in headline(run_of([fooled()], max_changed=0.125))
    assert "any number of words" in headline(run_of([fooled()], max_changed=None))


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_headline_is_one_printable_paragraph(text):
    paragraph = headline(hostile_run(text))
    assert paragraph.isprintable() and len(paragraph) < 1000


def test_strict_and_textdefender_limits_are_described():
    strict = headline(run_of([fooled()], limits="strict", max_changed=0.1))
    assert "at most 10%" in strict and "close synonym, one typing error that spells no other common word" in strict
    run = run_of([fooled()], limits="textdefender", max_changed=0.3, max_queries=None)
    for part in ("30% of the words change (rounded up)", "50 candidates", "similarity", "50 queries", "papers only"):
        assert part in headline(run)
    assert "Negations" not in headline(run)
    assert query_cap(run.settings) == "at most 50 for each word of the text"


def test_edits_of_their_own_kind_are_declared():
    mixed = headline(run_of([fooled()], attacks=["auto", "viper", "own:slang"], vouched=["viper", "own:slang"]))
    assert "each to a synonym" in mixed and "Edits by viper and own:slang are of their own kind" in mixed
    alone = headline(run_of([fooled()], attacks=["viper"], vouched=["viper"]))
    assert "each to a synonym" not in alone and "of their own kind" in alone and "at most 20%" in alone


@pytest.mark.parametrize(
    ("settings", "opening"),
    [
        ({"classes": ["ham", "spam"], "target": "ham"}, '"spam" passing as "ham"'),
        ({"classes": ["ham", "spam", "scam"], "target": "ham"}, 'Other classes passing as "ham"'),
        ({"classes": ["ham", "spam", "scam"], "target": "ham", "only_class": "spam"}, '"spam" passing as "ham"'),
        ({"classes": ["ham", "spam"], "only_class": "spam"}, 'For "spam" alone'),
    ],
)
def test_the_finding_names_the_class_and_the_target(settings, opening):
    run = run_of([fooled(label="spam"), record(label="spam")], **settings)
    assert finding(run) == f"{opening}: accuracy falls from 100% on clean text to 50.0% under attack."
    text = headline(run)
    assert ('Only the answer "ham" counts as fooled, and rows of that class are left out' in text) == (
        "target" in settings
    )
    assert ("another wrong answer" in text) == (len(settings["classes"]) > 2)
    assert "weakest" not in text


def test_sentence_level_figures_are_never_taken_for_word_level_ones():
    alone = headline(sentence_run())
    assert "to 50.0% under sentence-level attack." in alone and "20%" not in alone
    assert "no cap on words, so these figures are not comparable with word-level ones" in alone
    beside = headline(cascade_run())
    assert "to 30.0% under word-level attack." in beside and "counted apart: append leaves 40.0%." in beside
    unmoved = run_of([record()], attacks=["auto", "append"], sentence_level=["append"])
    assert finding(unmoved).startswith("No word-level attack succeeded")


def test_skipped_stages_are_named_with_what_the_model_lacks():
    stages = [stage("gradient", skipped="gradient"), stage("greedy", skipped="scores"), stage("beam", skipped="scores")]
    assert skipped(staged(run_of([record()]), stages)) == [
        "The model gives no gradient, so the gradient stage was skipped.",
        "The model gives no scores, so the greedy and beam stages were skipped.",
    ]


@pytest.mark.parametrize(
    ("effort", "ending"),
    [
        ("quick", "--effort normal searches longer."),
        ("normal", "--effort thorough searches longer."),
        ("thorough", "--effort thorough allows, which is its normal end."),
    ],
)
def test_the_next_effort_is_suggested(effort, ending):
    [note] = survivor_notes(run_of([record(stopped="effort"), record(), fooled()], effort=effort))
    assert note.startswith("For 1 of 2 survivors") and note.endswith(ending)


def test_a_proof_names_its_space():
    proof = survivor_notes(cascade_run())[0]
    assert proof.startswith("Proven for 1 of 3 survivors") and proof.endswith("proves nothing about other edits.")
    for part in ("within the cap", "fitting synonym", "dropped or swapped", "a space", "a-z or the word's own"):
        assert part in proof
    assert "every single look-alike letter; and the word with all letters disguised" in proof


def test_no_class_is_called_the_weakest_in_a_tie():
    assert "weakest" not in headline(run_of([record(label="ham"), record(label="spam")]))


def test_float32_is_suggested_only_where_it_would_give_a_proof():
    run = run_of([record(), record(notes=["truncated_texts"])], attacks=["exhaustive"])
    [note] = survivor_notes(run)
    assert note.startswith("For 1 of 2 survivors") and "--precision float32 would make that a proof" in note
    assert survivor_notes(replace(run, engine=Engine(name="float32"))) == []
    assert survivor_notes(run_of([record()], attacks=["pwws"])) == []
    assert survivor_notes(run_of([record()], attacks=["exhaustive"], limits="textdefender")) == []


@pytest.mark.parametrize(
    ("settings", "caveat"),
    [
        ({}, 'for the class "positive" alone'),
        ({"limits": "textdefender"}, "papers only"),
        ({"target": "negative"}, 'Only the answer "negative" counts'),
        ({"attacks": ["append"], "sentence_level": ["append"]}, "no cap on words"),
        ({"attacks": ["auto", "append"], "sentence_level": ["append"]}, "leave out append"),
        ({"attacks": ["auto", "own:slang"], "vouched": ["own:slang"]}, "own:slang are of their own kind"),
    ],
)
def test_a_comparison_says_what_its_figures_cover(settings, caveat):
    run = run_of([fooled()], **settings)
    assert caveat in " ".join(comparison_caveats(comparison_of({"a": run, "b": run})))


def test_verdict_claims_a_change_only_when_the_interval_excludes_zero():
    runs = {
        survivors: run_of([record()] * survivors + [fooled()] * (100 - survivors)) for survivors in (40, 70, 10, 41)
    }
    first, better, worse, alike = map(verdict, comparison_of({str(key): run for key, run in runs.items()}).runs)
    assert "baseline" in first
    assert better == "Accuracy under attack is 30.0 points higher than in the first run (95% interval +20.2 to +38.7)."
    assert "is 30.0 points lower" in worse and "-38.7 to -20.2" in worse
    assert "+1.0 points" in alike and alike.endswith("The interval includes zero, so this is no evidence of a change.")
