"""Write docs/reference.md from the commands' help and the public functions' signatures and docstrings."""

import argparse
import dataclasses
import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel
from typer.main import get_command

import textward
from textward.cli.main import app

PAGE = Path(__file__).parents[1] / "docs/reference.md"
SHARED_BY = 4
"""An option that so many commands describe alike is described once."""
METHODS = {
    textward.Classifier: ("predict", "save", "score"),
    textward.Dataset: ("label_counts", "describe"),
}
"""The other methods of these classes serve the audit."""

OPENING = """\
# Reference

Every [command](#commands), [function](#functions) and [class](#classes). `textward COMMAND --help` prints the
same options, and the [guides](../README.md) explain them.
`python scripts/build_reference.py` writes this page from the code.

- A command prints its result on standard output, and progress and messages on standard error.
- It exits with 0 when done, 1 when a [gate](ci.md) does not pass, and 2 on bad input, naming the cause.
- In Python, after `import textward as tw`, keywords are the flags with underscores, and `--attack` is `attacks`.
  Bad input raises `tw.InputError`. Progress shows in a terminal or a notebook, or as `progress=True|False` says."""


def commands(group: Any, name: str = "textward") -> Iterator[tuple[str, Any]]:
    for word, command in group.commands.items():
        yield from (
            commands(command, f"{name} {word}") if hasattr(command, "commands") else [(f"{name} {word}", command)]
        )


def usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    kind = parameter.type_descriptor.validation_annotation
    value = "" if parameter.is_flag else parameter.metavar or {int: "N", float: "X"}.get(kind, "VALUE")
    return f"{parameter.opts[0]} {value}".strip()


def row(parameter: Any) -> str:
    panel = parameter.rich_help_panel
    meaning = parameter.help or (f"{panel}." if panel else "")
    if parameter.default not in (None, "") and parameter.default is not False:
        meaning += f" Default: `{parameter.default}`."
    return cells(f"`{usage(parameter)}`{' +' * parameter.multiple}", meaning)


def cells(*texts: str) -> str:
    return "| " + " | ".join(" ".join(text.split()).replace("|", "\\|") for text in texts) + " |"


def table(rows: Iterable[str]) -> str:
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows])


def described_commands() -> Iterator[str]:
    every = dict(commands(get_command(app)))
    uses = Counter(row(parameter) for command in every.values() for parameter in command.params)
    shared = [text for text, count in uses.items() if count >= SHARED_BY]
    yield "## Commands\n\nAn option marked + may be repeated. These mean the same in several commands:"
    yield table(shared)
    for name, command in every.items():
        yield f"### {name}"
        synopsis = " ".join([name, *(usage(each) for each in command.params if is_positional_or_needed(each))])
        yield f"`{synopsis}`: {inspect.cleandoc(command.help)}"
        explained = [each for each in command.params if each.help or each.param_type_name == "option"]
        if own := [row(each) for each in explained if row(each) not in shared]:
            yield table(own)
        if others := [each.opts[0] for each in explained if row(each) in shared and each.param_type_name == "option"]:
            yield f"Also {listed(others)}."


def is_positional_or_needed(parameter: Any) -> bool:
    return parameter.required or parameter.param_type_name == "argument"


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def public(module: ModuleType, prefix: str) -> Iterator[tuple[str, Any]]:
    for name in module.__all__:
        value = getattr(module, name)
        yield from public(value, f"{prefix}.{name}") if inspect.ismodule(value) else [(f"{prefix}.{name}", value)]


def call(name: str, function: Any) -> str:
    """The signature, with the type of its result but not those of its parameters."""
    signature = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    result = re.sub(r"(\w+\.)+|'", "", inspect.formatannotation(signature.return_annotation))
    return f"`{name}{inspect.Signature(parameters)}{'' if result in ('None', '_empty') else f' -> {result}'}`"


def own_words(value: Any) -> str:
    """Its docstring, but not one that `dataclass` made up."""
    written = inspect.cleandoc(value.__doc__ or "")
    return "" if written.startswith(f"{value.__name__}(") else written


def described_class(name: str, kind: type) -> str:
    parts = [own_words(kind)]
    if issubclass(kind, BaseModel):
        parts.append(f"Fields: {listed(kind.model_fields)}.")
    elif dataclasses.is_dataclass(kind):
        parts.append(f"Fields: {listed(field.name for field in dataclasses.fields(kind))}.")
    elif kind is textward.RobustClassifier:
        parts.append(f"{call(name, kind)}, with {listed(('fit', 'predict', 'predict_proba', 'flagged', 'load'))}.")
    for method in (getattr(kind, each) for each in METHODS.get(kind, ())):
        parts.append(f"<br>{call(f'.{method.__name__}', method)} {own_words(method)}")
    return cells(f"`{name}`", " ".join(parts))


def described_python() -> Iterator[str]:
    names = sorted(public(textward, "tw"), key=lambda pair: (pair[0].count("."), pair[0]))
    yield "## Functions"
    for name, value in names:
        if inspect.isfunction(value):
            signature = textwrap.fill(call(name, value), 120, break_on_hyphens=False)
            yield f"### {name}\n\n{signature}\n\n{own_words(value)}"
    yield "## Classes"
    classes = [described_class(name, value) for name, value in names if inspect.isclass(value)]
    yield "\n".join(["| Class | What it holds |", "|---|---|", *classes])


def reference() -> str:
    return "\n\n".join([OPENING, *described_commands(), *described_python()]) + "\n"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    PAGE.write_text(reference(), encoding="utf-8")
