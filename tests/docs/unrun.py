"""The commands that a test cannot run, and what is checked of each instead."""

import argparse
import re
import runpy
import sys
import tomllib
from unittest import mock

import pytest
from docs.manual import ROOT
from typer.main import get_command

from textward.cli.main import app

_BUILDERS_NEED = ("spacy", "lemminflect", "wordfreq")


def options_parse(words):
    command = get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context(command.name, words)


def target_exists(words):
    assert set(words) <= set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def extras_exist(words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for extras in re.findall(r"(?:\.|textward)\[(.*?)\]", " ".join(words)):
        assert set(extras.split(",")) <= set(project["optional-dependencies"])


def launched_options_parse(words):
    assert words[words.index("-m") + 1] == "textward"
    options_parse(words[words.index("-m") + 2 :])


class _Parsed(BaseException):
    pass


def script_takes(words):
    """Runs the script until its own parser has accepted the arguments."""
    script = ROOT / words[0]
    source = script.read_text(encoding="utf-8")
    if "parse_args(" not in source:
        assert len(words) == 1 or "sys.argv" in source
        return
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser):
        parse(parser, words[1:])
        raise _Parsed

    # Its neighbours share names with folders of the tests.
    neighbours = [path.stem for path in script.parent.glob("*.py")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(script.parent), *sys.path])
        patch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
        for name in neighbours:
            patch.delitem(sys.modules, name, raising=False)
        for name in _BUILDERS_NEED:
            patch.setitem(sys.modules, name, mock.MagicMock())
        try:
            with pytest.raises(_Parsed):
                runpy.run_path(str(script), run_name="__main__")
        finally:
            for name in neighbours:
                sys.modules.pop(name, None)


UNRUN = {
    "make": target_exists,
    "pip install": extras_exist,
    "python": script_takes,  # benchmarks and table builders, which need data that we don't ship
    "accelerate launch": launched_options_parse,
    "torchrun": launched_options_parse,
    "textward demo": lambda words: options_parse(["demo", *words]),  # tests/cli runs it
    "textward reproduce": lambda words: options_parse(["reproduce", *words]),  # tests/reproduction runs it
    "ray": lambda words: None,  # Ray's own command, which would start a cluster
}
