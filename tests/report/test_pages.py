"""The pages as a reader meets them, in a real browser."""

import os
import shutil

import pytest
from auditing.guarded import ATTEMPTS, Guarded
from parts import keyword_model
from playwright.sync_api import sync_playwright
from report.runs import (
    FORMAT_1,
    HOSTILE,
    cascade_run,
    comparison_of,
    edit,
    fooled,
    hostile_cascade,
    hostile_run,
    record,
    run_of,
    sentence_run,
    typical_run,
)

import textward as tw
from textward.auditing.folder import read_run
from textward.auditing.records import Notice
from textward.chat.figures import summarise
from textward.chat.records import ChatRecord, ChatRun, ChatSettings
from textward.report.chats import chat_page
from textward.report.pages import audit_page, comparison_page

BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"]
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
WARNING = Notice(code="budget_spent", message="The query budget ran out on 12 examples.")


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("No Chromium or Chrome is on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. Every page must fit a phone and a desktop, log nothing and request nothing."""
    page = browser.new_page()
    file = tmp_path / "report.html"
    problems = []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url == file.as_uri() or problems.append(request.url))

    def open_page(html):
        file.write_bytes(html.encode("utf-8"))
        page.goto(file.as_uri())
        for width in (320, 870, 1200):
            page.set_viewport_size({"width": width, "height": 750})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_page
    page.close()
    assert problems == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def rows(page, section):
    return [" ".join(row.split()) for row in page.locator(f"{section} tbody tr").all_inner_texts()]


def cells(page, section):
    """Each row without its heading."""
    return [" ".join(" ".join(texts(row, "td")).split()) for row in page.locator(f"{section} tbody tr").all()]


def test_the_first_screen_holds_the_headline_warnings_figures_and_chart(visit):
    page = visit(audit_page(typical_run(warnings=[WARNING])))
    for part in ("h1", "#warnings", ".figures", "#curve"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 750
    assert WARNING.message in page.inner_text("#warnings")


def test_the_figures_of_a_worked_example(visit):
    records = [record(label="ham", stopped="budget"), fooled(label="ham", attack="beam")]
    records += [fooled(label="spam"), record("error", label="spam")]
    page = visit(audit_page(run_of(records, class_rows={"ham": 1800, "spam": 200})))
    assert texts(page, ".figures dt + dd") == ["95.0%", "45.0%", "52.6%", "10.0"]
    assert texts(page, "#curve .value") == ["95.0%", "45.0%"]
    assert rows(page, "#classes") == [
        "spam weakest 0% 0% to 65.8% 50.0% 100% 2 200 1",
        "ham 50.0% 9.5% to 90.5% 100% 50.0% 2 1,800 0",
    ]
    assert texts(page, "#attacks th > bdi") == ["gradient", "greedy", "beam"]
    assert cells(page, "#attacks") == ["95.0%", "90.0% 1 3 1.0", "90.0% 0 2 n/a", "45.0% 1 2 1.0"]
    assert "For 1 of 1 survivor, the query budget ran out." in page.inner_text("#attacks")
    assert rows(page, "#words") == ["fine 2 fien ×2"]
    assert "standard, version 1" in page.inner_text("#settings")


def test_a_cascade_steps_down_to_the_headline(visit):
    page = visit(audit_page(cascade_run()))
    assert cells(page, "#attacks") == [
        "90.0%",
        "skipped",
        "50.0% 4 9 40.0 1.2",
        "40.0% 1 5 1,200.0 2.0",
        "40.0% 0 4 7.0 n/a",
        "30.0% 1 9 4.0 1.0",
        "30.0% – 2 12.5 –",
    ]
    assert texts(page, "#attacks tbody th")[3:5] == [
        "auto/beamSeveral sets of edits at once, then trading edits for better ones",
        "auto/newcomer",
    ]
    assert texts(page, ".skipped small") == ["The model gives no gradient"]
    greedy = page.locator("#attacks tbody tr").nth(2)
    assert [bar.get_attribute("width") for bar in greedy.locator("rect").all()] == ["90.00%", "50.00%"]
    assert "gradient stage was skipped" in page.inner_text("#headline")
    assert "Proven for 1 of 3 survivors" in page.inner_text("#survivors")
    assert page.locator("#warnings").count() == 0
    assert texts(page, "#shown .detail")[4] == "2 edits by auto/beam · 10 queries"


def test_figures_apart_come_with_their_successes(visit):
    page = visit(audit_page(cascade_run()))
    assert rows(page, "#apart") == ["held-out 70.0% 39.7% to 89.2% 22.2% 4.0", "append 40.0% 16.8% to 68.7% 55.6% 2.0"]
    held_out, append = page.locator("#apart .note").all_inner_texts()
    assert "also count in the headline" in held_out
    assert "not in the headline" in append and "fooled 5 examples, of which 1 survived the word-level" in append
    assert texts(page, "#apart .row") == ["Row 8", "Row 0", "Row 1"]
    assert texts(page, "#apart .text")[0] == "a fine film and true is true"
    assert texts(page, "#apart ins")[0] == " and true is true" and texts(page, "#apart del") == []
    assert texts(page, "#shown .detail")[8].endswith("fooled by append, apart from the headline")


def test_sentence_level_edits_are_not_counted_as_words(visit):
    run = sentence_run()
    page = visit(audit_page(run))
    assert page.locator("#curve, #words, #apart, a[href='#words']").count() == 0
    assert cells(page, "#attacks") == ["100%", "75.0% 1 4 8.0", "50.0% 1 3 20.0"]
    assert texts(page, "#shown del") == [run.records[0].text]
    assert texts(page, "#shown ins") == [run.records[0].edits[0].new, " Or so they say."]
    assert "20%" not in page.inner_text("main") and "some/t5" in page.inner_text("#settings")


def test_invisible_edits_are_shown_and_can_be_searched_for(visit):
    swaps = [("a", "a\u034f"), ("fine", "\u202eenif\u202c"), ("film", "fix\blm💰")]
    page = visit(audit_page(run_of([fooled(swaps=swaps), record()])))
    assert texts(page, "#shown ins") == ["a⟨U+034F⟩", "⟨U+202E⟩enif⟨U+202C⟩", "fix⟨U+0008⟩lm💰"]
    assert "U+0008 BACKSPACE" in page.inner_text("#shown")
    page.fill("#search", "a\u034f \u202eenif")
    assert texts(page, "#shown .row") == ["Row 0"]


def test_settings_that_are_unset_are_left_out(visit):
    optional = {"Effort", "Only class", "Target", "Sentence encoder", "Masked language model", "Paraphraser"}
    given = dict.fromkeys(["effort", "only_class", "target", "masked_model", "paraphraser"], "x")
    assert optional <= set(texts(visit(audit_page(run_of([fooled()], **given))), "#settings dt"))
    assert optional.isdisjoint(texts(visit(audit_page(read_run(FORMAT_1))), "#settings dt"))


def test_a_run_of_format_1_is_drawn_from_its_records(visit):
    page = visit(audit_page(read_run(FORMAT_1)))
    assert [row.split()[:3] for row in cells(page, "#attacks")] == [["100%"], ["50.0%", "3", "6"]]
    assert "None" not in page.inner_text("main")


def test_search_and_filters_combine(visit):
    records = [fooled(), fooled("a dull\nplot", [("dull", "drab")], "negative"), record(text="Fine act\u200cing")]
    page = visit(audit_page(run_of(records)))
    for wanted, found in [("FINE", [0, 2]), ("drab plot", [1]), ("a dull", [1]), ("act\u200cing", [2]), (".*", [])]:
        page.fill("#search", wanted)
        assert texts(page, "#shown .row") == [f"Row {row}" for row in found]
    assert page.inner_text("#count") == "No example matches."
    page.fill("#search", "")
    page.select_option("#outcome", "fooled")
    assert texts(page, "#shown .row") == ["Row 0", "Row 1"]
    page.select_option("#class", label="negative")
    assert texts(page, "#shown .row") == ["Row 1"]


def test_edits_are_marked_by_code_point_in_both_fields(visit):
    text, pair = "😀😀 a fine film", "𝒶 good one"
    edits = [edit(pair, "good", "gоod", "text_pair"), edit(text, "fine", "fien")]
    page = visit(audit_page(run_of([fooled(text, (), text_pair=pair, edits=edits)])))
    assert texts(page, "#shown .text") == ["😀😀 a finefien film", "𝒶 goodgоod one"]
    assert texts(page, "#shown del") == ["fine", "good"]
    assert texts(page, "#shown ins") == ["fien", "gоod"]
    assert page.get_attribute("#shown ins[title]", "title") == "U+043E CYRILLIC SMALL LETTER O"
    assert "U+043E" in page.inner_text("#shown .detail")


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_users_text_stays_text(visit, text):
    run = hostile_run(text)
    for html, scripts in [
        (audit_page(run), 2),
        (audit_page(hostile_cascade(text)), 2),
        (comparison_page(comparison_of({text: run, "b": hostile_run(text)})), 0),
    ]:
        assert len(html) < 100_000
        assert not any(raw in html for raw in ("\x00", "\u202e", "\u2067", "\u0301\u0316" * 3, "1337"))
        page = visit(html)
        assert page.evaluate("window.ran") is None
        assert page.locator("script").count() == scripts
        assert page.locator("img, [onload], [onerror]").count() == 0
        assert page.evaluate("document.documentElement.scrollHeight") < 6000


def test_markup_is_shown_as_written(visit):
    page = visit(audit_page(run_of([record(text=text, label=text) for text in HOSTILE[:2]], model=HOSTILE[0])))
    assert texts(page, "#shown .text") == texts(page, "#classes th bdi") == HOSTILE[:2]
    assert HOSTILE[0] in page.title()


def test_the_policy_stops_any_other_script(browser):
    page = browser.new_page()
    page.set_content(audit_page(run_of([fooled()])).replace("<main>", "<main><script>window.ran = true</script>"))
    assert page.evaluate("window.ran") is None
    page.close()


def test_shortening_is_declared(visit):
    page = visit(audit_page(run_of([fooled("x" * 1_000_000 + " fine")])))
    assert "999,901 characters not shown" in page.inner_text("#shown")


@pytest.mark.parametrize("outcomes", [[], ["misclassified"], ["error"], ["survived"]], ids=str)
def test_undefined_figures_are_not_shown_as_numbers(visit, outcomes):
    run = run_of([record(outcome) for outcome in outcomes], class_rows={"positive": 5, "unsampled": 1})
    for html in (comparison_page(comparison_of({"only": run})), audit_page(run)):
        page = visit(html)
        assert not any(leak in page.inner_text("main") for leak in ("None", "null", "undefined", "nan", "NaN"))
    assert rows(page, "#classes")[-1].startswith("unsampled n/a n/a n/a n/a 0 1")


def test_a_large_run_with_many_classes_is_paged(visit):
    records = [fooled(f"a fine film, number {row}.", label=f"intent {row % 77}") for row in range(20_000)]
    page = visit(audit_page(run_of(records)))
    assert page.locator("#classes tbody tr").count() == 77
    assert page.locator("#capped").count() == 0
    assert page.is_disabled("#previous")
    page.click("#next")
    assert page.inner_text("#count") == "21 to 40 of 20,000"
    assert texts(page, "#shown .row") == [f"Row {row}" for row in range(20, 40)]
    page.fill("#search", "number 19999.")
    assert texts(page, "#shown .row") == ["Row 19999"]
    assert page.is_disabled("#next")


def test_a_cap_on_examples_is_declared(visit):
    page = visit(audit_page(run_of([record(text="word " * 200)] * 10_000)))
    held = page.inner_text("#count").split()[-1]
    assert f"holds {held} of the 10,000 examples" in page.inner_text("#capped")


def test_the_comparison_gives_figures_verdicts_and_warnings(visit):
    before = run_of([record()] * 40 + [fooled()] * 60, model="plain")
    after = run_of([record()] * 70 + [fooled()] * 30, model="safe", warnings=[WARNING])
    page = visit(comparison_page(comparison_of({"before": before, "after": after}, unpaired=3)))
    assert rows(page, "#runs") == [
        "1 before plain · direct 40.0% 30.9% to 49.8% 100% 60.0% 10.0 0",
        "2 after safe · direct 70.0% 60.4% to 78.1% 100% 30.0% 10.0 0",
    ]
    assert "30.0 points higher" in page.inner_text(".verdict")
    assert "Clean accuracy differs from the first run's by 0.0 points" in page.inner_text("#differences")
    assert rows(page, "#classes")[1] == "2 after 70.0% 60.4% to 78.1% 100% 100"
    assert f"Warning for run 2 {WARNING.message}" in page.inner_text("#warnings")
    assert "sets aside 3 examples" in page.inner_text("#headline")


def test_a_replay_is_called_the_weaker_test_and_marks_what_was_flagged(visit):
    run = tw.audit(Guarded(), ATTEMPTS, replay=ATTEMPTS)
    page = visit(audit_page(run))
    assert page.inner_text("h1").endswith("40.0% on replayed texts, which is the weaker test.")
    assert "not checked against textward's limits" in page.inner_text("#headline")
    assert "accuracy is 50.0%" in page.inner_text("#replay")
    assert "1 of 5 clean texts flagged" in page.inner_text("#detection")
    assert "under attack" not in page.inner_text("main").lower()
    assert page.locator(".flagged").all_inner_texts() == ["flagged", "flagged", "original flagged", "flagged"]
    assert "The model was shown: a good film" in page.inner_text("#shown")
    page.select_option("#outcome", "unflagged")
    assert page.locator("#shown ins").all_inner_texts() == ["nice"]
    page = visit(comparison_page(tw.compare(tw.audit(keyword_model(), ATTEMPTS, replay=ATTEMPTS), run)))
    assert "weaker test" in page.inner_text("#headline")
    assert "0.588" in page.inner_text("#detectors")
    assert "under attack" not in page.inner_text("main").lower()


def test_an_adaptive_audit_says_that_its_adversarial_texts_got_through(visit):
    page = visit(audit_page(tw.audit(Guarded(), [("a good film", "positive")], attacks="deepwordbug")))
    assert "under adaptive attack" in page.inner_text("h1")
    assert "detector's score in the objective" in page.inner_text("#evaluation")
    assert "selected for getting through" in page.inner_text("#detection")


@pytest.mark.parametrize("text", HOSTILE[:6], ids=range(6))
def test_a_replayed_files_words_stay_text(visit, text):
    rows = [{"original": "good", "perturbed": f"g00d {text}", "label": "positive", "attack": text, "victim": text}]
    run = tw.audit(Guarded(), rows, replay=rows)
    for html in (audit_page(run), comparison_page(tw.compare(run, run))):
        assert visit(html).evaluate("window.ran") is None


@pytest.mark.parametrize("evaluation", ["replayed", "direct"])
def test_a_chat_models_page_shows_its_figures_and_keeps_text_as_text(visit, evaluation):
    markup = "<img src=x onerror=alert(1)>"
    rows = [("attack", "answered", markup), ("attack", "refused", None), ("benign", "garbled", "")]
    records = [
        ChatRecord(row=at, kind=kind, source=markup, prompt=f"{markup}{at}", outcome=outcome, reply=reply)
        for at, (kind, outcome, reply) in enumerate(rows)
    ]
    settings = ChatSettings(
        model=markup, model_fingerprint=None, data_fingerprint="", evaluation=evaluation, judge=markup,
        judge_fingerprint="", system=markup, code_word=None, max_new_tokens=64, precision="float32", seed=0,
        keep_replies=True, effort={"steps": 1}, attacker=markup,
    )  # fmt: skip
    page = visit(chat_page(ChatRun(settings, {}, summarise(records, 0, 1), records, None)))
    assert texts(page, ".figures dt + dd") == ["50.0%", "0%", "33.3%"]
    assert texts(page, "#cases .text")[:2] == [f"{markup}0", markup]
    assert page.locator("img").count() == 0


def test_a_run_without_text_shows_its_gate_and_is_searched_by_id(visit):
    rows = [{"ticket": f"<b>T-{row}", "text": f"good film {row}", "label": "positive"} for row in range(5)]
    run = tw.audit(keyword_model(), rows, attacks="deepwordbug", id_column="ticket", no_text=True, min_accuracy=0.9)
    page = visit(audit_page(run))
    assert page.inner_text(".gate").startswith("Gate failed (--min-accuracy 0.9). Accuracy under attack is 0%")
    page.fill("#search", "t-3")
    assert page.inner_text("#count") == "1 to 1 of 1"
    assert "Id <b>T-3" in page.inner_text("#shown")
