"""What an audit can say of a guard that it reaches only through the service."""

import pytest
from parts import keyword_model, reviews
from serving.services import service

import textward as tw
from textward.report.comparisons import comparison_caveats, detection_cells
from textward.report.evaluation import detection_rows, evaluation_sentence, successes_cells
from textward.report.explanations import explanation_page
from textward.report.pages import audit_page

ROWS = reviews(24, seed=5)
OPTIONS = {"attacks": "deepwordbug", "max_queries": 30}


def figures(run):
    return {row.name: row.value for row in detection_rows(run)}


def test_a_served_detector_shows_only_the_figures_that_its_flags_give():
    guarded = tw.guard(keyword_model(), reviews(200), method="margin")
    local = tw.audit(guarded, ROWS, **OPTIONS)
    with service(guarded) as client:
        url = str(client.base_url)
        remote, replayed = tw.audit(url, ROWS, **OPTIONS, min_accuracy=0), tw.audit(url, ROWS, replay=local)
        assert "bare model" not in explanation_page(tw.explain(url, "a good film"))
    assert remote.summary.detection.adversarial
    assert list(figures(remote)) == ["False alarms", "Recall", "F1", "Fooled and unflagged"]
    assert figures(remote)["False alarms"] == figures(local)["False alarms"]
    assert "hides its detector's score, so that is not adaptive" in evaluation_sentence(remote)
    assert (local.summary.evaluation, remote.summary.evaluation) == ("adaptive", "direct")
    assert remote.summary.passed is False and "not_adaptive" in remote.summary.gates[0].doubts
    for found in (remote.summary.detection, replayed.summary.detection):
        assert (found.auroc, found.recall_at_5) == (None, None) and found.f1 is not None
    assert "AUROC" not in audit_page(remote)
    assert successes_cells(replayed.summary.replayed_successes, url)[-1] == "n/a"
    comparison = tw.compare([local, remote])
    assert [detection_cells(run)[3] for run in comparison.runs] == [f"{local.summary.detection.auroc:.3f}", "n/a"]
    assert " ".join(comparison_caveats(comparison)).count("score in the objective") == 1


def test_a_served_cleaner_has_no_detector():
    with service(tw.guard(keyword_model(), reviews(20), method="clean")) as client:
        run = tw.audit(str(client.base_url), ROWS[:4], **OPTIONS)
        with pytest.raises(tw.InputError, match="the unguarded model that it was made from"):
            tw.harden(str(client.base_url), ROWS)
    assert (run.settings.guard, run.summary.detection, run.summary.fooled_unflagged) == ("clean", None, None)


def test_a_detector_before_a_url_keeps_all_its_figures():
    with service(keyword_model()) as client:
        run = tw.audit(tw.guard(str(client.base_url), reviews(200), method="margin"), ROWS[:4], **OPTIONS)
    assert "AUROC" in figures(run)
