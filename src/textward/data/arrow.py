"""Parquet and Arrow, with the class names that Hugging Face keeps beside them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from textward.data.arrow_column import ArrowColumn
from textward.data.table import Table
from textward.errors import InputError
from textward.text.display import printable

_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff"
ARROW_STARTS = (_PARQUET, _ARROW_FILE, _ARROW_STREAM)


def holds_arrow(source: Any) -> bool:
    """A datasets.Dataset, or a table of pyarrow or Polars."""
    is_table = hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns") and not hasattr(source, "iloc")
    return is_table or all(hasattr(source, name) for name in ("with_format", "features", "num_rows"))


def from_arrow_object(source: Any) -> Table:
    import pyarrow as pa

    if hasattr(source, "with_format"):
        return _table(source.with_format("arrow")[:], "datasets.Dataset", source.features.to_dict())
    return _table(pa.table(source), "Arrow table")


def from_arrow_files(contents: Iterable[bytes], features: Any = None) -> Table:
    """The shards of one table. `features` is Hugging Face's account of its columns, if that is kept apart."""
    import pyarrow as pa
    from pyarrow import parquet

    shards, kind = [], "Arrow"
    with _damage_reported():
        for content in contents:
            if content.startswith(_PARQUET):
                kind, shard = "Parquet", parquet.ParquetFile(pa.BufferReader(content)).read()
            else:
                opened = pa.ipc.open_file if content.startswith(_ARROW_FILE) else pa.ipc.open_stream
                shard = opened(content).read_all()
            shard.validate(full=True)  # now, since texts are decoded only when they are used
            shards.append(shard)
        if len({json.dumps(_class_names(_features(shard)), sort_keys=True) for shard in shards}) > 1:
            raise InputError("its files number their classes differently. Name one of them.")
        whole = pa.concat_tables(shards, promote_options="permissive") if shards else pa.table({})
        return _table(whole, kind, features)


def from_partitions(folder: Path) -> Table:
    """Parquet files in folders such as label=spam."""
    from pyarrow import parquet

    with _damage_reported():
        return _table(parquet.read_table(folder), "Parquet")


@contextmanager
def _damage_reported() -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"the Parquet or Arrow data is cut short or damaged ({printable(str(error), 200)}).") from None


def _table(arrow: Any, format: str, features: Any = None) -> Table:
    names, classes = arrow.column_names, _class_names(features or _features(arrow))
    class_names = {position: classes[name] for position, name in enumerate(names) if name in classes}
    columns = [ArrowColumn(_plain(column)) for column in arrow.columns]
    return Table(columns, [name.strip() for name in names], format, class_names=class_names)


def _plain(array: Any) -> Any:
    """Categories as their values. Times, and the bytes that some writers keep texts in, as strings."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_temporal(array.type) or array.type in (pa.binary(), pa.large_binary(), pa.string_view()):
        with suppress(pa.ArrowException):
            return array.cast(pa.large_string())
    return array


def _features(arrow: Any) -> Any:
    with suppress(KeyError, TypeError, ValueError):
        return json.loads(arrow.schema.metadata[b"huggingface"])["info"]["features"]
    return None


def _class_names(features: Any) -> dict[str, list[str]]:
    described = features.items() if isinstance(features, Mapping) else ()
    return {
        name: list(map(str, feature["names"]))
        for name, feature in described
        if isinstance(feature, Mapping) and isinstance(feature.get("names"), list)
    }
