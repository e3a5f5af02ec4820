"""The `textward` command."""

import io
import logging
import sys

import typer

from textward.cli import llm
from textward.cli.audit import audit
from textward.cli.compare import compare
from textward.cli.data import data
from textward.cli.demo import demo
from textward.cli.explain import explain
from textward.cli.export import export
from textward.cli.guard import guard
from textward.cli.harden import harden
from textward.cli.listing import listing
from textward.cli.predict import predict
from textward.cli.reproduce import reproduce
from textward.cli.review import review
from textward.cli.serve import serve
from textward.cli.study import study
from textward.cli.sweep import sweep
from textward.errors import InputError
from textward.text.display import printable

app = typer.Typer(
    help="Find out how easily a text classifier is fooled by small edits, harden it, and attack it again.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo, audit, harden, guard, predict, explain, compare, review, serve, export, study, sweep, reproduce, data,
):  # fmt: skip
    app.command()(command)
app.command("list")(listing)
app.add_typer(llm.app, name="llm")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal can show every text
    log = logging.getLogger("textward")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="textward")
    except InputError as error:
        sys.stderr.write(f"Error: {printable(str(error))}\n")
        sys.exit(2)
