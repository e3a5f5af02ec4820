"""Options that only some models have: `MODEL#name=value&name=value`, or the same names as keywords of `load`."""

import ipaddress
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, unquote

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from textward.errors import InputError
from textward.models.scores import Kind
from textward.storage import is_folder
from textward.text.display import quoted

_URL = re.compile(r"https?://", re.IGNORECASE)
_SWITCHES = ("multi_label", "zero_shot")
_COMMA = "%2C"
_WORD = re.compile(r"[a-z_-]{1,20}")


def _names(given: Any) -> Any:
    if isinstance(given, str):
        return [name.strip().replace(_COMMA, ",") for name in given.split(",")]
    return list(map(str, given)) if isinstance(given, Iterable) else given


_Names = Annotated[list[str], BeforeValidator(_names)]


class ModelOptions(BaseModel):
    """None stands for not given."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    labels: _Names | None = None
    label: str | None = None
    multi_label: bool | None = None
    output: Kind | None = None
    batch_size: int | None = Field(None, ge=1)
    zero_shot: Literal[True] | _Names | None = None
    template: str | None = None
    api: Literal["textward", "huggingface", "openai"] | None = None
    model: str | None = None
    prompt: str | None = None
    max_tokens: int | None = Field(None, ge=1)
    key_env: str | None = None
    rate: float | None = Field(None, ge=0.001)
    concurrency: int | None = Field(None, ge=1, le=256)
    retries: int | None = Field(None, ge=0, le=20)
    timeout: float | None = Field(None, gt=0, le=3600)

    @classmethod
    def split(cls, model: Any, keywords: Mapping[str, Any]) -> tuple[Any, Self]:
        """The model without its options, and those together with the keywords, which win."""
        given: dict[str, Any] = {}
        if isinstance(model, str) and "#" in model and not is_folder(model):
            model, _, written = model.partition("#") if is_url(model) else model.rpartition("#")
            for key, equals, value in (entry.partition("=") for entry in written.split("&") if entry):
                name = key.replace("-", "_")
                if name in given and name in cls.model_fields:
                    raise InputError(f"The model's option {_spelt(name)} is given twice. Give it once.")
                given[name] = True if name in _SWITCHES and not equals else unquote(value)
        try:
            return model, cls(**given | {name: value for name, value in keywords.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
        name = _spelt(str(problem["loc"][0]))
        if problem["type"] != "extra_forbidden":
            raise InputError(f"The model's option {name} cannot be {quoted(problem['input'])}. {problem['msg']}.")
        shown = f" {quoted(name)}" if _WORD.fullmatch(name) else ""  # else it may be the end of a password
        raise InputError(
            f"Unknown option{shown} for the model. After MODEL# come {', '.join(map(_spelt, cls.model_fields))}."
        )

    @property
    def independent(self) -> bool:
        """For a model that doesn't say so itself: whether each label has a score of its own."""
        return self.label is not None if self.multi_label is None else self.multi_label

    def allow(self, what: str, *names: str) -> None:
        """An option that would do nothing is refused."""
        for name in self.model_dump(exclude_none=True, exclude={"label", *names}):
            if name == "labels":
                raise InputError(f"{what} names its own classes. Use --label-map, not --labels.")
            raise InputError(f"{what} does not take the option {_spelt(name)}.")

    def written_after(self, model: str) -> str:
        """What loads the same model again, given its classes. Its options have no comma, so it can stand in a list."""
        written, leave_out = "", set() if self.label else {"labels"}
        for name, value in self.model_dump(exclude_none=True, exclude=leave_out).items():
            joined = ",".join(each.replace(",", _COMMA) for each in value) if isinstance(value, list) else value
            written = with_option(written, name, joined)
        return model + written.replace(",", _COMMA)


def is_url(model: object) -> bool:
    return isinstance(model, str) and bool(_URL.match(model))


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def with_option(model: str, name: str, value: object) -> str:
    written = "" if value is True else "=" + re.sub(r"[%&#\n]", lambda match: quote(match[0]), str(value))
    return f"{model}{'&' if '#' in model else '#'}{_spelt(name)}{written}"


def _spelt(name: str) -> str:
    return name.replace("_", "-")
