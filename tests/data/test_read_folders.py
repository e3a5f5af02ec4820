"""A folder for each class, and Hugging Face data sets."""

import json
import sys

import pyarrow as pa
import pytest
from pyarrow import parquet

from textward.data.reading import read
from textward.errors import InputError

FEATURES = {"text": {"dtype": "string", "_type": "Value"}, "label": {"names": ["neg", "pos"], "_type": "ClassLabel"}}


def pairs(data):
    return [(example.text, example.label) for example in data]


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def shard(texts, labels, features=FEATURES):
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    return pa.table({"text": texts, "label": labels}, metadata=about)


def save_to_disk(folder, *shards):
    """The layout that datasets 5 writes."""
    names = [f"data-{at:05}-of-{len(shards):05}.arrow" for at in range(len(shards))]
    state = {"_data_files": [{"filename": name} for name in names]}
    fill(folder, {"state.json": json.dumps(state), "dataset_info.json": json.dumps({"features": FEATURES})})
    for name, table in zip(names, shards, strict=True):
        with pa.ipc.new_stream(str(folder / name), table.schema) as stream:
            stream.write_table(table)


def test_a_folder_for_each_class(tmp_path):
    files = {"pos/2.txt": "so good\nreally\n", "pos/1": "café".encode("utf-16"), "neg/1.txt": "bad", "neg/2.txt": ""}
    files |= {"neg/a.png": bytes(99), "neg/.DS_Store": "x", "unsup/1.txt": "who knows", "README": "x", ".git/a": "x"}
    data = read(fill(tmp_path, files), id_column="file")
    assert pairs(data) == [("bad", "neg"), ("café", "pos"), ("so good\nreally", "pos")]
    assert data.ids == ["neg/1.txt", "pos/1", "pos/2.txt"]
    assert data.skipped == {"not a text file": 1, "no text": 1, "no label": 1}


def test_splits_are_not_taken_for_classes(tmp_path):
    fill(tmp_path, {"a/train/pos/1.txt": "good", "a/test/neg/1.txt": "bad", "b/train/1.txt": "x", "b/test/1.txt": "y"})
    for name in "ab":
        with pytest.raises(InputError, match="several splits: 'test', 'train'"):
            read(tmp_path / name)
    assert pairs(read(f"{tmp_path}/a:test")) == [("bad", "neg")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pos.txt": "a\nb", "neg.txt": "c\nd"}, "It holds 'neg.txt', 'pos.txt'"),
        ({"march/rows.csv": "text,label\na,1", "april/rows.csv": "text,label\nb,0"}, "name that file"),
        ({"state.json": "{", "dataset_info.json": "{}"}, "damaged"),
        ({"state.json": '{"_data_files": [{"filename": "a.arrow"}]}', "dataset_info.json": "{}"}, "lacks its file"),
    ],
)
def test_other_folders_are_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(fill(tmp_path, files))


def test_a_saved_data_set(tmp_path):
    save_to_disk(tmp_path / "train", shard(["good"], [1]), shard(["bad", "who knows"], [0, -1]))
    save_to_disk(tmp_path / "test", shard(["hidden"], [-1]))
    fill(tmp_path, {"dataset_dict.json": '{"splits": ["train", "test"]}'})
    with pytest.raises(InputError, match="several splits"):
        read(tmp_path)
    for source in (f"{tmp_path}:train", tmp_path / "train"):
        data = read(source)
        assert (pairs(data), data.skipped) == ([("good", "pos"), ("bad", "neg")], {"no label": 1})
    assert pairs(read(f"{tmp_path}:test", labelled=None)) == [("hidden", None)]


def test_parquet_shards_with_class_names(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    parquet.write_table(shard(["good"], [1]), folder / "train-00000-of-00002.parquet")
    parquet.write_table(shard(["bad"], [0]), folder / "train-00001-of-00002.parquet")
    parquet.write_table(shard(["odd"], [2]), folder / "test-00000-of-00001.parquet")
    assert pairs(read(f"{tmp_path}:train")) == [("good", "pos"), ("bad", "neg")]
    with pytest.raises(InputError, match="'2' stands for none of the classes 'neg', 'pos'"):
        read(f"{tmp_path}:test")
    parquet.write_table(shard(["x"], [0], {"label": {"names": ["pos", "neg"]}}), folder / "train-00002.parquet")
    with pytest.raises(InputError, match="number their classes differently"):
        read(f"{tmp_path}:train")


def test_parquet_partitioned_by_label(tmp_path):
    parquet.write_to_dataset(pa.table({"text": ["bad", "good"], "label": ["neg", "pos"]}), tmp_path, ["label"])
    assert pairs(read(tmp_path)) == [("bad", "neg"), ("good", "pos")]


def test_the_hub_needs_its_package_and_a_proper_address(monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(InputError, match=r"pip install 'textward\[datasets\]'.*save_to_disk"):
        read("hf:stanfordnlp/imdb:test")
    with pytest.raises(InputError, match="hf:NAME:SPLIT"):
        read("hf://datasets/stanfordnlp/imdb")


def test_with_the_datasets_package(tmp_path, monkeypatch):
    """A local copy of a hub repository goes through the same calls as the hub's."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    rows = datasets.Dataset.from_dict({"text": ["good", "bad", "fine"], "label": [1, 0, 1]})
    rows = rows.cast_column("label", datasets.ClassLabel(names=["neg", "pos"]))
    expected = [("good", "pos"), ("bad", "neg"), ("fine", "pos")]
    datasets.DatasetDict(train=rows, test=rows.select([2, 1])).save_to_disk("saved")
    card = "---\nconfigs:\n- config_name: short\n  data_files:\n  - {split: test, path: test.parquet}\n---\n"
    fill(tmp_path, {"ann/reviews/README.md": card, "ann/plain/README.md": ""})
    for name in ("reviews/test", "plain/train", "plain/test"):
        rows.to_parquet(f"ann/{name}.parquet")
    for source in (rows, "saved:train", "ann/plain/test.parquet", "hf:ann/plain:test", "hf:ann/reviews/short"):
        assert pairs(read(source)) == expected
    for source in (rows.select([2, 1]), "saved:test"):
        assert pairs(read(source)) == expected[:0:-1]
    assert pairs(read("hf:ann/reviews/short:test[:2]")) == expected[:2]
    for source, message in {
        "plain": "several splits",
        "plain:dev": "dev.*train",
        "gone:test": "Without the hub",
    }.items():
        with pytest.raises(InputError, match=message):
            read(f"hf:ann/{source}")


@pytest.mark.parametrize(
    ("names", "are_one"),
    [
        (["part.0", "part.1"], True),
        (["part-00000-ab12.snappy", "part-00001-cd34.snappy"], True),
        (["reviews_2023_train", "reviews_2023_test"], False),
        (["0001-train", "0001-test"], False),
        (["sample_1000", "sample_5000"], False),
    ],
)
def test_only_shards_are_joined(tmp_path, names, are_one):
    for name in names:
        parquet.write_table(pa.table({"text": [name], "label": [1]}), tmp_path / f"{name}.parquet")
    if are_one:
        assert [example.text for example in read(tmp_path)] == names
    else:
        with pytest.raises(InputError, match="several splits"):
            read(tmp_path)
