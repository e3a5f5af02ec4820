"""What an attack asks of a model, answered for a model that sees the text only after cleaning."""

from collections.abc import Sequence

from textward.guards.cleaning.cleaner import Cleaner
from textward.models.classifier import Classifier
from textward.models.slopes import Differentiate, Slopes, Swaps
from textward.text.edits import Edit, Fields, apply_edits, moved_spans


def gradient_through(cleaner: Cleaner, gradient: Differentiate, queries: Sequence[Swaps]) -> Sequence[Slopes]:
    """Replacements are cleaned too, so a typing error that would be repaired is seen to gain nothing."""
    cleaned = []
    for query in queries:
        repairs = _repairs(cleaner, query.fields)
        fields, spans = apply_edits(query.fields, repairs), moved_spans(query.spans, repairs)
        replacements = [list(map(cleaner, words)) for words in query.replacements]
        cleaned.append(query._replace(fields=fields, spans=spans, replacements=replacements))
    return gradient(cleaned)


def visible_through(cleaner: Cleaner, model: Classifier, fields: Fields) -> tuple[int, ...]:
    repairs = _repairs(cleaner, fields)
    visible = list(model.visible(apply_edits(fields, repairs)))
    for field, start, end, new in repairs:  # in order, so each moves the limit to where it lies in the original
        if start <= visible[field]:
            visible[field] = max(end, visible[field] + end - start - len(new))
    return tuple(visible)


def _repairs(cleaner: Cleaner, fields: Fields) -> list[Edit]:
    return [Edit(field, *repair) for field, text in enumerate(fields) for repair in cleaner.edits(text)]
