"""`audit`: attack a model on a sample of the data."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any, Literal

from textward.api.aids import MASKED_MODEL, PARAPHRASER, SENTENCE_ENCODER, load_aids
from textward.api.attack_choice import AttackChoice, Attacks
from textward.api.loading import load
from textward.attacks.limits import LIMITS_VERSION, named_limits
from textward.attacks.requests import Aid
from textward.auditing.checks import noise_notice
from textward.auditing.feasibility import check_feasible
from textward.auditing.folder import REPORT, check_run_destination, writing_run
from textward.auditing.plan import EFFORTS, Plan
from textward.auditing.records import Population, Run, Settings
from textward.auditing.runner import Audit
from textward.data.classes import in_model_classes, named_class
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
from textward.text.display import listed, quoted
from textward.text.lexicon import load_lexicon


def audit(
    model: Any,
    data: Source,
    *,
    attacks: Attacks = (),
    limits: str = "standard",
    examples: int | Literal["all"] | str = 200,
    effort: str = "normal",
    max_changed: float | None = None,
    max_queries: int | None = None,
    synonyms: str | os.PathLike[str] | None = None,
    only_class: str | int | None = None,
    target: str | int | None = None,
    protect: str | Iterable[str] = (),
    sentence_encoder: str = SENTENCE_ENCODER,
    masked_model: str = MASKED_MODEL,
    paraphraser: str = PARAPHRASER,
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

    Several `attacks` run in turn, each on the examples still standing; one may be a function from a word to its
    replacements. With `out`, the run and its report are kept
    in that folder, and repeating the call resumes it. The options are those of `textward audit`.
    """
    check_precision(precision)
    seed = whole_number("--seed", seed, least=0)
    size = None if str(examples).lower() == "all" else whole_number("--examples", examples, least=1)
    max_queries = None if max_queries is None else whole_number("--max-queries", max_queries, least=1)
    if not isinstance(effort, str) or effort not in EFFORTS:
        raise InputError(f"Unknown effort {quoted(effort)}. Choose from {listed(EFFORTS)}.")
    choice = AttackChoice(attacks)
    recipes = choice.recipes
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
    classifier = loaded if chosen_limits.published else loaded.noise_free()
    dataset = in_model_classes(dataset, classifier.classes)
    only_class = named_class("--only-class", only_class, classifier.classes, label_map)
    target = named_class("--target", target, classifier.classes, label_map)
    rows = _rows_to_attack(dataset, only_class, target)
    size = min(size or len(rows), len(rows))
    sample, population = _sample(rows, classifier, size, seed, by_class=not chosen_limits.published)
    by_words = [recipe for recipe in recipes if not recipe.sentence_rule]
    single_draw = is_random and chosen_limits.published
    uses_gradient = any(recipe.uses("gradient") for recipe in recipes)
    plan = Plan(
        classifier,
        recipes=by_words or recipes,
        apart=[recipe for recipe in recipes if recipe.sentence_rule and by_words],
        limits=chosen_limits,
        effort=effort,
        max_queries=max_queries,
        seed=seed,
        target=None if target is None else classifier.classes.index(target),
        single_draw=single_draw,
        gradient=classifier.gradient("float32" if single_draw else precision) if uses_gradient else None,
    )
    check_feasible(plan, sample)
    given: dict[Aid, str] = {"similarity": sentence_encoder, "masked_words": masked_model, "paraphrases": paraphraser}
    aids = {aid: str(name) for aid, name in given.items() if plan.consults(aid)}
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
        sentence_encoder=aids.get("similarity"),
        masked_model=aids.get("masked_words"),
        paraphraser=aids.get("paraphrases"),
        effort=effort,
        only_class=only_class,
        target=target,
        sentence_level=[recipe.name for recipe in recipes if recipe.sentence_rule],
        vouched=[recipe.name for recipe in recipes if recipe.vouched],
        sources_fingerprint=choice.sources_fingerprint(dataset.examples),
    )
    notices = [noise_notice(chosen_limits.published)] if is_random else []
    job = Audit(plan, sample, settings, population, load_aids(aids, device), notices)
    with (
        writing_run(path) if path else nullcontext() as folder,
        audit_progress(len(sample), progress) as advance,
    ):
        run = job.run(folder, advance)
        if folder:
            replace_file(folder.path / REPORT, audit_page(run))
    return run


def _rows_to_attack(dataset: Dataset, only_class: str | None, target: str | None) -> list[Example]:
    """Rows of the target class are there already."""
    if only_class is not None and only_class == target:
        raise InputError(f"--only-class and --target both name {quoted(target)}. The target is the class to pass for.")
    rows = [row for row in dataset if row.label != target and only_class in (None, row.label)]
    if not rows:
        wanted = f"the class {quoted(only_class)}" if only_class is not None else f"a class other than {quoted(target)}"
        raise InputError(f"The data has no row of {wanted}.")
    return rows


def _sample(
    rows: Sequence[Example], classifier: Classifier, size: int, seed: int, *, by_class: bool
) -> tuple[list[Example], Population]:
    sample = draw_sample(rows, size, seed, by_class=by_class, leave_out=classifier.seen.trained)
    if not sample.examples:
        raise InputError(
            f"The model was trained on all {len(rows):,} rows of this data, so an audit would flatter it. "
            "Audit it on other rows."
        )
    class_rows = {str(label): count for label, count in sample.label_rows.items()}
    left_out = len(rows) - sample.label_rows.total()
    return sample.examples, Population(class_rows=class_rows, left_out=left_out, weighted=sample.weighted)
