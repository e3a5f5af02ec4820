"""From `--vary` and `--set` to the trainings of a sweep, all checked before the first begins."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from textward.errors import InputError
from textward.options import several
from textward.text.display import quoted
from textward.training.settings import TrainingSettings

Variations = Mapping[str, Any] | Iterable[str] | str
"""`{"sigma_r": [3, 10, 30]}`, or one or several `"sigma_r=3,10,30"`."""

_FIXED = {
    "validation_share": "every value is audited on the same rows",
    "keep_failed": "it changes no weight",
    "checkpoint_seconds": "it changes no weight",
}


class Training(NamedTuple):
    setting: str
    value: Any
    settings: TrainingSettings
    folder: str
    """Values that come to the same settings share one."""


def given_settings(settings: TrainingSettings) -> dict[str, Any]:
    """Only those that the user set: a default of 0 stands for "chosen later", and could not be given."""
    return {key: value for key, value in settings if key in settings.model_fields_set}


def planned_trainings(base: TrainingSettings, vary: Variations) -> list[Training]:
    planned: list[Training] = []
    for key, values in _variations(vary).items():
        if key in _FIXED:
            raise InputError(f"The setting {key} cannot be varied: {_FIXED[key]}.")
        each = [base.parse(given_settings(base) | {key: value}) for value in values]
        if all(type(getattr(settings, key)) in (int, float) for settings in each):
            each.sort(key=lambda settings: getattr(settings, key))
        for settings in each:
            value = to_jsonable_python(getattr(settings, key), fallback=str)
            same = [other for other in planned if dict(other.settings) == dict(settings)]
            if any(other.setting == key for other in same):
                raise InputError(f"--vary gives {key} the value {quoted(value)} twice.")
            name = re.sub(r"[^\w.+-]+", "_", f"{key}-{value}".removesuffix(".0"), flags=re.ASCII)[:60].rstrip(".")
            planned.append(Training(key, value, settings, same[0].folder if same else f"{len(planned) + 1:02}-{name}"))
    return planned


def _variations(vary: Variations) -> dict[str, list[Any]]:
    pairs = vary.items() if isinstance(vary, Mapping) else (each.partition("=")[::2] for each in several(vary))
    found: dict[str, list[Any]] = {}
    for name, given in pairs:
        key = str(name).strip()
        if isinstance(given, str):
            given = [value.strip() for value in given.split(",") if value.strip()]
        if key in found:
            raise InputError(f"--vary names {quoted(key)} twice. Give all its values at once, as KEY=V1,V2,...")
        found[key] = list(given) if isinstance(given, Iterable) else [given]
        if not found[key]:
            raise InputError(f"--vary gives {quoted(key)} no values. It takes KEY=V1,V2,...")
    if not found:
        raise InputError("Name a setting to sweep, as in --vary sigma_r=3,10,30.")
    return found
