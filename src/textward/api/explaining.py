"""`explain`: which words a model's answer rests on."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from textward.api.loading import load
from textward.api.page_files import page_destination, write_page
from textward.errors import InputError
from textward.models.classifier import Classifier, as_fields
from textward.models.rule import Thresholds
from textward.models.scores import Floats, Scores
from textward.options import check_choice, several
from textward.report.explanations import explanation_page
from textward.saliency.explanation import EXPLANATIONS, ExplainedWord, Explanation
from textward.saliency.methods import METHODS, no_gradients
from textward.saliency.occlusion import occluded
from textward.text.display import quoted
from textward.text.edits import Fields
from textward.text.words import Word, split_words

if TYPE_CHECKING:
    from textward.saliency.maps import Saliency

_STEPS = 32
_MOST_WORDS = 1000  # for a model without gradients, where each costs a query
_CHARACTERS_AT_ONCE = 4_000_000


def explain(
    model: Any,
    text: str | Fields,
    *,
    pair: str | None = None,
    method: str | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    labels: str | Sequence[str] | None = None,
    threshold: Thresholds | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
) -> Explanation:
    """Score each word of `text` by the named methods, or by all that the model allows. `out` names an HTML file.

    Behind a guard, the bare model is explained on the text that it was shown. Maps are in float32 at any `precision`.
    """
    fields, asked = as_fields(text if pair is None else (text, pair)), several(method)
    for name in asked:
        check_choice("method", name, EXPLANATIONS)
    page = None if out is None else page_destination("explanation", out)
    system = load(model, labels=labels, threshold=threshold, max_length=max_length, device=device, precision=precision)
    explanation = _explanation(system, fields, asked)
    if page:
        write_page(page, explanation_page(explanation))
    return explanation


def _explanation(system: Classifier, given: Fields, asked: list[str]) -> Explanation:
    answer = _sound(system.noise_free().score([given]))
    shown: Fields = tuple(answer.inspection.shown[0]) if answer.inspection else given
    bare = _bare(system)
    own = answer if system.guard is None else _sound(bare.score([shown]))
    label = int(bare.rule.decide(own)[0])
    saliency, obstacles = _means(bare, own)
    skipped = {name: obstacles[name] for name in asked or EXPLANATIONS if name in obstacles}
    names = [name for name in dict.fromkeys(asked or EXPLANATIONS) if name not in skipped]
    if skipped and (asked or not names):
        name, why = skipped.popitem()
        raise InputError(f"Cannot explain by {name}. {why}")

    values: dict[str, Any] = {}
    visible, total = bare.visible(shown), None
    if saliency:
        [maps] = saliency([shown], [name for name in METHODS if name in names])
        words, complete = maps.words, True
        values |= {name: columns[:, 0] for name, columns in maps.values.items()}
        if "significance" in names:
            falls = _falls(bare, saliency.erased(shown), label)
            total = float(np.abs(falls).sum())
            values["significance"] = falls / (total or 1)
    else:
        read = [word for word in split_words(shown) if word.start < visible[word.field]]
        words, complete = read[:_MOST_WORDS], len(read) <= _MOST_WORDS
    if "occlusion" in names:
        values["occlusion"] = _occlusion(bare, shown, words, label)
    return Explanation(
        model=system.name,
        label=system.classes[system.rule.decide(answer)[0]],
        scores=dict(zip(system.classes, answer.probabilities()[0].tolist(), strict=True)),
        guard=system.guard,
        flagged=bool(answer.flagged[0]),
        changed=shown != given,
        text=shown[0],
        text_pair=shown[1] if len(shown) > 1 else None,
        explained_label=bare.classes[label],
        words=[ExplainedWord("text_pair" if word.field else "text", word.start, word.end, word.text) for word in words],
        maps={name: list(map(float, values[name])) for name in names},
        complete=complete and not any(text[end:].strip() for text, end in zip(shown, visible, strict=True)),
        skipped=skipped,
        significance_total=total,
    )


def _bare(system: Classifier) -> Classifier:
    """The model behind any guards, without its noise."""
    inner: Any = system
    while inner.guard is not None:
        inner = inner.model
    bare: Classifier = inner.noise_free()
    return bare


def _means(model: Classifier, answer: Scores) -> tuple[Saliency | None, dict[str, str]]:
    """The model's gradients if it has any, and why each method that it can't give is ruled out."""
    obstacle = no_gradients(model.name)
    if model.max_length is not None:  # any other model reads texts itself, and needs no torch
        from textward.saliency.maps import Saliency

        try:
            return Saliency(model, score="margin", steps=_STEPS), {}
        except InputError as error:
            obstacle = error
    obstacles = dict.fromkeys((*METHODS, "significance"), str(obstacle))
    if answer.kind == "labels":
        obstacles["occlusion"] = f"Every method needs scores, and {quoted(model.name, 300)} gives only labels."
    return None, obstacles


def _occlusion(model: Classifier, fields: Fields, words: list[Word], label: int) -> list[float]:
    spans = [(word.field, word.start, word.end) for word in words]
    at_once = _CHARACTERS_AT_ONCE // (1 + sum(map(len, fields))) + 1
    groups = [spans[start : start + at_once] for start in range(0, len(spans), at_once)]
    answers = occluded(model.score, model.special_tokens().unknown, [fields] * len(groups), groups)
    return [fall for scores in answers for fall in _falls(model, scores, label)]


def _falls(model: Classifier, scores: Scores, label: int) -> Floats:
    """How far the label's lead drops from the first row to each of the others."""
    deficits = model.rule.margin(_sound(scores), label)
    return np.asarray(deficits[1:] - deficits[0])


def _sound(scores: Scores) -> Scores:
    for error in scores.errors.values():
        raise InputError(f"The model failed on this text, or on it with a word hidden: {error}")
    return scores
