"""Arguments and options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option

_DATA = "Reading the data"
_MODEL = "Running the model"

Model = Annotated[str, Argument(metavar="MODEL", help="A hub name, a model folder, module:object or an HTTP URL.")]
Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="CSV, TSV, Excel, JSON, JSON Lines, Parquet, lines of text, a folder for each class, a saved Hugging Face "
        "data set, or hf:NAME:SPLIT. Name a sheet, key or split after a colon, as in book.xlsx:Sheet2.",
    ),
]
Runs = Annotated[list[str], Argument(metavar="RUN RUN...", help="Each is compared with the first.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier model in FOLDER.")]
Seed = Annotated[int, Option(help="Fixes every random choice.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value and nothing else.")]

TextColumn = Annotated[
    list[str] | None, Option(help="Name or position from 0. Repeat it to join columns.", rich_help_panel=_DATA)
]
PairColumn = Annotated[str | None, Option(help="The second text of a pair.", rich_help_panel=_DATA)]
LabelColumn = Annotated[
    str | None, Option(help="Name or position from 0, or 'none' if there are no labels.", rich_help_panel=_DATA)
]
IdColumn = Annotated[str | None, Option(help="The column that identifies each row.", rich_help_panel=_DATA)]
LabelMap = Annotated[str | None, Option(metavar="DATA=MODEL,...", help="Rename labels.", rich_help_panel=_DATA)]

Labels = Annotated[
    str | None, Option(metavar="A,B,...", help="The classes of a bare function, in order.", rich_help_panel=_MODEL)
]
Threshold = Annotated[
    list[str] | None,
    Option(metavar="CLASS=P", help="Answer CLASS when its probability reaches P.", rich_help_panel=_MODEL),
]
MaxLength = Annotated[int | None, Option(help="Tokens to read of each text.", rich_help_panel=_MODEL)]
Device = Annotated[str | None, Option(help="Such as cpu or cuda:0. CUDA is used when present.", rich_help_panel=_MODEL)]
Precision = Annotated[
    str, Option(metavar="auto|float32", help="float32 turns reduced precision off.", rich_help_panel=_MODEL)
]


def passed_on(arguments: dict[str, Any], *but: str) -> dict[str, Any]:
    """A command's arguments as the keywords of its Python form, which has the same names."""
    return {name: value for name, value in arguments.items() if name not in ("as_json", *but)}
