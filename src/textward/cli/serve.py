from typing import Annotated

from typer import Option

import textward
from textward.api.serving import HOST, PORT
from textward.cli import options
from textward.cli.output import working
from textward.serving.access import KEY_VARIABLE
from textward.serving.limits import Limits

_LIMITS = "Limits"


def serve(
    model: options.Model,
    host: Annotated[str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")] = HOST,
    port: Annotated[int, Option(help="0 takes a free one.")] = PORT,
    api_key_file: Annotated[
        str | None, Option(metavar="FILE", help=f"Holds the key that clients must send. Or set {KEY_VARIABLE}.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Also answer to this Host, as behind a proxy. * is any.")
    ] = None,
    max_body: Annotated[int, Option(help="Bytes in a request.", rich_help_panel=_LIMITS)] = Limits.max_body,
    max_texts: Annotated[int, Option(help="Texts in a request.", rich_help_panel=_LIMITS)] = Limits.max_texts,
    max_characters: Annotated[int, Option(help="In a text.", rich_help_panel=_LIMITS)] = Limits.max_characters,
    max_queue: Annotated[int, Option(help="Texts that may wait.", rich_help_panel=_LIMITS)] = Limits.max_queue,
    labels: options.Labels = None,
    threshold: options.Threshold = None,
    max_length: options.MaxLength = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
) -> None:
    """Answer predictions over HTTP."""
    with working():
        textward.serve(model, **options.passed_on(locals(), "model"))
