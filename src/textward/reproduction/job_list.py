"""Reading job lists: tables of cases, and the rules that fill in what a table leaves open."""

import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from textward.data.files import read_text
from textward.errors import InputError
from textward.reproduction.cases import Case
from textward.storage import folder_path
from textward.text.display import joined, listed, quoted

Given = dict[str, Any]

_BUNDLED = ("rules", "disib", "textshield", "leaderboard")
_PAPERS = ("disib", "textshield")
_NAMES = {"protocol", "method", "guard", "attack", "measure"}


class _Part(BaseModel):
    """Any further key is one of `Case`."""

    model_config = ConfigDict(extra="allow")

    @property
    def given(self) -> Given:
        return dict(self.model_extra or {})


class _Rule(_Part):
    when: dict[Literal["profile", "protocol", "data", "model", "method", "guard", "attack", "measure"], Any] = {}

    def applies_to(self, given: Given) -> bool:
        return all(_name(given.get(key)) in map(_name, _as_list(any_of)) for key, any_of in self.when.items())


class Line(_Part):
    label: str


class _Block(Line):
    published: dict[str, list[float]] = {}
    """By row."""
    omitted_rows: list[str] = []


class Table(_Part):
    name: str = Field(pattern=r"^\w[\w+-]*$")
    title: str
    note: str = ""
    plot: bool = False
    blocks: list[_Block] = Field([_Block(label="")], min_length=1)
    rows: list[Line] = Field(min_length=1)
    columns: list[Line] = Field(min_length=1)

    def places(self) -> Iterator[Place]:
        kinds: dict[str, Sequence[Line]] = {"blocks": self.blocks, "rows": self.rows, "columns": self.columns}
        for kind, lines in kinds.items():
            if len({line.label for line in lines}) < len(lines):
                raise InputError(f"two {kind} have the same label.")
        for block in self.blocks:
            if unknown := {*block.published, *block.omitted_rows} - {row.label for row in self.rows}:
                raise InputError(f"a block names {listed(sorted(unknown))}, but there is no such row.")
            if not (rows := [row for row in self.rows if row.label not in block.omitted_rows]):
                raise InputError("a block omits every row.")
            for row in rows:
                figures = block.published.get(row.label) or [math.nan] * len(self.columns)
                if len(figures) != len(self.columns):
                    raise InputError(f"{quoted(row.label)} needs a published figure for each column.")
                for column, figure in zip(self.columns, figures, strict=True):
                    given = _merged(self.given, block.given, row.given, column.given)
                    yield Place(block.label, row.label, column.label, None if math.isnan(figure) else figure, given)


class Place(NamedTuple):
    block: str
    row: str
    column: str
    published: float | None
    given: Given


class _File(BaseModel, extra="forbid"):
    rule: list[_Rule] = []
    table: list[Table] = []


@dataclass(frozen=True)
class JobList:
    tables: list[Table]
    rules: list[_Rule]
    profile: str

    @classmethod
    def read(cls, names: Sequence[str], profile: str) -> JobList:
        """A name is a bundled table's, a paper's, "all", or the path of a list, whose rules follow the bundled ones."""
        bundled = _bundled()
        groups = {name: bundled[name].table for name in _PAPERS} | {"all": bundled_tables()}
        groups |= {table.name: [table] for table in groups["all"]}
        rules, tables = bundled["rules"].rule, dict[str, Table]()
        for name in names:
            if name.lower().endswith(".toml"):
                own = _own(name)
                rules, found = rules + own.rule, own.table
            elif (found := groups.get(name.strip().lower(), [])) == []:
                raise InputError(f"Unknown table {quoted(name)}. Give a .toml file, or {joined(list(groups), 99)}.")
            tables |= {table.name: table for table in found}
        if not tables:
            raise InputError("Name a table, or a job list that has one. `textward list tables` shows the bundled ones.")
        profiles = dict.fromkeys(name for rule in rules for name in _as_list(rule.when.get("profile", [])))
        if profile not in profiles:
            raise InputError(f"Unknown profile {quoted(profile)}. Choose from {listed(profiles)}.")
        return cls(list(tables.values()), rules, profile)

    def case(self, given: Given) -> Case:
        """A later rule overrides an earlier one, and the table overrides them all."""
        given = given | {key: _name(given[key]) for key in given.keys() & _NAMES}
        protocols = {name for rule in self.rules for name in _as_list(rule.when.get("protocol", []))}
        if "protocol" in given and given["protocol"] not in protocols:
            raise InputError(
                f"no rule has the protocol {quoted(given['protocol'])}. There are {listed(sorted(protocols))}."
            )
        matched = {"method": "plain", "measure": "attacked", "profile": self.profile} | given
        try:
            return Case(**_merged(*(rule.given for rule in self.rules if rule.applies_to(matched)), given))
        except ValidationError as error:
            raise InputError(_problem(error)) from None


def bundled_tables() -> list[Table]:
    return [table for file in _bundled().values() for table in file.table]


def _bundled() -> dict[str, _File]:
    lists = files("textward.reproduction") / "lists"
    return {name: _File(**tomllib.loads((lists / f"{name}.toml").read_text(encoding="utf-8"))) for name in _BUNDLED}


def _own(path: str) -> _File:
    try:
        return _File.model_validate(tomllib.loads(read_text(folder_path(path))[0]))
    except (InputError, tomllib.TOMLDecodeError, ValidationError) as error:
        cause = _problem(error) if isinstance(error, ValidationError) else error
        raise InputError(f"Cannot read the job list {quoted(path, 300)}: {cause}") from None


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    cause = "there is no such key" if first["type"] == "extra_forbidden" else first["msg"]
    return f"{quoted('.'.join(map(str, first['loc'])))}: {cause}."


def _name(given: object) -> str:
    """Names are read in any case, but module:object is code."""
    return str(given) if ":" in str(given) else str(given).strip().lower()


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _merged(*layers: Mapping[str, Any]) -> Given:
    """Settings are merged key by key, and stand-ins add up."""
    found: Given = {}
    for key, value in (item for layer in layers for item in layer.items()):
        if key == "stand_ins":
            value = [*found.get(key, ()), *_as_list(value)]
        elif isinstance(value, dict) and isinstance(found.get(key), dict):
            value = found[key] | value
        found[key] = value
    return found
