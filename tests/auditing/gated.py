"""Data on which an audit's outcome is known for every row, and the command line in this process."""

import logging
import sys

import pytest

from textward.cli.main import main

FIRM, FRAIL = "good great lovely superb funny", "good"


def known_rows(firm, frail):
    """For `keyword_model`. One word may change, which flips a frail row and never a firm one."""
    return [(f"{FIRM if row < firm else FRAIL} film {row}", "positive") for row in range(firm + frail)]


def command(monkeypatch, capsys, *arguments):
    """The exit status, standard output and standard error."""
    monkeypatch.setattr(sys, "argv", ["textward", *map(str, arguments)])
    monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)
    monkeypatch.setattr("logging.Logger.setLevel", lambda *_: None)
    monkeypatch.setattr(logging.getLogger("textward"), "propagate", True)
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code, *capsys.readouterr()
