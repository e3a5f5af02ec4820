"""Folders: one for each class, a data set from `save_to_disk`, or the shards of a Parquet table."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from textward.data.arrow import from_arrow_files, from_partitions
from textward.data.decoding import decode, load
from textward.data.places import Place
from textward.data.table import Table
from textward.errors import InputError
from textward.text.display import listed, quoted

_SPLITS = {"train", "training", "test", "testing", "validation", "valid", "val", "dev", "eval"}
_NO_CLASS = {"unsup", "unlabeled", "unlabelled"}
_CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
_NOT_ONE_TEXT = re.compile(r"\.(csv|tsv|jsonl?|ndjson|xls[xmb]?|ods|parquet|arrow|feather|zip)(\.gz)?$", re.IGNORECASE)
_SHARD_NUMBER = re.compile(r"((^|[-_.])0\d{3,}|(?<=^part)[-_.]\d+)([-_.].*)?$")  # padded, unlike a year or a size


def from_folder(place: Place) -> Table:
    folder = place.path
    if (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file():
        place.refuse_part()
        return _from_saved(folder)
    entries = _entries(folder)
    inner = {entry.name: _entries(entry) for entry in entries if entry.is_dir()}
    inner = {name: held for name, held in inner.items() if held}
    if (folder / "dataset_dict.json").is_file() and inner:
        return _from_split(place, list(inner))
    if shards := _shards(entries) or _shards(inner.get("data", [])):
        split = place.choose("split", list(shards))
        return from_arrow_files(map(load, shards[split]))
    if not inner:
        held = f"It holds {listed(entry.name for entry in entries)}. " if entries else ""
        raise InputError(f"this folder has no folder of texts for each class. {held}Name a file, or such a folder.")
    if all("=" in name and _shards(held) for name, held in inner.items()):
        place.refuse_part()
        return from_partitions(folder)
    is_nested = any(entry.is_dir() for held in inner.values() for entry in held)
    if is_nested or any(map(_shards, inner.values())) or _SPLITS.issuperset(map(str.lower, inner)):
        return _from_split(place, list(inner))
    place.refuse_part()
    return _from_classes(inner)


def _entries(folder: Path) -> list[Path]:
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith(".") and entry.name not in _CLUTTER)
    return sorted(entries, key=lambda entry: entry.name)


def _from_split(place: Place, names: list[str]) -> Table:
    split, _, within = (place.part or "").partition(":")
    split = Place(place.path, split or None).choose("split", names)
    table = from_folder(Place(place.path / split, within or None))
    table.format += f", split {split}"
    return table


def _shards(entries: Iterable[Path]) -> dict[str, list[Path]]:
    """train-00000-of-00002.parquet belongs to the split "train"."""
    splits = defaultdict(list)
    for entry in entries:
        if entry.suffix == ".parquet" and entry.is_file():
            name = _SHARD_NUMBER.sub("", entry.stem)
            after = [word for word in re.split(r"[-_.]", entry.stem[len(name) :]) if word.lower() in _SPLITS]
            splits["-".join(filter(None, [name, *after])) or "data"].append(entry)
    return splits


def _from_saved(folder: Path) -> Table:
    try:
        state, info = (json.loads((folder / name).read_bytes()) for name in ("state.json", "dataset_info.json"))
        files = [folder / Path(each["filename"]).name for each in state["_data_files"]]
        features: Any = info.get("features")
    except ValueError, KeyError, TypeError, AttributeError:
        raise InputError("its state.json or dataset_info.json is damaged. Save the data set again.") from None
    if missing := [file.name for file in files if not file.is_file()]:
        raise InputError(f"the data set lacks its file {listed(missing)}.")
    table = from_arrow_files(map(load, files), features)
    table.format = "Hugging Face data set"
    return table


def _from_classes(classes: dict[str, list[Path]]) -> Table:
    texts, labels, files = [], [], []
    skipped: Counter[str] = Counter()
    for name, paths in classes.items():
        for path in paths:
            if (text := _text_in(path)) is None:
                skipped["not a text file"] += 1
                continue
            texts.append(text)
            labels.append(None if name.lower() in _NO_CLASS else name)
            files.append(f"{name}/{path.name}")
    if not texts:
        example = next(iter(classes.values()))[0]
        raise InputError(
            f"no file in its folders is one plain text. If {quoted(example, 300)} holds rows, name that file itself."
        )
    return Table([texts, labels, files], ["text", "label", "file"], "a folder for each class", dict(skipped))


def _text_in(path: Path) -> str | None:
    if _NOT_ONE_TEXT.search(path.name) or not path.is_file():
        return None
    try:
        return decode(load(path))[0].rstrip("\r\n")
    except InputError:
        return None
