"""The pages of `study` and `sweep`, in a real browser."""

from report import test_pages
from report.runs import HOSTILE, fooled, record, run_of
from report.test_pages import cells, texts

from textward.report.studies import study_page
from textward.report.sweep_results import Outcome, Sweep, sweep_rows
from textward.report.sweeps import sweep_page
from textward.saliency.explanation import ExplainedWord, Explanation
from textward.saliency.study import StudiedExample, StudiedModel, StudiedText, Study

browser, visit = test_pages.browser, test_pages.visit


def study_of(names, words, *significances):
    """A model for each list of significances, and an example for each name."""
    spans = [ExplainedWord("text", at, at + 1, word) for at, word in enumerate(words)]
    explanations = [
        Explanation(
            model=names[0], label=names[0], scores={names[0]: 0.9}, guard=None, flagged=False, changed=False,
            text=" ".join(words), text_pair=None, explained_label=names[0], words=spans[: len(values)],
            maps={"significance": values}, complete=len(values) == len(words), skipped={},
        )
        for values in significances
    ]  # fmt: skip
    points, correct = [(at / len(names), 0.5) for at in range(len(names))], [at > 0 for at in range(len(names))]
    model = StudiedModel(names[0], names[1], "features", 32, 0.4567, 0.5, (0.1, 0.9), points, correct)
    examples = [StudiedExample(at, name, None, name) for at, name in enumerate(names)]
    studied = [StudiedText(names[0], explanations, [0.0123] * len(explanations))]
    return Study(names[0], 0, 0, 0, list(names), examples, [model] * len(explanations), studied)


def sweep_of(survivors, name="sigma_r"):
    """For each value, how many of 40 examples survive; or why it failed."""

    def result(count):
        if isinstance(count, str):
            return count
        return run_of([(record() if row < count else fooled()).model_copy(update={"row": row}) for row in range(40)])

    rows = sweep_rows(name, [(value, Outcome("f", result(count), [name])) for value, count in survivors.items()])
    names = dict.fromkeys(("model", "method", "data", "limits"), name)
    return Sweep(**names, settings={name: name}, seed=0, attacks=[name], left_out=0, unrecorded=False, rows=rows)


def test_a_study_shows_its_figures_and_bars(visit):
    page = visit(study_page(study_of(["ham", "spam"], ["good", "but", "long"], [0.5, -0.25, 0.25], [1.0])))
    assert texts(page, "#codes .facts bdi") == ["0.457", "50.0%"] * 2
    assert "as it has no code" in page.inner_text("#codes")
    assert page.locator(".scatter .colour0.wrong").count() == page.locator(".scatter .colour1:not(.wrong)").count() == 2
    assert cells(page, "#significance") == ["+50.0% +100.0%", "-25.0% not read", "+25.0% not read"]
    assert "changes come to 0.0123 logits" in page.inner_text("#significance")
    bars = [(bar.get_attribute("x"), bar.get_attribute("width")) for bar in page.locator(".bar rect").all()]
    assert bars[:3] == [("50.00%", "25.00%"), ("50.00%", "50.00%"), ("37.50%", "12.50%")]


def test_a_sweep_names_no_winner_within_noise(visit):
    page = visit(sweep_page(sweep_of({3: 20, 10: 21, 30: "It diverged.", 100: 4})))
    assert "No value is clearly best: under attack, sigma_r=10 is within noise of 3." in page.inner_text("#setting1")
    assert cells(page, "#setting1")[0] == "100% 91.2% to 100% 50.0% 35.2% to 64.8% -2.5 (-10.4 to +5.7), within noise"
    assert cells(page, "#setting1")[2] == "It diverged."
    heights = [mark.get_attribute("cy") for mark in page.locator(".plot circle.attacked").all()]
    assert heights == ["50.00%", "47.50%", "90.00%"]
    assert "sigma_r=10 is ahead of every other" in sweep_page(sweep_of({3: 4, 10: 21}))
    assert "nothing to compare" in sweep_page(sweep_of({3: "No.", 10: "No."}))


def test_hostile_text_stays_text(visit):
    pages = [study_page(study_of([*HOSTILE, "a", "b", "c"], HOSTILE, [0.1] * len(HOSTILE)))]
    pages += [sweep_page(sweep_of(dict.fromkeys(HOSTILE, 5) | {"x": name}, name)) for name in (HOSTILE[2], HOSTILE[-1])]
    for html in pages:
        page = visit(html)
        assert page.locator("script, img, [onload]").count() == 0
        assert "<script>" in page.inner_text("main")
