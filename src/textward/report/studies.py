"""A study in the terminal and as a page."""

from collections import Counter
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.text import Text

from textward.report.names import series, short_name
from textward.report.pages import render
from textward.report.terminal import table
from textward.report.wording import counted, percent, percent_range
from textward.saliency.study import StudiedModel, StudiedText, Study

_COLOURS = 10  # in page.css
_MOST_WORDS = 40


class WordBars(NamedTuple):
    words: list[tuple[str, list[float | None]]]
    """Each with its significance for each model; None where a model does not read so far."""
    largest: float
    left_out: int


def study_page(study: Study) -> str:
    counts = Counter(example.label for example in study.examples)
    coloured = sorted(label for label, _ in counts.most_common(_COLOURS))
    return render(
        "study.html",
        script=None,
        study=study,
        notes=_notes(study),
        counts=counts,
        colours={label: index for index, label in enumerate(coloured)},
        space=_space,
        bars=_bars,
    )


def study_summary(study: Study, page: str) -> RenderableType:
    rows = [
        (each.model, _space(each), f"{each.silhouette:.3f}", percent(each.accuracy), percent_range(each.interval))
        for each in study.models
    ]
    return Group(
        table(("Model", "Studied by", "Silhouette", "Accuracy", "95% interval"), rows),
        Text(),
        Text(" ".join(_notes(study))),
        Text(f"Page: {short_name(page, 300)}"),
    )


def _space(model: StudiedModel) -> str:
    kind = "its robust code" if model.space == "code" else "its last features, as it has no code"
    return f"{kind} ({counted(model.dimensions, 'dimension')})"


def _notes(study: Study) -> list[str]:
    notes = [f"Every model saw the same {counted(len(study.examples), 'example')}, without noise."]
    if study.left_out:
        notes.append(f"The sample leaves out {counted(study.left_out, 'row')} that a model was trained on.")
    if study.validated:
        notes.append(f"It holds {counted(study.validated, 'validation row')}, which helped to choose a model's epoch.")
    if study.unrecorded:
        notes.append(f"It is not known which rows trained {series(study.unrecorded)}, so some may be in the sample.")
    return [*notes, "Well-parted classes do not show that a model is hard to fool. Only an audit does."]


def _bars(text: StudiedText) -> WordBars:
    """The strongest words, in the text's order. Models may read more or less of it, so words are matched by place."""
    by_model = [
        {
            (word.field, word.start, word.text): value
            for word, value in zip(each.words, each.maps["significance"], strict=True)
        }
        for each in text.explanations
    ]
    places = sorted(set().union(*by_model))
    strengths = {place: max(abs(values.get(place, 0)) for values in by_model) for place in places}
    shown = sorted(sorted(places, key=strengths.__getitem__, reverse=True)[:_MOST_WORDS])
    words = [(place[2], [values.get(place) for values in by_model]) for place in shown]
    return WordBars(words, max(strengths.values(), default=0) or 1, len(places) - len(shown))
