"""`audit`: attack a model on a sample of the data."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any, Literal

from textward.api.loading import load
from textward.attacks.limits import LIMITS_VERSION, named_limits
from textward.attacks.recipes import find_recipes
from textward.auditing.checks import noise_notice
from textward.auditing.folder import REPORT, check_run_destination, writing_run
from textward.auditing.records import Population, Run, Settings
from textward.auditing.runner import Audit
from textward.auditing.trial import Plan
from textward.data.classes import in_model_classes
from textward.data.columns import Column
from textward.data.dataset import Dataset, Example
from textward.data.labels import LabelMap
from textward.data.reading import Source, read
from textward.data.sampling import draw_sample
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.rule import Thresholds
from textward.options import check_precision, several, whole_number
from textward.report.pages import audit_page
from textward.report.progress import audit_progress
from textward.storage import folder_path, replace_file
from textward.text.lexicon import load_lexicon

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def audit(
    model: Any,
    data: Source,
    *,
    attacks: str | Iterable[str] = (),
    limits: str = "standard",
    examples: int | Literal["all"] | str = 200,
    max_changed: float | None = None,
    max_queries: int | None = None,
    synonyms: str | os.PathLike[str] | None = None,
    protect: str | Iterable[str] = (),
    sentence_encoder: str = SENTENCE_ENCODER,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    text_column: Column | Sequence[Column] | None = None,
    pair_column: Column | None = None,
    label_column: Column | None = None,
    label_map: LabelMap | None = None,
    labels: str | Sequence[str] | None = None,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
    progress: bool | None = None,
) -> Run:
    """Measure how much of a model's accuracy is left under small edits.

    Several `attacks` run in turn, each on the examples still standing. With `out`, the run and its report are kept
    in that folder, and repeating the call resumes it. The options are those of `textward audit`.
    """
    check_precision(precision)
    seed = whole_number("--seed", seed, least=0)
    size = None if str(examples).lower() == "all" else whole_number("--examples", examples, least=1)
    max_queries = None if max_queries is None else whole_number("--max-queries", max_queries, least=1)
    recipes = find_recipes(several(attacks))
    lexicon = load_lexicon(None if synonyms is None else os.fspath(synonyms))
    chosen_limits = named_limits(limits, lexicon, max_changed, tuple(sorted(set(several(protect)))))
    path = None if out is None else folder_path(out)
    if path:
        check_run_destination(path)
    dataset = read(
        data, text_column=text_column, pair_column=pair_column, label_column=label_column, label_map=label_map
    )
    loaded = load(model, labels=labels, threshold=threshold, max_length=max_length, device=device).configured(seed=seed)
    is_random = loaded.noise_free() is not loaded
    classifier = loaded if chosen_limits.stock else loaded.noise_free()
    dataset = in_model_classes(dataset, classifier.classes)
    size = min(size or len(dataset), len(dataset))
    sample, population = _sample(dataset, classifier, size, seed, by_class=not chosen_limits.stock)
    similarity = None
    if any(recipe.needs_similarity for recipe in recipes):
        from textward.models.sentences import SentenceEncoder  # torch takes seconds to import

        similarity = SentenceEncoder(str(sentence_encoder), device)
    settings = Settings(
        model=classifier.name,
        model_fingerprint=classifier.fingerprint(),
        classes=list(classifier.classes),
        thresholds=classifier.rule.thresholds,
        max_length=classifier.max_length,
        precision=precision,
        data=dataset.name,
        data_fingerprint=dataset.fingerprint(),
        labels=list(dict.fromkeys(str(example.label) for example in dataset)),
        examples=size,
        seed=seed,
        attacks=[recipe.name for recipe in recipes],
        limits=chosen_limits.name,
        limits_version=LIMITS_VERSION,
        max_changed=chosen_limits.max_changed,
        max_queries=max_queries,
        protect=list(chosen_limits.protect),
        lexicon=lexicon.name,
        lexicon_fingerprint=lexicon.fingerprint,
        sentence_encoder=str(sentence_encoder) if similarity else None,
    )
    plan = Plan(classifier, recipes, chosen_limits, max_queries, seed, single_draw=is_random and chosen_limits.stock)
    job = Audit(
        plan, sample, settings, population, similarity, [noise_notice(chosen_limits.stock)] if is_random else []
    )
    with (
        writing_run(path) if path else nullcontext() as folder,
        audit_progress(len(sample), progress) as advance,
    ):
        run = job.run(folder, advance)
        if folder:
            replace_file(folder.path / REPORT, audit_page(run))
    return run


def _sample(
    dataset: Dataset, classifier: Classifier, size: int, seed: int, *, by_class: bool
) -> tuple[list[Example], Population]:
    sample = draw_sample(dataset.examples, size, seed, by_class=by_class, leave_out=classifier.seen.trained)
    if not sample.examples:
        raise InputError(
            f"The model was trained on all {len(dataset):,} rows of this data, so an audit would flatter it. "
            "Audit it on other rows."
        )
    class_rows = {str(label): count for label, count in sample.label_rows.items()}
    left_out = len(dataset) - sample.label_rows.total()
    return sample.examples, Population(class_rows=class_rows, left_out=left_out, weighted=sample.weighted)
