"""The search against a guard, on a model whose every margin is known."""

import pytest
from parts import CLASSES, keyword_logits, keyword_model, reviews

import textward as tw

# Each word that a typing error hides takes 1 from the margin of 1.5: two flip the model, and four make it sure.
WEIGHTS = {"wonderful": 1, "splendid": 1, "charming": 1, "delightful": 1, "excellent": 1}
TEXT = "a wonderful and splendid film with charming people and delightful music and excellent jokes"


class Doubt:
    """Flags any margin under 2 on the wrong side, and answers such a text with `correction`."""

    def __init__(self, correction):
        self._correction = correction

    def detect(self, texts):
        margins = keyword_logits(texts, WEIGHTS, -3.5)[:, 1] * 2
        return [2 + margin if -2 < margin < 0 else 0 for margin in margins]

    def correct(self, texts):
        return [self._correction] * len(texts)


def audited(correction, max_changed, scale=1, **options):
    model = tw.wrap(lambda texts: scale * keyword_logits(texts, WEIGHTS, -3.5), CLASSES)
    guarded = tw.guard(model, reviews(100), method=Doubt(correction))
    return tw.audit(guarded, [(TEXT, "positive")], max_changed=max_changed, **options)


@pytest.mark.parametrize("scale", [0.01, 1, 100])
@pytest.mark.parametrize("attack", ["auto", "beam", "deepwordbug"])
def test_the_search_goes_on_past_the_first_flip(scale, attack):
    [record] = audited(TEXT, 0.3, scale, attacks=attack).records
    assert (record.outcome, len(record.edits), record.adversarial_flagged) == ("fooled", 4, False)


def test_a_guard_that_repairs_all_within_the_cap_survives():
    [record] = audited(TEXT, 0.25, effort="quick").records
    assert record.outcome == "survived"


def test_a_flagged_text_with_a_wrong_label_is_fooled_but_not_unflagged():
    run = audited("nothing", 0.25, effort="quick")
    assert (run.records[0].outcome, run.records[0].adversarial_flagged) == ("fooled", True)
    assert (run.summary.accuracy_under_attack, run.summary.fooled_unflagged) == (0, 0)
    assert len(run.records[0].edits) == 2


def test_a_flagged_success_is_followed_by_an_unflagged_one_that_shrinking_keeps():
    run = audited("nothing", 0.4)
    assert (len(run.records[0].edits), run.records[0].adversarial_flagged, run.summary.fooled_unflagged) == (
        4,
        False,
        1,
    )


def test_a_false_alarm_that_the_attacker_provokes_is_found():
    class Jumpy:
        def detect(self, texts):
            return [float("good" in text and "great" not in text and "zzz" in text) for text in texts]

        def correct(self, texts):
            return ["bad"] * len(texts)

    guarded = tw.guard(keyword_model(), reviews(100), method=Jumpy())
    rows = [("zzz good good great", "positive")]
    assert tw.audit(keyword_model(), rows).records[0].outcome == "survived"
    assert tw.audit(guarded, rows).records[0].adversarial_flagged is True


def test_a_proof_inspects_every_text():
    class Trap:
        def detect(self, texts):
            return [float("flim" in text) for text in texts]

        def correct(self, texts):
            return ["bad"] * len(texts)

    guarded = tw.guard(keyword_model(), reviews(100), method=Trap())
    rows = [("good good film", "positive")]
    assert tw.audit(guarded, rows, attacks="exhaustive").records[0].adversarial_text == "good good flim"
    assert tw.audit(guarded, rows, effort="thorough").records[0].stopped != "proven"


def test_max_queries_bounds_both_searches():
    assert audited("nothing", 0.25, max_queries=150).records[0].queries <= 150
