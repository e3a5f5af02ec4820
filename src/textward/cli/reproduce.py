from typing import Annotated

from typer import Argument, Option

import textward
from textward.cli import options
from textward.cli.output import show, working
from textward.report.reproduced_text import tables_summary
from textward.reproduction.reproducing import OUT


def reproduce(
    tables: Annotated[
        list[str], Argument(metavar="TABLE...", help="From `list tables`; disib, textshield or all; or a .toml list.")
    ],
    data: Annotated[
        str | None, Option(metavar="FOLDER", help="Holds NAME/train.* and NAME/test.*. By default, the hub's sets.")
    ] = None,
    profile: Annotated[str, Option(metavar="cpu|paper", help="Small models and samples, or the papers'.")] = "cpu",
    out: Annotated[str, Option(metavar="FOLDER", help="For the models, runs and tables. Repeat to resume.")] = OUT,
    seeds: Annotated[str, Option(metavar="S1,S2,...", help="Train with each, and give the mean.")] = "0",
    only: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B,...", help="Run only cells of this data, model, method, guard, attack or measure."),
    ] = None,
    estimate: Annotated[bool, Option("--estimate", help="Only estimate the time.")] = False,
    no_run: Annotated[bool, Option("--no-run", help="Fill the tables from the results that --out has.")] = False,
    workers: Annotated[int | None, Option(help="Jobs at a time.")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run the jobs on this Ray cluster.")] = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Rebuild the papers' tables, or your own, with our figures beside the published ones."""
    keywords = options.passed_on(locals(), "only")
    with working():
        found = textward.reproduce(**keywords, only=only or ())
    if as_json or not estimate:
        show(found.model_dump(), tables_summary(found, out), as_json)
