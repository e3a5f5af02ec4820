import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from parts import CLASSES, keyword_model
from report.test_pages import browser, visit  # noqa: F401 (fixtures)
from typer.testing import CliRunner

import textward as tw
from textward.cli.main import app
from textward.models.scores import Inspection
from textward.report.explanations import explanation_page
from textward.saliency.explanation import EXPLANATIONS

HOSTILE = "good <img src=x onerror=alert(1)> [bold red]film[/] \x1b[2J \u202edull \ud800 {{ 7*7 }} " + "x" * 5000


def test_occlusion_gives_each_keyword_its_weight():
    found = tw.explain(keyword_model(), "a good, great but dull film")
    assert found.label == found.explained_label == "positive"
    assert found.maps == {"occlusion": pytest.approx([0, 1, 1, 0, -1, 0])}
    assert set(found.skipped) == set(EXPLANATIONS) - {"occlusion"}


def test_a_threshold_decides_which_answer_is_explained():
    found = tw.explain(keyword_model(), "good", pair="film", threshold={"negative": 0.1})
    assert found.label == "negative"
    assert found.maps["occlusion"] == pytest.approx([-1, 0])
    assert [word.field for word in found.words] == ["text", "text_pair"]


def test_significance_is_the_normalised_fall_when_a_words_vectors_are_zero(tiny):
    classifier, text = tiny("bert"), "the xyz film"
    found = tw.explain(classifier, text)
    assert tuple(found.maps) == EXPLANATIONS
    vectors = classifier.model.get_input_embeddings()(torch.tensor([classifier.tokenizer(text)["input_ids"]] * 4))
    for row, tokens in enumerate(([1], [2, 3, 4], [5]), 1):
        vectors[row, tokens] = 0
    logits, label = classifier.model(inputs_embeds=vectors).logits.detach().numpy(), CLASSES.index(found.label)
    margins = logits[:, label] - logits[:, 1 - label]
    falls = margins[0] - margins[1:]
    assert found.maps["significance"] == pytest.approx(falls / np.abs(falls).sum(), abs=1e-4)


@pytest.mark.parametrize("kind", ["bert", "cnn", "lstm"])
def test_texts_without_words_and_beyond_the_window(tiny, kind):
    classifier = tiny(kind)
    assert tw.explain(classifier, "").maps == {name: [] for name in EXPLANATIONS}
    found = tw.explain(classifier, "good film " * 5000)
    assert not found.complete
    assert len(found.words) <= classifier.max_length


def test_a_random_model_is_explained_without_its_noise(tiny):
    classifier = tiny("bert")
    steady = tw.explain(classifier, "good film")
    classifier.noise = np.eye(2)
    assert tw.explain(classifier, "good film") == steady


class Correcting(tw.Classifier):
    guard = "spelling"

    def __init__(self, model):
        super().__init__(model.name, model.classes)
        self.model = model

    def score(self, inputs):
        shown = np.empty(len(inputs), dtype=object)
        for row, (text,) in enumerate(inputs):
            shown[row] = (text.replace("g00d", "good"),)
        return replace(self.model.score(list(shown)), inspection=Inspection(shown, np.ones(len(inputs))))


def test_a_guarded_model_is_explained_on_what_it_was_shown():
    found = tw.explain(Correcting(keyword_model()), "g00d film")
    assert (found.text, found.label, found.flagged, found.changed) == ("good film", "positive", True, True)
    assert found.maps["occlusion"] == pytest.approx([1, 0])
    assert "spelling guard flagged this text, and rewrote it" in explanation_page(found)


@pytest.mark.parametrize(
    ("model", "method", "cause"),
    [
        (keyword_model(), "guided", "needs gradients"),
        (keyword_model(), "shap", "Unknown method 'shap'"),
        (tw.wrap(lambda texts: ["positive"] * len(texts), CLASSES), None, "only labels"),
    ],
)
def test_a_method_that_cannot_be_given_says_why(model, method, cause):
    with pytest.raises(tw.InputError, match=cause):
        tw.explain(model, "good film", method=method)


def test_only_an_explanation_page_is_overwritten(tmp_path):
    page, notes = tmp_path / "new" / "page.html", tmp_path / "notes.html"
    for text in ("good", "superb"):
        tw.explain(keyword_model(), text, out=page)
    assert "superb" in page.read_text()
    notes.write_text("mine")
    for out in (notes, tmp_path, notes / "page.html"):
        with pytest.raises(tw.InputError):
            tw.explain(keyword_model(), "good", out=out)
    assert notes.read_text() == "mine"


def test_the_command_keeps_text_as_text(tiny):
    folder = tiny("bert").name
    drawn = CliRunner().invoke(app, ["explain", folder, HOSTILE]).stdout
    assert "[bold red]film[/] ⟨U+001B⟩[2J ⟨U+202E⟩dull" in drawn
    assert all(name in drawn for name in EXPLANATIONS)
    arguments = ["explain", folder, "good", "--pair", "dull film", "--method", "guided", "--json"]
    printed = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert list(printed["maps"]) == ["guided"]
    assert printed["words"][2] == {"field": "text_pair", "start": 5, "end": 9, "text": "film"}


def test_the_page_shades_words_and_keeps_text_as_text(visit):  # noqa: F811
    page = visit(explanation_page(tw.explain(keyword_model(), HOSTILE, pair="great")))
    assert "<img src=x onerror=alert(1)> [bold red]film[/] ⟨U+001B⟩[2J ⟨U+202E⟩dull" in page.inner_text("#occlusion")
    assert page.locator("img").count() == 0
    colours = page.locator("mark").evaluate_all("all => all.map(mark => getComputedStyle(mark).backgroundColor)")
    assert len(set(colours)) == 3  # for, against and neither
