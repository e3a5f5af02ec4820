"""`audit`: attack a model on a sample of the data."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from textward.api.aids import MASKED_MODEL, PARAPHRASER, SENTENCE_ENCODER, load_aids
from textward.api.attack_choice import AttackChoice, Attacks
from textward.api.audit_rows import edited_field, hidden_phrases, labelled_rows, row_ids, unlabelled_rows
from textward.api.gating import Gates
from textward.api.loading import load
from textward.api.replaying import ReplayRequest
from textward.api.runs import carried_out, model_settings
from textward.api.spreading import LimitsGiven, Spread
from textward.attacks.limits import LIMITS_VERSION, named_limits
from textward.attacks.requests import Aid
from textward.auditing.checks import noise_notice, reading_notices
from textward.auditing.feasibility import check_feasible
from textward.auditing.folder import RunFolder
from textward.auditing.plan import EFFORTS, Terms
from textward.auditing.privacy import Discretion
from textward.auditing.records import Run, Settings
from textward.auditing.runner import Audit
from textward.data.classes import in_model_classes, named_class
from textward.data.columns import Column
from textward.data.labels import LabelMap
from textward.data.reading import Source, read
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.proofs import Certifier
from textward.models.rule import Thresholds
from textward.options import check_choice, check_precision, several, whole_number
from textward.storage import folder_path
from textward.text.lexicon import load_lexicon

_EXAMPLES = 200


def audit(
    model: Any,
    data: Source,
    *,
    attacks: Attacks = (),
    limits: str | None = None,
    examples: int | Literal["all"] | str | None = None,
    effort: str | None = None,
    max_changed: float | None = None,
    max_queries: int | None = None,
    synonyms: str | os.PathLike[str] | None = None,
    only_class: str | int | None = None,
    target: str | int | None = None,
    replay: Run | Source | None = None,
    protect: str | Iterable[str] = (),
    edit: str | None = None,
    min_accuracy: float | None = None,
    baseline: Run | str | os.PathLike[str] | None = None,
    max_fall: float | None = None,
    accept: str | Iterable[str] = (),
    junit: str | os.PathLike[str] | None = None,
    sentence_encoder: str = SENTENCE_ENCODER,
    masked_model: str = MASKED_MODEL,
    paraphraser: str = PARAPHRASER,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    text_column: Column | Sequence[Column] | None = None,
    pair_column: Column | None = None,
    label_column: Column | None = None,
    label_map: LabelMap | None = None,
    id_column: Column | None = None,
    no_text: bool = False,
    labels: str | Sequence[str] | None = None,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    progress: bool | None = None,
) -> Run:
    """Measure how much of a model's accuracy is left under small edits.

    Several `attacks` run in turn, each on the examples still standing; one may be a function from a word to its
    replacements. With `out`, the run and its report are kept in that folder, and repeating the call resumes it.
    The options are those of `textward audit`: by default "standard" limits, "normal" effort and 200 examples.

    With `replay`, a run or a file of adversarial texts, nothing is searched for: the model is scored on all of those.
    A gate (`min_accuracy`, or `baseline` with `max_fall`) raises nothing: its result is `run.summary.passed`.
    `workers` spreads the examples over so many processes, and `ray` over the Ray cluster at that address.
    """
    check_precision(precision)
    seed = whole_number("--seed", seed, least=0)
    examples = examples if examples is not None else _EXAMPLES if replay is None else "all"
    size = None if str(examples).lower() == "all" else whole_number("--examples", examples, least=1)
    max_queries = None if max_queries is None else whole_number("--max-queries", max_queries, least=1)
    phrases = sorted(set(several(protect)))
    path = None if out is None else folder_path(out)
    if path:
        RunFolder(path).check_destination()
    gates = Gates.read(min_accuracy, baseline, max_fall, accept, junit, path)
    reading: dict[str, Any] = {
        "text_column": text_column,
        "pair_column": pair_column,
        "label_column": label_column,
        "label_map": label_map,
    }

    loading: dict[str, Any] = {"labels": labels, "threshold": threshold, "max_length": max_length}
    spread = Spread.asked_for(workers, ray, model, loading, device, replay=replay is not None)

    def load_model() -> Classifier:
        loaded = load(model, **loading, device=spread.own_device if spread else device)
        return loaded.configured(seed=seed)

    if replay is not None:
        if no_text or id_column is not None:
            flag = "--no-text" if no_text else "--id-column"
            raise InputError(f"{flag} cannot be used with --replay, which keeps its source's texts and ids.")
        search = {
            "attacks": several(attacks) or None,
            "limits": limits,
            "effort": effort,
            "max_changed": max_changed,
            "max_queries": max_queries,
            "lexicon_fingerprint": None if synonyms is None else load_lexicon(os.fspath(synonyms)).fingerprint,
            "protect": phrases or None,
            "edit": edit,
            "sentence_encoder": None if sentence_encoder == SENTENCE_ENCODER else sentence_encoder,
            "masked_model": None if masked_model == MASKED_MODEL else masked_model,
            "paraphraser": None if paraphraser == PARAPHRASER else paraphraser,
        }
        search = {name: value for name, value in search.items() if value is not None}
        request = ReplayRequest.read(replay, data, path, search, reading)
        return carried_out(request.work(load_model(), size, seed, only_class, target), path, progress, gates)

    limits, effort = "standard" if limits is None else limits, "normal" if effort is None else effort
    check_choice("effort", effort, list(EFFORTS))
    attacks = list(attacks) if isinstance(attacks, Iterable) and not isinstance(attacks, str) else attacks
    choice = AttackChoice(attacks)
    recipes = choice.recipes
    lexicon = load_lexicon(None if synonyms is None else os.fspath(synonyms))
    edit = "both" if edit is None else edit
    chosen_limits = named_limits(limits, lexicon, max_changed, tuple(phrases), edit)
    names = [*several(text_column), *several([pair_column, label_column, id_column]), *(each.name for each in recipes)]
    names += [os.fspath(data)] if isinstance(data, str | os.PathLike) else []
    with Discretion(no_text, tuple(names)).kept():
        dataset = read(data, **reading, id_column=id_column, labelled=None)
    edit, unlabelled = edited_field(edit, dataset), dataset[0].label is None
    loaded = load_model()
    is_random = loaded.noise_free() is not loaded
    classifier = loaded if chosen_limits.published else loaded.noise_free()
    only_class = named_class("--only-class", only_class, classifier.classes, label_map)
    target = named_class("--target", target, classifier.classes, label_map)
    discretion = Discretion(no_text, (*names, classifier.name, *classifier.classes))
    with discretion.kept():
        if unlabelled:
            rows = unlabelled_rows(dataset, classifier, size, seed, only_class, target)
        else:
            dataset = in_model_classes(dataset, classifier.classes)
            rows = labelled_rows(dataset, classifier, size, seed, only_class, target, not chosen_limits.published)
        sources_fingerprint = choice.sources_fingerprint(dataset.examples)
    ids = row_ids(dataset, rows.examples, no_text)
    search_terms = Terms(effort, max_queries, seed, target, precision, unlabelled)
    plan = search_terms.plan(loaded, recipes, chosen_limits)
    with discretion.kept():
        check_feasible(plan, rows.examples)
    given: dict[Aid, str] = {"similarity": sentence_encoder, "masked_words": masked_model, "paraphrases": paraphraser}
    aids = {aid: str(name) for aid, name in given.items() if plan.consults(aid)}
    settings = Settings(
        **model_settings(classifier),
        precision=precision,
        data=dataset.name,
        data_fingerprint=dataset.fingerprint(),
        labels=list(dict.fromkeys(example.label for example in dataset if example.label is not None)),
        examples=rows.asked_for,
        seed=seed,
        attacks=[recipe.name for recipe in recipes],
        limits=chosen_limits.name,
        limits_version=LIMITS_VERSION,
        max_changed=chosen_limits.max_changed,
        max_queries=max_queries,
        protect=hidden_phrases(phrases, dataset) if no_text and phrases else phrases,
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
        sources_fingerprint=sources_fingerprint,
        edit=edit,
        unlabelled=unlabelled,
        no_text=no_text,
    )
    notices = [*rows.notices, *reading_notices(dataset, no_text)]
    notices += [noise_notice(chosen_limits.published)] if is_random else []
    # The papers' attacks go beyond the synonyms that fit, so under their limits a certificate would mislead.
    certifier = None if chosen_limits.published else _certifier(loaded)
    own_aids = {} if spread else load_aids(aids, device)
    work = Audit(plan, rows.examples, settings, rows.population, own_aids, notices, certifier, ids, discretion)
    if spread:
        limits_given = LimitsGiven(limits, synonyms, max_changed, tuple(phrases), edit)
        work = spread.over_workers(work, loaded, attacks, limits_given, search_terms, aids)
    return carried_out(work, path, progress, gates)


def _certifier(classifier: Classifier) -> Certifier | None:
    if classifier.guard or not classifier.savable:
        return None
    from textward.models.certificates import certifier_of  # auditing a function must not import torch

    return certifier_of(classifier)
