"""Self-contained HTML pages for an audit and for a comparison."""

from base64 import b64encode
from collections import Counter
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from textward.auditing.records import Comparison, Run
from textward.report import comparisons, evaluation, gates, limits, tallies, wording
from textward.report.apart import apart_results
from textward.report.chart import curve
from textward.report.examples import embedded_examples
from textward.report.excerpts import WHOLE_TEXT, change
from textward.report.names import short_name
from textward.report.stages import turns
from textward.report.survivors import survivor_notes

_LONGEST_VALUE = 2000
_OPENING_BYTES = 100_000


def audit_page(run: Run) -> str:
    # A sentence-level edit is a span of any length, so it can't be counted or tallied as a word.
    only_sentences = limits.only_sentences(run.settings)
    steps = [] if only_sentences or run.settings.replay else tallies.accuracy_by_edits(run)
    with_words = not (only_sentences or run.settings.no_text)
    return render(
        "audit.html",
        script=_asset("examples.js"),
        run=run,
        outcomes=Counter(record.outcome for record in run.records),
        only_sentences=only_sentences,
        with_words=with_words,
        measure=wording.measure(run.settings),
        attacked=wording.attacked(run.settings.replay),
        survivors=survivor_notes(run),
        curve=curve(steps) if steps else None,
        classes=sorted(
            run.summary.classes.items(),
            key=lambda item: (item[1].accuracy_under_attack is None, item[1].accuracy_under_attack),
        ),
        turns=turns(run),
        apart=apart_results(run),
        words=tallies.exploited_words(run.records) if with_words else [],
        examples=embedded_examples(run.records),
        whole_text=WHOLE_TEXT,
    )


def comparison_page(comparison: Comparison) -> str:
    classes = list(dict.fromkeys(name for run in comparison.runs for name in run.classes))
    return render(
        "comparison.html",
        script=None,
        comparison=comparison,
        classes=classes,
        attacked=wording.attacked(comparison.replay),
    )


def is_page_of(kind: str, path: Path) -> bool:
    """Whether the file is an earlier "comparison" or "explanation" of ours, which may be replaced."""
    if not path.is_file():
        return False
    with path.open("rb") as page:
        return f'<p class="brand">textward <span>{kind}'.encode() in page.read(_OPENING_BYTES).lower()


def render(template: str, script: Markup | None, **values: object) -> str:
    style = _asset("page.css")
    policy = (
        f"default-src 'none'; style-src {inline_source(style)}; script-src {inline_source(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return _environment().get_template(template).render(values, style=style, script=script, policy=Markup(policy))


def _asset(name: str) -> Markup:
    return Markup((files("textward.report") / "templates" / name).read_text(encoding="utf-8"))


def inline_source(code: str | None) -> str:
    """The Content-Security-Policy source that allows exactly this inline code."""
    return f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'" if code else "'none'"


def _tamed(value: object) -> object:
    """Applied to all that a template prints, so that no field can be forgotten."""
    return short_name(value, _LONGEST_VALUE) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("textward.report"),
        autoescape=True,
        finalize=_tamed,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording, limits=limits, comparisons=comparisons, evaluation=evaluation, gates=gates, change=change
    )
    environment.filters.update(
        percent=wording.percent,
        percent_range=wording.percent_range,
        counted=wording.counted,
        short_name=short_name,
        position=lambda share: f"{share:.2%}",
        number=lambda value, digits=0: "n/a" if value is None else f"{value:,.{digits}f}",
    )
    return environment
