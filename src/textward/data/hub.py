"""A data set on the Hugging Face hub, through the optional `datasets` package."""

import re
from pathlib import Path
from typing import Any

from textward.data.arrow import from_arrow_object
from textward.data.places import Place
from textward.data.table import Table
from textward.errors import InputError
from textward.text.display import printable

HUB_PREFIX = "hf:"
_ADDRESS = re.compile(r"hf:(?P<name>\w[\w.-]*(?:/\w[\w.-]*)?)(?:/(?P<config>[^/:]+))?(?::(?P<split>.+))?")
_LOCAL_COPY = "give the folder that `save_to_disk` writes, or one of the data set's Parquet files"


def from_hub(address: str) -> Table:
    parts = _ADDRESS.fullmatch(address)
    if not parts:
        raise InputError(
            "write a hub data set as hf:NAME:SPLIT or hf:NAME/CONFIG:SPLIT, as in hf:stanfordnlp/imdb:test."
        )
    try:
        import datasets
    except ImportError:
        raise InputError(f"this needs an extra. Run `pip install 'textward[datasets]'`, or {_LOCAL_COPY}.") from None
    name, config, split = parts.groups()
    try:
        builder = _builder(datasets, name, config)
        if split is None:
            splits = list(map(str, builder.config.data_files or builder.info.splits or ["train"]))
            split = Place(Path(address)).choose("split", splits)
        builder.download_and_prepare()
        rows = builder.as_dataset(split)
    except InputError:
        raise
    except Exception as error:  # the library, the hub's client and the network each have their own
        cause = printable(" ".join(str(error).split()), 500).rstrip(".")
        raise InputError(f"{cause}. Without the hub, {_LOCAL_COPY}.") from None
    table = from_arrow_object(rows)
    table.format = f"Hugging Face data set, split {split}"
    return table


def _builder(datasets: Any, name: str, config: str | None) -> Any:
    """A/B is an owner's data set or, failing that, one with no owner and its configuration."""
    try:
        return datasets.load_dataset_builder(name, config)
    except FileNotFoundError as missing:
        if config or "/" not in name:
            raise
        try:
            return datasets.load_dataset_builder(*name.split("/"))
        except FileNotFoundError:
            raise missing from None
