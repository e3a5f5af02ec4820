"""What a model folder shows of itself."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from report.runs import HOSTILE

from textward.models.card import model_card
from textward.report.axes import axis_over
from textward.report.training_curves import curve_files

MARKUP = ["a | b", "a\\|b", "`[x](y)` <b>", "``", "www.example.com", "![x](y)", "\n# Title", "", " ", "\uffff"]
SVG = "{http://www.w3.org/2000/svg}"
EPOCHS = [
    {"classification": 0.6, "reconstruction": 4.0, "accuracy": 0.75, "macro_f1": 0.7, "loss": 0.5},
    {"classification": 0.4, "reconstruction": 3.0, "accuracy": 0.875, "macro_f1": 0.85, "loss": 0.25},
    {"classification": 0.2, "reconstruction": 2.0, "accuracy": 0.8, "macro_f1": 0.8, "loss": 0.75},
]
TRAINING = {
    "rows": 9000,
    "validation_rows": 1000,
    "seconds": 61.5,
    "failed": False,
    "validation_before": {"accuracy": 0.5, "macro_f1": 0.4, "loss": 1.0},
    "validation": EPOCHS[1],
    "temperature": 1.25,
    "thresholds": {"spam": {"before": 0.3, "after": 0.99999, "false_positive_rate": 0.0004, "rows": 2500}},
    "best_epoch": 2,
    "epochs": EPOCHS,
    "curve": [[0.5, 0.7], [1.5, 0.4], [2.5, 0.2]],
    "warnings": ["Validation accuracy fell from 90.0% to 80.0%."],
}
MANIFEST = {"format": 1, "method": "disib", "base_model": "bert", "classes": ["ham", "spam"], "training": TRAINING}


def card(**changes):
    return model_card(MANIFEST | {"files": ["curves.svg"]} | changes, "model")


def panels(**changes):
    root = ElementTree.fromstring(curve_files(TRAINING | changes)["curves.svg"].encode())
    assert {each.tag.removeprefix(SVG) for each in root.iter()} <= {
        "svg", "title", "style", "rect", "text", "g", "line", "path", "polyline", "circle",
    }  # fmt: skip
    return {panel.find(f"{SVG}text").text: panel for panel in root.iter(f"{SVG}g")}


def test_the_card_gives_the_measured_figures():
    lines = card(settings={"sigma_r": 30}).splitlines()
    assert {
        "| Training rows | 9,000 |",
        "| Epoch kept | 2 of 3 |",
        "| Accuracy | 50% | 87.5% |",
        "| Macro-F1 | 40% | 85% |",
        "| Loss | 1 | 0.25 |",
        "| `spam` | 0.3 | 0.99999 | 0.04% | 2,500 |",
        "| `sigma_r` | `30` |",
        "- Validation accuracy fell from 90.0% to 80.0%.",
        "![Training curves](curves.svg)",
    } <= set(lines)
    assert "failed" not in card()


def test_a_failure_comes_first():
    assert card(training=TRAINING | {"failed": True}).split("\n\n")[2].startswith("> **Training failed.")


def test_a_model_with_prediction_steps_is_not_offered_to_transformers():
    assert "would not predict the same" in card(format=3)
    assert "library_name" not in card(format=3)
    assert "would not predict the same" not in card()


def test_there_is_no_image_without_its_file():
    assert "curves.svg" not in card(files=["README.md"])
    assert "Measured" not in card(training={}, method=None, files=[])


def test_the_card_of_a_released_guard():
    manifest = json.loads((Path(__file__).parents[1] / "guards/released/format-2/textward.json").read_text())
    text = model_card(manifest, "model")
    assert "| False alarms that the threshold was set for | 30% |" in text
    assert "| Guard | `clean+wdr` |" in text
    assert "AutoModel" not in text


@pytest.mark.parametrize("text", HOSTILE + MARKUP, ids=range(len(HOSTILE + MARKUP)))
def test_users_text_changes_no_structure(text):
    def structure(name):
        training = TRAINING | {"warnings": [f"No rows of '{name}'."], "rows": name}
        training["thresholds"] = {name: TRAINING["thresholds"]["spam"]}
        written = card(
            method=f"own:{name}", base_model=name, classes=[name, "b"], settings={name: [name]}, training=training
        )
        tokens = MarkdownIt().enable("table").parse(written.encode().decode())
        return [(token.type, [child.type for child in token.children or ()]) for token in tokens]

    assert structure(text) == structure("plain")
    assert len(panels(epochs=[EPOCHS[0] | {text: 1.0}], best_epoch=1, curve=[])) == 6


def test_the_curves_mark_the_kept_epoch():
    drawn = panels()
    kept = {title: [each.text for each in panel.findall("*[@class='value']")] for title, panel in drawn.items()}
    assert kept == {
        "Training loss": [],
        "Validation loss": ["0.25"],
        "Validation accuracy": ["87.5%"],
        "Validation macro-F1": ["85.0%"],
        "reconstruction": ["3"],
    }
    # 364 wide for three epochs, and 120 high from 50% to 90%.
    accuracy = drawn["Validation accuracy"]
    assert accuracy.find(f"{SVG}polyline").get("points") == "0.0,120.0 121.3,45.0 242.7,7.5 364.0,30.0 "
    assert accuracy.find(f"{SVG}path").get("d").startswith("M242.7 ")


def test_curves_of_one_epoch_with_no_classification_term():
    epoch = {"mine": -2.0, "broken": float("nan"), "accuracy": 1.0, "macro_f1": 1.0, "loss": 0.0}
    drawn = panels(epochs=[epoch], curve=[], best_epoch=1, validation_before=None)
    assert [len(panel.findall(f"{SVG}circle")) for panel in drawn.values()] == [0, 1, 1, 1, 1, 0]
    assert curve_files({}) == {}


@pytest.mark.parametrize("values", [[0], [1], [-3], [-1, 2], [0.93, 1.0], [1e-9, 3e-9], [0.01, 0.02], [5e7, 5e7 + 1]])
@pytest.mark.parametrize("least_span", [0, 0.1])
def test_an_axis_holds_its_values(values, least_span):
    axis = axis_over(values, least_span)
    assert all(-1e-6 <= axis.share(value) <= 1 + 1e-6 for value in values)
    assert 2 <= len(axis.ticks) <= 8
