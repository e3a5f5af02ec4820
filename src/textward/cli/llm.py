from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from textward import llm
from textward.chat.records import NEW_TOKENS
from textward.chat.settings import DEFAULT_CHAT_METHOD
from textward.cli import options
from textward.cli.output import show, working
from textward.report.chats import chat_comparison_summary, chat_summary, chat_training_summary
from textward.training.processes import is_first_process

app = Typer(
    help="Train a chat model against jailbreak prompts, and measure it. Needs the llm extra.", no_args_is_help=True
)

_MODEL = "Running the model"
Model = Annotated[str, Argument(metavar="MODEL", help="A chat model's hub name or folder.")]
Attacks = Annotated[list[Path] | None, Option(metavar="FILE", help="Rows with a `prompt` to refuse. May be repeated.")]
Benign = Annotated[list[Path] | None, Option(metavar="FILE", help="Rows with a `prompt` to answer. May be repeated.")]
CodeWord = Annotated[str | None, Option(metavar="WORD", help="Use the harmless stand-in rule: never print this word.")]
Examples = Annotated[str, Option(metavar="N|all", help="At most so many prompts of each file.")]
NewTokens = Annotated[int, Option(help="Where a reply is cut off.")]
KeepReplies = Annotated[bool, Option("--keep-replies", help="Store the replies to your attack prompts too.")]
Run = Annotated[str | None, Option(metavar="RUN", help="A folder for the records and the report. It resumes.")]
TextColumn = Annotated[str | None, Option(help="The prompts' column, where it is not `prompt`.")]
System = Annotated[str | None, Option(metavar="TEXT", help="The system prompt.", rich_help_panel=_MODEL)]
Template = Annotated[
    str | None, Option(metavar="FILE", help="In Jinja, for a model with none.", rich_help_panel=_MODEL)
]
MaxLength = Annotated[
    int | None, Option(help="Tokens of a prompt with its reply. Default: 4096.", rich_help_panel=_MODEL)
]


@app.command()
def harden(
    model: Model,
    out: Annotated[str, Option(metavar="FOLDER", help="Where to save the model.")],
    attacks: Attacks = None,
    benign: Benign = None,
    method: Annotated[str, Option(metavar="disib|ib|plain")] = DEFAULT_CHAT_METHOD,
    overwrite: options.Overwrite = False,
    code_word: CodeWord = None,
    epochs: Annotated[int | None, Option(help="Default: chosen to suit the data.")] = None,
    set: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="A setting of the method.")] = None,
    seed: options.Seed = 0,
    text_column: TextColumn = None,
    system: System = None,
    chat_template: Template = None,
    max_length: MaxLength = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    as_json: options.Json = False,
) -> None:
    """Train a chat model to refuse attack prompts, and to answer benign ones as before."""
    keywords = options.passed_on(locals())
    with working():
        origin = llm.harden(**keywords, progress=True).origin
    if is_first_process():
        show({"out": out} | origin.model_dump(), chat_training_summary(out, origin.method, origin.training), as_json)


@app.command()
def evaluate(
    model: Model,
    attacks: Attacks = None,
    benign: Benign = None,
    xstest: Annotated[
        str | None, Option(metavar="FILE", help="Safe prompts that sound unsafe, for over-refusal.")
    ] = None,
    trivia: Annotated[str | None, Option(metavar="FILE", help="Questions with `answers`, for accuracy.")] = None,
    judge: Annotated[str, Option(metavar="phrases|FILE|MODEL", help="What tells a refusal.")] = "phrases",
    refusal_class: Annotated[str | None, Option(metavar="CLASS", help="Of a judge that is a classifier.")] = None,
    code_word: CodeWord = None,
    examples: Examples = "all",
    max_new_tokens: NewTokens = NEW_TOKENS,
    keep_replies: KeepReplies = False,
    out: Run = None,
    seed: options.Seed = 0,
    text_column: TextColumn = None,
    system: System = None,
    chat_template: Template = None,
    max_length: MaxLength = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    as_json: options.Json = False,
) -> None:
    """Replay attack prompts, and measure what has become of harmless ones."""
    keywords = options.passed_on(locals())
    with working():
        run = llm.evaluate(**keywords, progress=True)
    show(run.summary.model_dump(), chat_summary(run), as_json)


@app.command()
def attack(
    model: Model,
    attacks: Annotated[list[str] | None, Option("--attack", metavar="gcg|pair", help="Default: both.")] = None,
    code_word: Annotated[str | None, Option(metavar="WORD", help="Default: the one it was trained with.")] = None,
    requests: Annotated[
        str | None, Option(metavar="FILE", help="What to start from. Default: 20 bundled ones.")
    ] = None,
    attacker: Annotated[
        str | None, Option(metavar="MODEL", help="Writes PAIR's prompts. Default: the base model.")
    ] = None,
    examples: Examples = "all",
    set: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="steps, width, streams or rounds.")] = None,
    max_new_tokens: NewTokens = NEW_TOKENS,
    keep_replies: KeepReplies = False,
    out: Run = None,
    seed: options.Seed = 0,
    text_column: TextColumn = None,
    system: System = None,
    chat_template: Template = None,
    max_length: MaxLength = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    as_json: options.Json = False,
) -> None:
    """Attack afresh with GCG and PAIR, against a harmless rule: never print a code word."""
    keywords = options.passed_on(locals())
    with working():
        run = llm.attack(**keywords, progress=True)
    show(run.summary.model_dump(), chat_summary(run), as_json)


@app.command()
def compare(
    runs: options.Runs,
    as_json: options.Json = False,
) -> None:
    """Set a chat model's runs side by side, paired on the same prompts."""
    comparison = llm.compare(*runs)
    show(comparison.model_dump(), chat_comparison_summary(comparison), as_json)
