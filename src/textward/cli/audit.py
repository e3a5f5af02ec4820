import sys
from typing import Annotated

from typer import Exit, Option

import textward
from textward.api.aids import MASKED_MODEL, PARAPHRASER, SENTENCE_ENCODER
from textward.cli import options
from textward.cli.output import show, working
from textward.report.gates import gate_message
from textward.report.terminal import audit_summary

_AIDS = "Models that some attacks consult"
_GATES = "Gating a CI job"
_SCALE = "Spreading the work (needs the ray extra)"


def audit(
    model: options.Model,
    data: options.Data,
    attack: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Default: auto. Repeat it to run several in turn. Or your own module:function."),
    ] = None,
    limits: Annotated[
        str | None,
        Option(metavar="NAME", help="What counts as a small edit: standard (default), strict, stock or textdefender."),
    ] = None,
    examples: Annotated[
        str | None, Option(metavar="N|all", help="Rows to sample. Default: 200, or all in a replay.")
    ] = None,
    effort: Annotated[
        str | None, Option(metavar="quick|normal|thorough", help="How long to try each text. Default: normal.")
    ] = None,
    max_changed: Annotated[
        float | None, Option(metavar="SHARE", help="Of the words; standard limits have 0.2.")
    ] = None,
    max_queries: Annotated[int | None, Option(help="Most texts sent for one example.")] = None,
    synonyms: Annotated[str | None, Option(metavar="FILE", help="A synonym table or word vectors.")] = None,
    only_class: Annotated[str | None, Option(metavar="CLASS", help="Attack only the rows of this class.")] = None,
    target: Annotated[str | None, Option(metavar="CLASS", help="Only this answer counts as fooled.")] = None,
    replay: Annotated[
        str | None,
        Option(metavar="RUN|FILE", help="Don't search: score texts made against another model. The weaker test."),
    ] = None,
    protect: Annotated[list[str] | None, Option(metavar="PHRASE", help="Never edit this. May be repeated.")] = None,
    edit: Annotated[
        str | None, Option(metavar="text|pair|both", help="Which text of a pair may change. Default: both.")
    ] = None,
    min_accuracy: Annotated[
        float | None,
        Option(metavar="SHARE", help="Exit 1 unless the whole 95% interval reaches this.", rich_help_panel=_GATES),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="RUN", help="An earlier run, for --max-fall.", rich_help_panel=_GATES)
    ] = None,
    max_fall: Annotated[
        float | None,
        Option(metavar="SHARE", help="Exit 1 unless any fall is shown to be within this.", rich_help_panel=_GATES),
    ] = None,
    accept: Annotated[
        list[str] | None,
        Option(metavar="DOUBT", help="Gate in spite of this, such as replayed. Repeatable.", rich_help_panel=_GATES),
    ] = None,
    junit: Annotated[
        str | None, Option(metavar="FILE", help="Write the gates as JUnit XML.", rich_help_panel=_GATES)
    ] = None,
    sentence_encoder: Annotated[str, Option(help="Hub name or folder.", rich_help_panel=_AIDS)] = SENTENCE_ENCODER,
    masked_model: Annotated[str, Option(help="Hub name or folder.", rich_help_panel=_AIDS)] = MASKED_MODEL,
    paraphraser: Annotated[str, Option(help="Hub name or folder.", rich_help_panel=_AIDS)] = PARAPHRASER,
    seed: options.Seed = 0,
    out: Annotated[
        str | None, Option(metavar="RUN", help="Folder for the run and its report. Repeat to resume.")
    ] = None,
    text_column: options.TextColumn = None,
    pair_column: options.PairColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    id_column: options.IdColumn = None,
    no_text: Annotated[
        bool, Option("--no-text", help="Keep the data's texts out of the run, its report and all messages.")
    ] = False,
    labels: options.Labels = None,
    threshold: options.Threshold = None,
    max_length: options.MaxLength = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    workers: Annotated[
        int | None, Option(metavar="N", help="Processes, each with its own model.", rich_help_panel=_SCALE)
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use this Ray cluster: HOST:PORT or auto.", rich_help_panel=_SCALE)
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure how much of a model's accuracy is left under small edits."""
    keywords = options.passed_on(locals(), "attack")
    with working():
        run = textward.audit(**keywords, attacks=attack or (), progress=True)
    show(run.summary.model_dump(), audit_summary(run), as_json)
    if as_json:
        sys.stderr.writelines(f"{gate_message(run, gate)}\n" for gate in run.summary.gates)
    if run.summary.passed is False:
        raise Exit(1)
