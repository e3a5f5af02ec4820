"""The audit's doubts about its own figures."""

from collections import Counter
from collections.abc import Iterator, Sequence

from textward.auditing.records import NO_ANSWER, Notice, Population, Record
from textward.data.columns import NO_LABELS
from textward.data.dataset import Dataset
from textward.data.leakage import SeenRows, row_hash
from textward.text.display import joined, listed, quoted

_FEW_EXAMPLES = 10
_REPAIRED_BY = 0.25  # how much accuracy renaming the classes must gain to be suspicious

UNLABELLED = Notice(
    code="unlabelled",
    message="No labels were read, so the model's own predictions on the original texts stand in for them. The figures "
    "are agreement with those predictions, not accuracy: a model that is always wrong can score 100%. If the data has "
    "labels, name them with --label-column.",
)

# A note that trials leave on records: the share of attacked examples that makes it a warning, and its message.
_NOTED = {
    "few_candidates": (
        0.2,
        "The attacks had few edits, or no synonyms, to offer for {count} attacked texts, so the model may look more "
        "robust than it is. The built-in tables are English; for another language, give synonyms with --synonyms.",
    ),
    "saturated_scores": (
        0.05,
        "On {count} attacked texts the model is perfectly sure, or its scores are rounded or never moved. That hides "
        "a search's progress, so it may look more robust than it is. Have it return unrounded logits, and use auto "
        "under standard limits.",
    ),
    "random_model": (
        0.0,
        "The model gave different scores for the same text on {count} attacked texts. Standard and strict limits "
        "judge such a model by its usual answer, which takes many more queries; the papers' limits take single "
        "draws, so their figures can be off either way. If you can, audit it with its noise or dropout off.",
    ),
    "truncated_texts": (
        0.0,
        "{count} attacked texts are longer than the model reads. Words beyond its window were not edited.",
    ),
    "labels_only": (
        0.0,
        "The model gives only labels, so the search had less to go on. An attacker who sees scores may do better.",
    ),
}
_NOTED_IN_REPLAY = {
    "random_model": (
        0.0,
        "The model gives different scores for the same text. Each replayed text got one draw, so another replay "
        "would give other figures. If you can, replay with its noise or dropout off.",
    ),
    "truncated_texts": (0.0, "{count} replayed texts are longer than the model reads, so it may miss their edits."),
}


def self_checks(records: Sequence[Record], population: Population, seen: SeenRows) -> Iterator[Notice]:
    replayed = any(record.source_outcome for record in records)
    attacked = [record for record in records if replayed or record.prediction == record.label]
    noted = Counter(note for record in attacked for note in record.notes)
    untried = sum(record.stopped == "no_candidates" for record in attacked)
    yield from _label_order(records)
    for code, (share, message) in (_NOTED_IN_REPLAY if replayed else _NOTED).items():
        if noted[code] > share * len(attacked) or (code == "few_candidates" and untried > 0.1 * len(attacked)):
            count = max(noted[code], untried) if code == "few_candidates" else noted[code]
            yield Notice(code=code, message=message.format(count=f"{count} of {len(attacked)}"))
    yield from _budget_spent(sum(record.stopped == "budget" for record in records), noted["budget_spent"])
    if lacking := noted["no_original"]:
        message = (
            f"{lacking} of the {len(records)} texts come without an original. They count in the accuracy on replayed "
            "texts, where any wrong answer is taken as fooled, but not in clean accuracy or the attack success rate."
        )
        yield Notice(code="no_original", message=message)
    if errors := [record.error for record in records if record.error]:
        message = f"The model failed on {len(errors)} of the examples, which count as not correct. First: {errors[0]}"
        yield Notice(code="model_errors", message=message)
    sampled = Counter(record.label for record in records)
    if rare := [
        name for name in population.class_rows or sampled if sampled[name] < _FEW_EXAMPLES and name != NO_ANSWER
    ]:
        message = f"Fewer than {_FEW_EXAMPLES} examples stand for {listed(rare)}, so little is known about them."
        yield Notice(code="rare_classes", message=message)
    if seen.validated and (chosen := sum(row_hash(record.fields) in seen.validated for record in records)):
        message = (
            f"{chosen} of the examples were held back to choose this model's checkpoint, or to set or check its guard, "
            "so its figures on clean text may be a little too good."
        )
        yield Notice(code="validation_rows", message=message)


def reading_notices(data: Dataset, no_text: bool) -> Iterator[Notice]:
    """What `textward data` would have shown, for a user who went straight to the audit."""
    if skipped := sum(data.skipped.values()):
        reasons = ", ".join(f"{reason}: {rows:,}" for reason, rows in data.skipped.items())
        message = f"{skipped:,} of the data's rows were skipped ({reasons}), so the figures say nothing of them."
        yield Notice(code="skipped_rows", message=message)
    if data.labels_guessed and data[0].label is not None:
        column = "a column" if no_text else quoted(data.columns["label"])  # a supposed header may be a text
        yield Notice(
            code="guessed_labels",
            message=f"The labels were taken from {column} because of its content, not its name. If they are not the "
            f"true classes, name another column with --label-column, or give it {NO_LABELS!r}.",
        )


def noise_notice(published: bool) -> Notice:
    """For a model that is random on purpose."""
    how = (
        "Under these limits each text got one draw, as in the papers. Noise misleads a search, and an unlucky "
        "draw counts as a success, so the figures can be off either way."
        if published
        else "It was audited with the noise off, which is its average answer."
    )
    return Notice(code="random_model", message=f"The model adds noise to its scores. {how}")


def _budget_spent(survivors: int, apart: int) -> Iterator[Notice]:
    sentences = []
    if survivors:
        sentences.append(
            f"The search ran out of queries on {survivors} of the surviving texts. More queries might fool the model."
        )
    if apart:
        sentences.append(f"The figures apart may be too high: their attacks ran out of queries on {apart} texts.")
    if sentences:
        yield Notice(code="budget_spent", message=" ".join(sentences))


def _label_order(records: Sequence[Record]) -> Iterator[Notice]:
    confusion = Counter((record.label, record.prediction) for record in records if record.prediction is not None)
    renamed: dict[str, str] = {}
    for (label, prediction), _ in confusion.most_common():
        if label not in renamed and prediction not in renamed.values():
            renamed[label] = prediction
    total = confusion.total()
    right = sum(count for (label, prediction), count in confusion.items() if label == prediction)
    repaired = sum(confusion[pair] for pair in renamed.items())
    if repaired - right >= max(3, _REPAIRED_BY * total):
        swaps = joined([f"{quoted(label)} as {quoted(other)}" for label, other in renamed.items() if label != other])
        yield Notice(
            code="label_order",
            message=f"The labels may be matched to the wrong classes: reading {swaps} would make {repaired} of "
            f"{total} clean predictions right instead of {right}. Check the model's class names, or use --label-map.",
        )
