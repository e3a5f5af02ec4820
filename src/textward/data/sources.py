"""From whatever was given as data to a table."""

import os
from collections.abc import Iterable
from typing import Any

from textward.data.arrow import from_arrow_object, holds_arrow
from textward.data.columns import Wanted
from textward.data.dataset import IN_MEMORY
from textward.data.files import from_file
from textward.data.folders import from_folder
from textward.data.hub import HUB_PREFIX, from_hub
from textward.data.places import Place
from textward.data.table import Table, from_memory
from textward.errors import InputError

Source = str | os.PathLike[str] | Iterable[Any]


def read_table(source: Source, wanted: Wanted) -> tuple[Table, str]:
    """With the source's name."""
    if not isinstance(source, str | os.PathLike):
        table, name = from_arrow_object(source) if holds_arrow(source) else from_memory(source), IN_MEMORY
    elif (name := os.fspath(source)).startswith(HUB_PREFIX):
        table = from_hub(name)
    elif name.startswith(("http://", "https://")):
        raise InputError("this is a web address. Download the file first.")
    else:
        place = Place.of(name)
        try:
            table, name = from_folder(place) if place.path.is_dir() else from_file(place, wanted), place.name
        except OSError as error:
            raise InputError(f"it cannot be opened ({error.strerror or error}).") from None
    if not table.columns or not table.columns[0]:
        raise InputError("there are no rows of data.")
    return table, name
