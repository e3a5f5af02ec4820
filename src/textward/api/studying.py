"""`study`: DisIB's two pictures, the codes and the words' significance, for models side by side."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from textward.api.explaining import explain
from textward.api.loading import load
from textward.api.page_files import page_destination, write_page
from textward.auditing.statistics import wilson_interval
from textward.data.classes import match_classes
from textward.data.columns import Column
from textward.data.dataset import Dataset, Example
from textward.data.labels import LabelMap
from textward.data.leakage import row_hash
from textward.data.reading import Source, read
from textward.data.sampling import Sample, draw_sample
from textward.errors import InputError
from textward.models.classifier import Classifier, as_fields
from textward.models.folder import BARE_MODEL
from textward.models.rule import Thresholds
from textward.options import check_precision, whole_number
from textward.report.studies import study_page
from textward.saliency.study import StudiedExample, StudiedModel, StudiedText, Study
from textward.text.display import quoted
from textward.text.edits import Fields

if TYPE_CHECKING:
    from textward.models.transformer import TransformerClassifier

EXAMPLES = 520  # as in the paper
_FEWEST, _MOST = 10, 5000
_TEXTS = 3
_READABLE_WORDS = range(5, 21)


def study(
    models: Any,
    data: Source,
    *,
    examples: int | str = EXAMPLES,
    text: str | Sequence[str | Fields] | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    text_column: Column | Sequence[Column] | None = None,
    pair_column: Column | None = None,
    label_column: Column | None = None,
    label_map: LabelMap | None = None,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
) -> Study:
    """Map each model's robust code on one sample of `data`, and weigh the words of a few texts. `out` names a page.

    `models` is one model or a list. `text` is a text, or a list of texts or of (text, pair); by default a few are
    taken from the sample. All is in float32 at any `precision`, and without noise.
    """
    check_precision(precision)
    seed = whole_number("--seed", seed, least=0)
    size = None if str(examples).lower() == "all" else whole_number("--examples", examples, least=_FEWEST)
    given = [as_fields(each) for each in _as_list(text)]
    page = None if out is None else page_destination("study", out)
    if not (named := _as_list(models)):
        raise InputError("Give at least one model to study.")
    dataset = read(
        data, text_column=text_column, pair_column=pair_column, label_column=label_column, label_map=label_map
    )
    loaded = [_with_weights(each, threshold=threshold, max_length=max_length, device=device) for each in named]
    classes = [match_classes(dataset.label_counts(), model.classes) for model in loaded]
    sample = _sample(dataset, loaded, size or len(dataset), seed)
    rows = [StudiedExample(row, first, pair, classes[0][str(label)]) for row, first, pair, label in sample.examples]
    _check_classes([row.label for row in rows])
    studied = [
        _studied(model, sample.examples, [own[str(row.label)] for row in sample.examples], seed)
        for model, own in zip(loaded, classes, strict=True)
    ]
    texts: list[tuple[Fields, str | None]] = [(fields, None) for fields in given]
    texts = texts or [(sample.examples[at].fields, rows[at].label) for at in _telling(sample.examples, studied)]
    validated = frozenset[int]().union(*(model.seen.validated for model in loaded))
    found = Study(
        data=dataset.name,
        seed=seed,
        left_out=len(dataset) - sample.label_rows.total(),
        validated=sum(row_hash(row.fields) in validated for row in sample.examples),
        unrecorded=[model.name for model in loaded if not model.seen.trained],
        examples=rows,
        models=studied,
        texts=[_weighed(fields, label, loaded) for fields, label in texts],
    )
    if page:
        write_page(page, study_page(found))
    return found


def _as_list(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def _with_weights(model: Any, **options: Any) -> TransformerClassifier:
    loaded = load(model, **options)

    from textward.models.transformer import TransformerClassifier  # torch takes seconds to import

    if loaded.guard and isinstance(getattr(loaded, "model", None), TransformerClassifier):
        raise InputError(
            f"{quoted(loaded.name, 300)} has a guard, which has no code of its own. Study the bare model "
            f"(FOLDER/{BARE_MODEL}, or .model in Python)."
        )
    if not isinstance(loaded, TransformerClassifier):
        raise InputError(
            f"A study looks inside a model, and {quoted(loaded.name, 300)} gives only its answers. "
            "Give a Hugging Face model, or a folder that harden wrote."
        )
    return loaded


def _sample(dataset: Dataset, models: Sequence[Classifier], size: int, seed: int) -> Sample:
    """Drawn plainly, so that the figures need no weights."""
    trained = frozenset[int]().union(*(model.seen.trained for model in models))
    sample = draw_sample(dataset.examples, size, seed, by_class=False, leave_out=trained)
    if (count := len(sample.examples)) < _FEWEST:
        others = f" besides the {len(dataset) - count:,} that a model was trained on" if count < len(dataset) else ""
        raise InputError(f"A study needs at least {_FEWEST} rows, and the data has {count}{others}. Give other rows.")
    if count > _MOST:
        raise InputError(f"{count:,} examples are too many for t-SNE. Give --examples {_MOST} or fewer.")
    return sample


def _check_classes(labels: Sequence[str]) -> None:
    if not 1 < len(set(labels)) < len(labels):
        raise InputError(
            f"A silhouette needs two classes, and some class with two rows. The sample has {len(labels):,} rows in "
            f"{len(set(labels)):,}. Raise --examples, or give other rows."
        )


def _studied(model: TransformerClassifier, rows: Sequence[Example], labels: list[str], seed: int) -> StudiedModel:
    from textward.models.codes import codes_and_scores
    from textward.saliency.code_map import flattened, silhouette  # scikit-learn is slow to import too

    codes, scores = codes_and_scores(model, [row.fields for row in rows])
    correct = [model.classes[answer] == label for answer, label in zip(model.rule.decide(scores), labels, strict=True)]
    accuracy = sum(correct) / len(rows)
    return StudiedModel(
        model=model.name,
        method=model.origin.method,
        space="features" if model.projection is None else "code",
        dimensions=codes.shape[1],
        silhouette=silhouette(codes, labels),
        accuracy=accuracy,
        interval=wilson_interval(accuracy, [1.0] * len(rows)),
        points=[(x, y) for x, y in flattened(codes, seed).round(4).tolist()],
        correct=correct,
    )


def _weighed(fields: Fields, label: str | None, models: Sequence[Classifier]) -> StudiedText:
    """A saturated model's shares are of next to nothing, so their total goes with them."""
    explanations = [explain(model, fields, method="significance") for model in models]
    return StudiedText(label, explanations, [each.significance_total or 0.0 for each in explanations])


def _telling(rows: Sequence[Example], models: Sequence[StudiedModel]) -> list[int]:
    """Short texts that every model gets right, so that all the bars speak for one class; and each class in turn."""

    def flaws(at: int) -> tuple[bool, bool, int]:
        words = sum(len(text.split()) for text in rows[at].fields)
        return not all(model.correct[at] for model in models), words not in _READABLE_WORDS, taken[rows[at].label]

    chosen: list[int] = []
    taken: Counter[str | None] = Counter()
    while len(chosen) < _TEXTS:
        chosen.append(min((at for at in range(len(rows)) if at not in chosen), key=flaws))
        taken[rows[chosen[-1]].label] += 1
    return chosen
