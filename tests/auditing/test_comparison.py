import pytest
from parts import WEIGHTS, keyword_logits, keyword_model, reviews

import textward as tw
from textward.data.leakage import SeenRows, row_hash

ROWS = [("a good film", "positive")] * 30 + [("a bad film", "negative")] * 10


def test_worked_example():
    """With the bias turned round, the other class is the one that an edit loses."""
    before, after = (tw.audit(keyword_model(bias=bias), ROWS) for bias in (-0.25, 0.25))
    first, second = tw.compare(before, after).runs
    assert (first.figures.accuracy_under_attack, second.figures.accuracy_under_attack) == (0.25, 0.75)
    assert (first.difference, second.clean_difference.change) == (None, 0)
    assert (second.difference.change, second.difference.gained, second.difference.lost) == (0.5, 30, 10)
    reach = 1.96 * ((1 - (20 / 42) ** 2) / 42) ** 0.5
    assert second.difference.interval == pytest.approx((20 / 42 - reach, 20 / 42 + reach), abs=1e-4)


def test_models_may_name_their_classes_differently():
    renamed = tw.audit(tw.wrap(keyword_logits, ["no", "yes"]), ROWS, label_map="negative=no,positive=yes")
    difference = tw.compare(tw.audit(keyword_model(), ROWS), renamed).runs[1].difference
    assert (difference.gained, difference.lost) == (0, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "different examples"),
        ({"examples": 30}, "different examples"),
        ({"data": reviews(100, seed=1)}, "different data"),
        ({"label_map": "negative=positive,positive=negative"}, "label"),
        ({"limits": "stock"}, "different limits"),
        ({"attacks": "pwws"}, "different attacks"),
        ({"max_queries": 20}, "max-queries"),
    ],
)
def test_runs_that_are_not_comparable_are_refused(change, cause):
    options = {"model": keyword_model(), "data": reviews(100), "examples": 20, "max_queries": 30}
    with pytest.raises(tw.InputError, match=f"not comparable.*{cause}"):
        tw.compare(tw.audit(**options), tw.audit(**options | change))


def test_rows_that_one_model_trained_on_are_set_aside_for_both():
    rows, trained = reviews(40), keyword_model(WEIGHTS | {"film": 0.1})
    trained.seen = SeenRows(frozenset(row_hash((text,)) for text, _ in rows[:10]))
    comparison = tw.compare(*(tw.audit(model, rows, max_queries=30) for model in (keyword_model(), trained)))
    assert (comparison.examples, comparison.unpaired, comparison.runs[0].figures.examples) == (30, 10, 30)


def test_the_page_replaces_only_an_earlier_comparison(tmp_path):
    run = tw.audit(keyword_model(), ROWS, out=tmp_path)
    for _ in range(2):
        tw.compare(run, tmp_path, out=tmp_path / "pages" / "comparison.html")
    with pytest.raises(tw.InputError, match="not a comparison page"):
        tw.compare(run, run, out=tmp_path / "report.html")
