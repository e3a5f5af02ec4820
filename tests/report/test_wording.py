import pytest
from report.runs import HOSTILE, comparison_of, fooled, hostile_run, record, run_of

from textward.report.wording import headline, percent, points, verdict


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


def test_verdict_claims_a_change_only_when_the_interval_excludes_zero():
    runs = {
        survivors: run_of([record()] * survivors + [fooled()] * (100 - survivors)) for survivors in (40, 70, 10, 41)
    }
    first, better, worse, alike = map(verdict, comparison_of({str(key): run for key, run in runs.items()}).runs)
    assert "baseline" in first
    assert better == "Accuracy under attack is 30.0 points higher than in the first run (95% interval +20.2 to +38.7)."
    assert "is 30.0 points lower" in worse and "-38.7 to -20.2" in worse
    assert "+1.0 points" in alike and alike.endswith("The interval includes zero, so this is no evidence of a change.")
