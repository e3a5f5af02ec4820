import pytest
from report.runs import cascade_run, edit, fooled, record, run_of, typical_run

from textward.report.chart import curve
from textward.report.stages import turns
from textward.report.tallies import Step, accuracy_by_edits, exploited_words

THREE_SWAPS = [("a", "one"), ("fine", "fien"), ("film", "flim")]


def uneven_run():
    """Each ham record stands for 20 of the 100 rows, and each spam record for 5."""
    ham = [record(label="ham"), record(label="ham"), fooled(label="ham", attack="beam"), record("error", label="ham")]
    spam = [fooled(label="spam"), fooled(swaps=THREE_SWAPS, label="spam")]
    spam += [record(label="spam"), record("misclassified", label="spam")]
    return run_of(ham + spam, class_rows={"ham": 80, "spam": 20})


def steps(run):
    return [
        (turn.name, turn.figures.attacked, turn.figures.fooled, turn.mean_edits, turn.figures.accuracy_after)
        for turn in turns(run)
    ]


def test_accuracy_by_edits_is_weighted_back_to_the_file():
    assert accuracy_by_edits(uneven_run()) == [(0, 0.75), (1, 0.5), (3, 0.45)]


@pytest.mark.parametrize("survival", [0, 0.3])
def test_figures_end_exactly_at_the_summary(survival):
    run = typical_run(survival=survival, class_rows={"positive": 1009, "negative": 131})
    assert accuracy_by_edits(run)[0].accuracy == pytest.approx(run.summary.clean_accuracy)
    assert accuracy_by_edits(run)[-1].accuracy == run.summary.accuracy_under_attack
    assert turns(run)[-1].figures.accuracy_after == run.summary.accuracy_under_attack


def test_a_faultless_model_starts_at_exactly_one():
    run = run_of([fooled(label="a")] * 7 + [record(label="b")] * 3, class_rows={"a": 1009, "b": 131})
    assert accuracy_by_edits(run)[0].accuracy == 1


def test_accuracy_by_edits_without_a_success():
    assert accuracy_by_edits(run_of([record(), record("misclassified")])) == [(0, 0.5)]
    assert accuracy_by_edits(run_of([])) == []


def test_each_attack_gets_the_examples_still_standing():
    assert steps(uneven_run()) == [
        ("gradient", 6, 2, 2.0, 0.65),
        ("greedy", 4, 0, None, 0.65),
        ("beam", 4, 1, 1.0, 0.45),
    ]


def test_an_attack_missing_from_the_settings_is_still_counted():
    assert steps(run_of([fooled(attack="mine")], attacks=["beam"]))[-1] == ("mine", 1, 1, 1.0, 0.0)


def test_each_step_starts_where_the_last_ended():
    assert [turn.accuracy_before for turn in turns(cascade_run())] == [0.9, 0.9, 0.5, 0.4, 0.4, 0.3]


def test_a_cascade_that_no_example_reached_is_still_listed():
    assert steps(cascade_run(attacks=["auto", "own:slang", "append"]))[-1] == ("own:slang", 0, 0, None, 0.3)


def test_words_count_once_an_example_in_any_case_and_either_field():
    twice = [edit("😀 Fine", "Fine", "good"), edit("so fine", "fine", "good", "text_pair")]
    records = [fooled("😀 Fine", (), text_pair="so fine", edits=twice), fooled(), fooled(swaps=THREE_SWAPS), record()]
    assert exploited_words(records, words=2) == [("fine", 3, [("fien", 2), ("good", 1)]), ("a", 1, [("one", 1)])]


def test_the_curve_is_a_staircase_to_scale():
    drawn = curve([Step(0, 0.75), Step(1, 0.5), Step(3, 0.45)])
    assert drawn.path == "M0 25.0H25.0V50.0H75.0V55.0H100"
    assert drawn.ticks == [(0, 0), (25, 1), (50, 2), (75, 3)]


def test_a_long_curve_keeps_few_ticks_and_labels():
    drawn = curve([Step(edits, 1 - edits / 400) for edits in range(301)])
    assert [edits for _, edits in drawn.ticks] == [0, 50, 100, 150, 200, 250, 300]
    assert [point.step.edits for point in drawn.points if point.labelled] == [0, 300]
