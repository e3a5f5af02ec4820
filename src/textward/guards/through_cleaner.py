"""What an attack asks of a model, answered for a model that sees the text only after cleaning."""

from functools import lru_cache

from textward.guards.cleaning.cleaner import Cleaner
from textward.models.classifier import Classifier
from textward.models.slopes import Differentiate, Swaps
from textward.text.edits import Edit, Fields, apply_edits, moved_spans
from textward.text.word_lists import LONGEST_WORD

_REMEMBERED_WORDS = 1 << 17


def gradient_through(cleaner: Cleaner, gradient: Differentiate) -> Differentiate:
    """Replacements are cleaned too, so a typing error that would be repaired is seen to gain nothing."""
    clean_word = lru_cache(_REMEMBERED_WORDS)(cleaner)

    def cleaned(query: Swaps) -> Swaps:
        repairs = _repairs(cleaner, query.fields)
        fields, spans = apply_edits(query.fields, repairs), moved_spans(query.spans, repairs)
        replacements = [
            [clean_word(new) if len(new) <= LONGEST_WORD else cleaner(new) for new in news]
            for news in query.replacements
        ]
        return query._replace(fields=fields, spans=spans, replacements=replacements)

    return lambda queries: gradient(list(map(cleaned, queries)))


def visible_through(cleaner: Cleaner, model: Classifier, fields: Fields) -> tuple[int, ...]:
    repairs = _repairs(cleaner, fields)
    visible = list(model.visible(apply_edits(fields, repairs)))
    for field, start, end, new in repairs:  # in order, so each moves the limit to where it lies in the original
        if start <= visible[field]:
            visible[field] = max(end, visible[field] + end - start - len(new))
    return tuple(visible)


def _repairs(cleaner: Cleaner, fields: Fields) -> list[Edit]:
    return [Edit(field, *repair) for field, text in enumerate(fields) for repair in cleaner.edits(text)]
