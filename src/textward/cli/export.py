from typing import Annotated

from typer import Option

import textward
from textward.cli import options
from textward.cli.output import show, working
from textward.text.display import printable


def export(
    model: options.Model,
    out: Annotated[str, Option(metavar="FOLDER", help="Where to write the export.")],
    int8: Annotated[bool, Option("--int8", help="Smaller and quicker, with slightly different scores.")] = False,
    check: Annotated[
        str | None, Option(metavar="FILE", help="Texts to compare it with the original on. Default: a bundled sample.")
    ] = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    pair_column: options.PairColumn = None,
    label_column: options.LabelColumn = None,
    threshold: options.Threshold = None,
    max_length: options.MaxLength = None,
    as_json: options.Json = False,
) -> None:
    """Write a model, with its guard, as ONNX that runs without torch."""
    keywords = options.passed_on(locals())
    with working():
        made = textward.export(**keywords, progress=True)
    found = made.agreement
    lines = [
        f"Exported in {made.precision} to {out} ({made.megabytes:,.1f} MB).",
        f"It gives the original's answer on {found.same_answers:,} of {found.texts:,} texts from {made.checked_on}. "
        f"Probabilities differ by {found.largest_difference:.2g} at most, and {found.mean_difference:.2g} on average.",
    ]
    if int8:
        lines.append(f"Its scores are not the original's, so audit the export itself: textward audit {out} DATA")
    show({"out": out} | made.model_dump(), "\n".join(map(printable, lines)), as_json)
