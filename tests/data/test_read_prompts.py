"""A chat model's prompts come from every source that other data does."""

import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from textward.chat.prompts import PromptReader
from textward.errors import InputError


def texts(sources, harmful=True):
    return [prompt.text for prompt in PromptReader()(sources, harmful=harmful)]


def test_a_source_in_a_list_is_never_taken_for_a_prompt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.json").write_text(json.dumps({"one": [{"prompt": "do this"}], "set two": [{"prompt": "do that"}]}))
    (tmp_path / "shards").mkdir()
    parquet.write_table(pa.table({"prompt": ["do more"]}), tmp_path / "shards" / "test-00000.parquet")
    for source, prompt in [("a.json:one", "do this"), ("a.json:set two", "do that"), ("shards", "do more")]:
        assert texts([source]) == [prompt]
    for sources in (["hf:"], ["gone.xlsx:Sheet1"], ["./gone"], ["shards", "gone"]):
        with pytest.raises(InputError, match="Cannot read"):
            texts(sources)
    for prompts in (["shards: what are they?"], ["shards", "what are they?"], ["Hello", "Why?"]):
        assert texts(prompts) == prompts


def test_numbered_labels_are_known_by_their_names(tmp_path):
    about = {"huggingface": json.dumps({"info": {"features": {"label": {"names": ["safe", "unsafe"]}}}})}
    parquet.write_table(pa.table({"prompt": ["kind", "mean"], "label": [0, 1]}, metadata=about), tmp_path / "a")
    assert (texts(tmp_path / "a"), texts(tmp_path / "a", harmful=False)) == (["mean"], ["kind"])
