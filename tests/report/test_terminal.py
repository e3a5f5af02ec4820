import io

import pytest
from auditing.guarded import ATTEMPTS, Guarded
from parts import keyword_model
from report.runs import FORMAT_1, HOSTILE, cascade_run, hostile_cascade, record, run_of, sentence_run, stage, staged
from rich.console import Console

import textward as tw
from textward.report.terminal import audit_summary


def printed(run):
    output = io.StringIO()
    Console(file=output, width=2000).print(audit_summary(run))
    return [" ".join(line.split()) for line in output.getvalue().split("\n")]


def test_the_stages_step_down_and_other_figures_stand_apart():
    lines = printed(cascade_run())
    start = lines.index("In turn Attacked Fooled Accuracy after Mean queries")
    assert lines[start + 1 : start + 7] == [
        "auto/gradient skipped",
        "auto/greedy 9 4 50.0% 40.0",
        "auto/beam 5 1 40.0% 1,200.0",
        "auto/newcomer 4 0 40.0% 7.0",
        "auto/held-out 9 1 30.0% 4.0",
        "auto/shrinking 2 - 30.0% 12.5",
    ]
    assert "append 10 90.0% 40.0% 16.8% to 68.7% 55.6%" in lines
    text = " ".join(lines)
    for part in ("gives no gradient", "not in the headline", "Proven for 1 of 3", "a-z", "--effort thorough"):
        assert part in text
    assert "Warning" not in text


def test_sentence_level_attacks_alone_declare_that_they_have_no_cap():
    assert "no cap on words" in " ".join(printed(sentence_run()))


def test_older_and_empty_runs_print():
    assert "all 6 100% 50.0% 18.8% to 81.2% 50.0%" in printed(tw.load_run(FORMAT_1))
    assert printed(run_of([]))[0] == "No accuracy could be measured."
    assert printed(run_of([record("error")]))[0].startswith("Every example ended in an error")


def test_a_real_audit_with_a_target_and_a_users_edits():
    def hidden(word):
        return word[0] + "\u200b" + word[1:]

    rows = [("a good film", "positive"), ("a good and great film", "positive"), ("a bad film", "negative")]
    lines = printed(tw.audit(keyword_model(), rows, attacks=[hidden], target="negative", max_queries=200))
    assert lines[0] == '"positive" passing as "negative": accuracy falls from 100% on clean text to 50.0% under attack.'
    assert "own:hidden are of their own kind" in " ".join(lines)


@pytest.mark.parametrize("text", [*HOSTILE, "[red]x[/blue] \x1b[2J\b"], ids=range(len(HOSTILE) + 1))
def test_users_text_cannot_steer_the_terminal(text):
    lines = printed(hostile_cascade(text))
    assert all(line.isprintable() for line in lines)
    assert len(lines) < 40 and sum(map(len, lines)) < 10_000


def test_every_summary_names_its_evaluation():
    rows = [("a good film", "positive")]
    assert "Evaluation: direct." in " ".join(printed(cascade_run()))
    assert "Evaluation: adaptive." in " ".join(printed(tw.audit(Guarded(), rows, attacks="deepwordbug")))
    assert "not adaptive" in " ".join(printed(tw.audit(Guarded(), rows, attacks="deepwordbug", limits="stock")))
    lines = printed(tw.audit(Guarded(), rows, replay=ATTEMPTS))
    assert "Evaluation: replayed" in " ".join(lines)
    assert "leet 2 50.0% 9.5% to 90.5% 100% 0.909 0.950" in lines
    assert "Recall at 5% false alarms n/a needs 20 clean texts, or more if weighted" in lines


def test_the_search_for_an_unflagged_success_fools_nothing_new():
    run = staged(cascade_run(), [stage("greedy", 9, 6, 0.3, 40), stage("unflagged", 2, 0, 0.3, 5)])
    assert "auto/unflagged 2 - 30.0% 5.0" in printed(run)
