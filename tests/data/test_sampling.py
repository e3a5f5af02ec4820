from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textward as tw
from textward.data.classes import match_classes
from textward.data.dataset import Example
from textward.data.leakage import row_hash
from textward.data.sampling import draw_sample
from textward.data.splitting import hold_back


def sorted_rows(*counts):
    labels = [f"class {index}" for index, count in enumerate(counts) for _ in range(count)]
    return [Example(row, f"text {row}", None, label) for row, label in enumerate(labels)]


def drawn(sample):
    return Counter(example.label for example in sample.examples)


@pytest.mark.parametrize("by_class", [True, False])
def test_a_sample_of_a_sorted_file_comes_from_all_of_it(by_class):
    rows = sorted_rows(500, 500)
    sample = draw_sample(rows, 50, seed=0, by_class=by_class)
    assert min(drawn(sample).values()) >= 15
    assert {example.row // 250 for example in sample.examples} == {0, 1, 2, 3}
    assert not sample.weighted
    assert (
        sample == draw_sample(rows, 50, seed=0, by_class=by_class) != draw_sample(rows, 50, seed=1, by_class=by_class)
    )


def test_small_classes_get_enough_rows():
    sample = draw_sample(sorted_rows(9900, 95, 5), 200, seed=0, by_class=True)
    assert drawn(sample) == {"class 0": 165, "class 1": 30, "class 2": 5}
    assert sample.weighted


@given(st.lists(st.integers(1, 120), min_size=1, max_size=9), st.integers(1, 400), st.booleans())
def test_a_sample_has_its_size_and_no_repeats(counts, size, by_class):
    sample = draw_sample(sorted_rows(*counts), size, seed=3, by_class=by_class)
    assert len(set(sample.examples)) == len(sample.examples) == min(size, sum(counts))
    if by_class and size >= len(counts):
        assert len(drawn(sample)) == len(counts)


def test_rows_left_out_are_known_in_any_case_and_spacing():
    sample = draw_sample(sorted_rows(3, 3), 6, 0, by_class=True, leave_out={row_hash((" TEXT  1",))})
    assert sorted(example.row for example in sample.examples) == [0, 2, 3, 4, 5]


def test_a_repeated_text_is_never_on_both_sides_of_a_split():
    kept, held = hold_back(sorted_rows(60, 20) * 3, 0.1, seed=0)
    assert Counter(example.label for example in held) == {"class 0": 18, "class 1": 6}
    assert not {example.text for example in kept} & {example.text for example in held}


@pytest.mark.parametrize(
    ("labels", "classes", "names"),
    [
        (["positive", "negative"], ["NEGATIVE", "POSITIVE"], ["POSITIVE", "NEGATIVE"]),
        (["0", "1"], ["ham", "spam"], ["ham", "spam"]),
        (["0", "1"], ["1", "0"], ["0", "1"]),
        (["1", "Ham"], ["ham", "spam"], ["spam", "ham"]),
    ],
)
def test_labels_match_by_name_before_position(labels, classes, names):
    assert list(match_classes(labels, classes).values()) == names


@pytest.mark.parametrize(
    ("labels", "classes", "unknown"),
    [(["ham", "eggs"], ["ham", "spam"], "eggs"), (["1", "2"], ["ham", "spam"], "2"), (["0", "1"], ["1", "2"], "0")],
)
def test_an_unknown_label_is_named(labels, classes, unknown):
    with pytest.raises(tw.InputError, match=f"not classes of the model: '{unknown}'.*--label-map"):
        match_classes(labels, classes)
