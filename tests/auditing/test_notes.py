import numpy as np
import pytest
from auditing.guarded import Guarded
from parts import keyword_model, reviews

import textward as tw
from textward.auditing.checks import self_checks
from textward.data.leakage import SeenRows


class Jittery(Guarded):
    """It is random on edited texts alone, so that only the verifier can notice."""

    steady = False
    random = np.random.default_rng(0)

    def score(self, inputs):
        scores = super().score(inputs)
        edited = np.array([fields != ("a good film",) for fields in inputs])
        scores.values[edited] += 0.01 * self.random.standard_normal((edited.sum(), 2))
        return scores


def test_noise_is_still_noted_after_the_search_changes_its_aim_behind_a_detector():
    [record] = tw.audit(Jittery(), [("a good film", "positive")], limits="stock", max_queries=200).records
    assert (record.outcome, "random_model" in record.notes) == ("fooled", True)


def test_a_spent_budget_is_one_warning():
    run = tw.audit(keyword_model(), [("good great superb", "positive")], max_queries=10)
    records = [run.records[0].model_copy(update={"notes": ["budget_spent"]})]
    [warning] = [each for each in self_checks(records, run.population, SeenRows()) if each.code == "budget_spent"]
    assert "surviving texts" in warning.message
    assert "figures apart" in warning.message


@pytest.mark.parametrize("no_text", [False, True])
def test_skipped_rows_and_guessed_labels_are_told(no_text):
    def told(rows, **options):
        run = tw.audit(keyword_model(), rows, max_queries=1, no_text=no_text, **options)
        return {each.code: each.message for each in run.summary.warnings if each.code.endswith(("_rows", "_labels"))}

    rows = [{"text": text, "mood": label} for text, label in reviews(6)]
    found = told([*rows, {"text": "good", "mood": None}, {"text": " ", "mood": "positive"}])
    assert found["skipped_rows"].startswith("2 of the data's rows were skipped (no label: 1, no text: 1)")
    assert ("mood" in found["guessed_labels"]) != no_text
    assert told(rows, label_column="mood") == told(tw.read(rows), label_column="none") == told(reviews(6)) == {}
