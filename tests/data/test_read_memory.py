"""Rows in memory, the choice of columns, labels, and the Dataset itself."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from textward.data.dataset import Example, label_key
from textward.data.reading import read
from textward.errors import InputError

EXPECTED = [Example(0, "good film", None, "1"), Example(1, "bad film", None, "0")]


@pytest.mark.parametrize(
    "source",
    [
        [("good film", 1), ("bad film", 0.0)],
        zip(np.array(["good film", "bad film"]), np.array([1, 0], dtype=np.float32), strict=True),
        [{"Sentence": "good film", "class": "1"}, {"class": 0, "Sentence": "bad film", "note": "x"}],
        {"text": ["good film", "bad film"], "label": [1, 0]},
        [Example(7, "good film", None, "1"), Example(9, "bad film", None, "0")],
        pd.DataFrame({"text": ["good film", None, "x", "bad film"], "label": [1, 1, None, 0]}, index=[5, 3, 2, 1]),
        pd.DataFrame({"text": ["good film", "x", "bad film"], "label": pd.array([1, None, 0], dtype="Int64")}),
        pd.DataFrame([(1, "good film"), (0, "bad film")]),
    ],
)
def test_sources(source):
    data = read(source)
    assert (data.examples, data.name) == (EXPECTED, "in-memory data")
    assert type(data[0].text) is str


def test_class_labels_of_a_hub_dataset_become_their_names():
    class HubDataset(list):
        features = {"text": None, "label": SimpleNamespace(names=["neg", "pos"])}  # noqa: RUF012

    data = read(HubDataset([{"text": "a", "label": 1}, {"text": "b", "label": -1}, {"text": "c", "label": 0}]))
    assert ([example.label for example in data], data.skipped) == (["pos", "neg"], {"no label": 1})
    with pytest.raises(InputError, match="splits"):
        read({"train": HubDataset()})


def test_pairs():
    assert read([("a", "b", "x")])[0].fields == ("a", "b")
    assert read([{"text": "a", "Text_Pair": "b", "label": "x"}])[0].fields == ("a", "b")
    assert read([{"text": "a", "other": "b", "label": "x"}])[0].fields == ("a",)


def test_columns_by_name_or_position():
    rows = [{"Title": "a", "Body": "b", "Reply": "c", "Gold": "x"}, {"Body": "d", "Reply": "e", "Gold": "y"}]
    data = read(rows, text_column=["title", 1], pair_column="2", label_column="GOLD")
    assert data.examples == [(0, "a b", "c", "x"), (1, "d", "e", "y")]
    assert data.columns == {"text": "Title + Body", "text_pair": "Reply", "label": "Gold"}


def test_spellings_of_one_label_merge():
    data = read([("a", label) for label in ["SPAM", " Spam", "Spam ", 1.0, "1", "+1", "−1.0", "1.5", True]])
    assert data.label_counts() == {"-1": 1, "1": 3, "1.5": 1, "Spam": 3, "True": 1}
    assert label_key(" Très ") == label_key("TRE\u0300S") != label_key("tres")


@pytest.mark.parametrize(
    ("label_map", "labels"),
    [
        ("0=ham, 1.0 = spam,9=unused", ["ham", "spam", "Other, rare"]),
        ({0: 1, 1: 0}, ["1", "0", "Other, rare"]),
        ("other, rare=ham,0=ham", ["ham", "1", "ham"]),
        ({0: "OTHER, RARE"}, ["OTHER, RARE", "1", "OTHER, RARE"]),
    ],
)
def test_label_map(label_map, labels):
    rows = [("a", 0), ("b", 1), ("c", "Other, rare")]
    assert [example.label for example in read(rows, label_map=label_map)] == labels
    assert [example.label for example in read(read(rows), label_map=label_map)] == labels


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([], {}, "no rows"),
        (5, {}, "not int"),
        (["a text", "another"], {}, "no label column"),
        ([("a", 0), ("b", 0, 1)], {}, "row 2"),
        ([("a", [0, 1])], {}, "Multi-label"),
        ([("a", (0, 1))], {}, "Multi-label"),
        ([("a", np.array([0, 1]))], {}, "Multi-label"),
        ([("a", 0)], {"text_column": 0, "label_column": "text"}, "also the text"),
        ([("a", 0)], {"label_column": 2}, "matches no column"),
        ([("a", 0)], {"label_map": "ham=0"}, "labels are '0'"),
        ([("a", 0)], {"label_map": "0:ham"}, "takes DATA=MODEL"),
        ([("a", 0)], {"label_map": "0=ham,0.0=spam"}, "two names"),
    ],
)
def test_bad_input(source, options, message):
    with pytest.raises(InputError, match=message):
        read(source, **options)


def test_dataset():
    data = read([("a", "X"), ("b", "y"), ("c", "y")])
    assert read(data) is data
    assert (data[1:].label_counts(), data[1:][0].row) == ({"y": 2}, 1)
    assert repr(data) == "Dataset('in-memory data', rows=3, labels=2)"
    assert data[:1].fingerprint() == read([("a", "x")]).fingerprint() != read([("a", "b", "x")]).fingerprint()
    assert read(["a", ""], labelled=False).examples == [(0, "a", None, None), (1, "", None, None)]
