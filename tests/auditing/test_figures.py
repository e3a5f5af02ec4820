import numpy as np
import pytest
from parts import CLASSES, Spy, keyword_logits, keyword_model, reviews, warning_codes
from scipy.stats import binomtest

import textward as tw
from textward.auditing.statistics import paired_difference, wilson_interval

STURDY, FRAIL, WRONG = ("good great superb", "positive"), ("a good film", "positive"), ("a bad film", "positive")


def test_worked_example():
    summary = tw.audit(keyword_model(), [STURDY] * 2 + [FRAIL] * 6 + [WRONG] * 2).summary
    assert (summary.examples, summary.clean_accuracy, summary.accuracy_under_attack) == (10, 0.8, 0.2)
    assert (summary.attack_success_rate, summary.errors) == (0.75, 0)


def test_an_undefined_figure_is_none():
    summary = tw.audit(keyword_model(), [WRONG]).summary
    assert (summary.accuracy_under_attack, summary.attack_success_rate, summary.mean_queries) == (0, None, None)


@pytest.mark.parametrize(("hits", "size"), [(0, 10), (3, 7), (41, 200), (50, 50)])
def test_the_interval_is_wilsons(hits, size):
    expected = binomtest(hits, size).proportion_ci(method="wilson")
    assert wilson_interval(hits / size, [2.5] * size) == pytest.approx(expected, abs=1e-6)


def test_the_paired_interval_covers_the_truth():
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        kinds = random.choice(4, size=100, p=[0.3, 0.08, 0.02, 0.6])  # both, gained, lost, neither
        low, high = paired_difference(list(np.isin(kinds, [0, 2])), list(kinds <= 1), [1.0] * 100).interval
        covered.append(low <= 0.06 <= high)
    assert 0.93 <= np.mean(covered) <= 0.985


def test_always_harmless_does_not_look_robust():
    model = tw.wrap(lambda texts: [[0.9, 0.1]] * len(texts), ["ham", "spam"])
    rows = [(f"hello {number}", "ham") for number in range(1960)] + [(f"buy {number}", "spam") for number in range(40)]
    summary = tw.audit(model, rows, examples=100).summary
    assert {name: figures.examples for name, figures in summary.classes.items()} == {"ham": 70, "spam": 30}
    assert summary.accuracy_under_attack == pytest.approx(0.98)
    assert (summary.weakest_class, summary.classes["spam"].accuracy_under_attack) == ("spam", 0)
    stock = tw.audit(model, rows, examples=100, limits="stock", attacks="pwws")
    assert not stock.population.weighted
    assert "rare_classes" in warning_codes(stock)


def test_classes_in_another_order_are_matched_by_name():
    flipped = tw.wrap(lambda texts: keyword_logits(texts)[:, ::-1], ["POSITIVE", "NEGATIVE"])
    run, straight = (tw.audit(model, reviews(40), max_queries=100) for model in (flipped, keyword_model()))
    assert 0 < run.summary.accuracy_under_attack == straight.summary.accuracy_under_attack < 1
    assert (run.summary.clean_accuracy, "label_order" in warning_codes(run)) == (1, False)


def test_accuracy_that_a_permutation_would_repair_is_flagged():
    numbered = [(text, 1 - CLASSES.index(label)) for text, label in reviews(40)]
    assert "label_order" in warning_codes(tw.audit(keyword_model(), numbered))
    assert (
        tw.audit(keyword_model(), numbered, label_map="0=positive,1=negative", max_queries=20).summary.clean_accuracy
        == 1
    )


def test_attacks_aim_at_the_threshold():
    """The margin of "good great" is 1.75, and one edit takes it to 0.75, which is a probability of 0.68."""
    rows = [("a good great film", "positive")]
    outcomes = [
        tw.audit(keyword_model(), rows, threshold=rule).records[0].outcome
        for rule in (None, "positive=0.7", "positive=0.9")
    ]
    assert outcomes == ["survived", "fooled", "misclassified"]


def test_errors_never_count_as_survivals():
    def touchy(texts):
        if any("poison" in text or text == "great superb" for text in texts):
            raise RuntimeError("no thanks")
        return [[np.nan, 0] if "void" in text else row for text, row in zip(texts, keyword_logits(texts), strict=True)]

    run = tw.audit(tw.wrap(touchy, CLASSES), [("poison", "positive"), STURDY, ("void", "positive"), FRAIL])
    assert [record.outcome for record in run.records] == ["error", "error", "error", "fooled"]
    assert (run.summary.errors, run.summary.accuracy_under_attack, run.summary.clean_accuracy) == (3, 0, 0.5)
    assert run.records[0].error == "RuntimeError: no thanks"
    assert "model_errors" in warning_codes(run)


def test_a_model_that_always_fails_is_an_error_not_a_figure():
    with pytest.raises(tw.InputError, match="ZeroDivisionError"):
        tw.audit(tw.wrap(lambda texts: 1 / 0, CLASSES), reviews(4))


def test_a_search_that_ran_out_of_queries_says_so():
    run = tw.audit(keyword_model(), [STURDY], max_queries=10)
    assert (run.records[0].stopped, "budget_spent" in warning_codes(run)) == ("budget", True)


def test_a_small_budget_still_reaches_the_key_word_of_a_long_text():
    rows = [("the " * 250 + "good " + "the " * 20, "positive")]
    assert tw.audit(keyword_model(), rows, max_queries=200).records[0].outcome == "fooled"


@pytest.mark.parametrize("attack", ["auto", "pwws"])
def test_a_noisy_function_is_noticed(attack):
    random = np.random.default_rng(0)
    model = tw.wrap(lambda texts: keyword_logits(texts) + random.normal(0, 0.1, (len(texts), 2)), CLASSES)
    assert "random_model" in warning_codes(tw.audit(model, reviews(20), attacks=attack, max_queries=100))


def test_later_attacks_get_only_the_survivors():
    first, both = (tw.audit(keyword_model(), reviews(12), attacks=names) for names in (["pwws"], ["pwws", "auto"]))
    assert [record for record in both.records if record.attack == "pwws"] == [
        record for record in first.records if record.attack
    ]
    assert both.summary.accuracy_under_attack <= tw.audit(keyword_model(), reviews(12)).summary.accuracy_under_attack


def test_batches_are_filled_across_examples():
    spy = Spy()
    tw.audit(spy.model, reviews(1000), examples="all", attacks="deepwordbug")
    assert len(spy.texts) / len(spy.batches) > 50


@pytest.mark.parametrize(
    "option",
    [
        {"threshold": 0.3},
        {"max_changed": "0.2"},
        {"out": 3},
        {"out": ""},
        {"seed": -1},
        {"model": "a" * 300},
        {"model": 3},
    ],
)
def test_an_option_of_the_wrong_kind_is_bad_input(option):
    with pytest.raises(tw.InputError):
        tw.audit(**{"model": keyword_model(), "data": [FRAIL]} | option)
