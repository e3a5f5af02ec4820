from typing import Annotated

from typer import Argument, Option

import textward
from textward.cli import options
from textward.cli.output import show
from textward.report.reviews import review_summary


def review(
    run: Annotated[str, Argument(metavar="RUN", help="The folder of a finished audit.")],
    out: Annotated[
        str | None,
        Option(metavar="FILE", help="Default: successes.csv or blind.csv in RUN. With --verdicts, a JSON file."),
    ] = None,
    blind: Annotated[
        bool, Option("--blind", help="Write a shuffled sample, with originals mixed in, for people to label.")
    ] = False,
    examples: Annotated[int | None, Option(metavar="N", help="Successes in the blind sample. Default: 50.")] = None,
    seed: options.Seed = 0,
    verdicts: Annotated[
        list[str] | None, Option(metavar="FILE", help="Rescore from a filled-in sheet. Repeat it for each person.")
    ] = None,
    label_map: Annotated[str | None, Option(metavar="THEIRS=CLASS,...", help="Rename people's verdicts.")] = None,
    as_json: options.Json = False,
) -> None:
    """Write a run's successes for people to read, or read their verdicts back."""
    result = textward.review(**options.passed_on(locals()))
    show(result.model_dump(mode="json"), review_summary(result), as_json)
