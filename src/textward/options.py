"""Checks on options that several jobs share."""

from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from textward.errors import InputError
from textward.text.display import joined, listed, quoted

_LARGEST = 2**63 - 1

Overrides = Mapping[str, Any] | Iterable[str] | str
"""`{"batch_size": 16}`, or one or several `"batch_size=16"`."""


def split_names(given: Any) -> Any:
    return [name.strip().lower() for name in given.split(",") if name.strip()] if isinstance(given, str) else given


Names = Annotated[list[str], BeforeValidator(split_names)]
"""A setting that is a list, or "one,another"."""


class Settable(BaseModel):
    """A method's settings, as given with `--set KEY=VALUE`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, overrides: Overrides) -> Self:
        if not isinstance(overrides, Mapping):
            pairs = [pair.partition("=") for pair in several(overrides)]
            overrides = {key.strip(): value.strip() for key, _, value in pairs}
        try:
            return cls(**overrides)
        except ValidationError as error:
            problem = error.errors()[0]
        key = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            valid = joined(list(map(quoted, cls.model_fields)), most=len(cls.model_fields))
            raise InputError(f"Unknown setting {quoted(key)}. This method has {valid}.")
        raise InputError(f"The setting {key} cannot be {quoted(problem['input'])}. {problem['msg']}.")


def whole_number(flag: str, value: object, least: int) -> int:
    number = int(value) if isinstance(value, str) and value.isdecimal() else value
    if not isinstance(number, Integral) or not least <= int(number) <= _LARGEST:
        raise InputError(f"{flag} takes a whole number, {least} or more, not {quoted(value)}.")
    return int(number)


def share(flag: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{flag} is a share between 0 and 1, such as 0.05, not {quoted(value)}.")
    return float(value)


def several(values: object) -> list[str]:
    """The values of an option that may be given once, several times or not at all."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(map(str, values))
    return [] if values is None else [str(values)]


def check_choice(what: str, given: object, choices: Collection[str]) -> None:
    if given not in choices:
        raise InputError(f"Unknown {what} {quoted(given)}. Choose from {listed(choices)}.")


def check_precision(precision: str) -> None:
    check_choice("precision", precision, ("auto", "float32"))
