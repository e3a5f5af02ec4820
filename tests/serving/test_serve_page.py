"""The page for trying a text, in a real browser."""

import pytest
from parts import keyword_logits, keyword_model, reviews
from playwright.sync_api import expect
from report.test_pages import browser  # noqa: F401
from serving.services import service

import textward as tw

MARKUP = "<img src=x onerror=document.title=1></script>"


@pytest.fixture
def page(browser):  # noqa: F811
    page = browser.new_page()
    yield page
    page.close()


def classify(page, **fields):
    for name, value in fields.items():
        page.fill(f"#{name}", value)
    page.click("button")


def test_a_text_is_classified_and_stays_text(page):
    problems, asked = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: asked.append(request.url))
    with service(tw.wrap(keyword_logits, ["negative", "<b>positive</b>"])) as client:
        url = f"{client.base_url}/"
        assert "default-src 'none'" in page.goto(url).headers["content-security-policy"]
        classify(page, text=f"good {MARKUP}\u202e{'x' * 200}")
        expect(page.locator("#label")).to_have_text("<b>positive</b>")
        assert page.inner_text("#shown") == f"good {MARKUP}⟨U+202E⟩{'x' * 200}"
        assert page.locator("#scores span").all_inner_texts() == ["67.9%", "32.1%"]
        assert page.locator("main img, main b, #flagged:visible, #truncated:visible").count() == 0
        for width in (320, 1200):
            page.set_viewport_size({"width": width, "height": 750})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        classify(page, pair="bad and dull")
        expect(page.locator("#label")).to_have_text("negative")
    assert problems == []
    assert set(asked) == {url, f"{url}predict"}


def test_the_page_takes_a_key_and_shows_flags_and_refusals(page):
    guarded = tw.guard(keyword_model(), reviews(200), method="margin")
    with service(guarded, api_key="sesame", max_characters=20) as client:
        page.goto(str(client.base_url))
        classify(page, text="the film")
        expect(page.locator("#problem")).to_contain_text("API key")
        classify(page, key="sesame")
        expect(page.locator("#flagged")).to_be_visible()
        classify(page, text="x" * 21)
        expect(page.locator("#problem")).to_contain_text("21 characters")
        expect(page.locator("#answer")).to_be_hidden()
    classify(page)
    expect(page.locator("#problem")).to_have_text("The service did not answer.")


def test_the_page_says_when_the_end_went_unread(page, tiny_classifier):
    with service(tiny_classifier, max_length=16) as client:
        page.goto(str(client.base_url))
        classify(page, text="good " * 15)
        expect(page.locator("#truncated")).to_be_visible()
