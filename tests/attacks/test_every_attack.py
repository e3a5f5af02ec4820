"""What holds for every attack, whatever its candidates and its search."""

import math
import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from parts import BLAME, CLASSES, FILLER, PRAISE, Spy, keyword_logits, reviews, warning_codes

import textward as tw
from textward.api import auditing
from textward.api.aids import SENTENCE_ENCODER, load_aids
from textward.attacks.recipes import RECIPES
from textward.text.words import split_words

KEPT = ["don't", "not", "3.5", "@lovely", "https://good.example/film"]
PIECES = [*PRAISE, *BLAME[:2], *FILLER[:5], *KEPT, "well-made", "café", "😀", "Good", "\u202e", "<b>", "好", "\ud800"]
GAPS = [" ", "  ", ", ", "\n", "! ", " and "]
TEXTS = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(GAPS)), min_size=1, max_size=12).map(
    lambda pieces: "good " + "".join(word + gap for word, gap in pieces)
)
CAPS = {
    "standard": lambda words: max(1, words // 5),
    "strict": lambda words: max(1, words // 10),
    "textdefender": lambda words: math.ceil(3 * words / 10),
    "stock": lambda words: words,
}


@pytest.fixture(scope="module", autouse=True)
def aids():
    """Loaded once. The paraphraser is a rule, as a real one takes seconds a sentence."""
    loaded = load_aids({"similarity": SENTENCE_ENCODER, "masked_words": "distilbert/distilbert-base-uncased"}, None)
    loaded["paraphrases"] = lambda texts: [[text.replace("good", "fine"), "It is " + text] for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(auditing, "load_aids", lambda *_: loaded)
        yield


@pytest.fixture(scope="module")
def transformer(tiny_classifier):
    return tw.load(tiny_classifier)


def rough_logits(texts):
    """Every edit moves the score a little, as in a real model."""
    ripples = [zlib.crc32(repr(text).encode("utf-8", "replace")) / 2**32 - 0.5 for text in texts]
    return keyword_logits(texts) + np.outer(ripples, [0, 0.4]) - 5


@pytest.mark.parametrize("attack", RECIPES)
@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(TEXTS, st.none() | TEXTS, st.sampled_from(list(CAPS)), st.sampled_from([1, 2, 3, 8, 40, 150, 400]))
def test_limits_budgets_and_untouched_text(transformer, attack, text, pair, limits, budget):
    recipe, spy = RECIPES[attack], Spy(rough_logits)
    fields = (text,) if pair is None else (text, pair)
    options = {"attacks": attack, "limits": limits, "max_queries": budget, "protect": "story"}
    if "gradient" in recipe.needs:
        model, row = transformer, (*fields, transformer.predict([fields])[0].label)
    else:
        model, row = spy.model, (*fields, "positive")
    [record] = tw.audit(model, [row], **options).records

    assert record.forward_passes <= record.queries <= budget
    rebuilt = {"text": text, "text_pair": pair}
    for edit in reversed(record.edits):
        rebuilt[edit.field] = rebuilt[edit.field][: edit.start] + edit.new + rebuilt[edit.field][edit.end :]
    assert bool(record.edits) == (record.outcome == "fooled")
    if record.edits:
        assert (record.adversarial_text, record.adversarial_text_pair) == tuple(rebuilt.values())
        after = " ".join(record.adversarial_fields)
        for word in ["story", *(KEPT if limits in ("standard", "strict") else [])]:
            assert after.count(word) >= " ".join(fields).count(word)
    if not recipe.sentence_rule:
        words = {(("text", "text_pair")[word.field], word.start, word.end) for word in split_words(fields)}
        spans = [(edit.field, edit.start, edit.end) for edit in record.edits]
        assert len(set(spans) & words) == len(spans) <= CAPS[limits](len(words))

    if model is spy.model:
        assert len(spy.texts) == record.forward_passes
        if record.edits:
            assert model.predict([record.adversarial_fields])[0].label == "negative"
        others = [("a dull plot", *fields[1:], "negative"), ("quite a lovely cast", *fields[1:], "positive")]
        in_company = tw.audit(tw.wrap(rough_logits, CLASSES, batch_size=3), [others[0], row, others[1]], **options)
        assert in_company.records[1].model_copy(update={"row": 0}) == record


@pytest.mark.parametrize("attack", RECIPES)
def test_a_search_that_ran_out_of_queries_says_so(transformer, attack):
    text = "The film was good and lovely, great and superb. The story was funny and quite good, and the cast was great."
    model = transformer if "gradient" in RECIPES[attack].needs else tw.wrap(rough_logits, CLASSES)
    run = tw.audit(model, [(text, "positive")], attacks=attack, max_queries=2)
    assert (run.records[0].stopped, run.records[0].outcome) == ("budget", "survived")
    assert "budget_spent" in warning_codes(run)


@pytest.mark.parametrize("attack", [name for name, recipe in RECIPES.items() if "gradient" in recipe.needs])
def test_an_attack_by_gradient_refuses_a_function_before_asking_it_anything(attack):
    spy = Spy()
    with pytest.raises(tw.InputError, match=f"'{attack}' needs gradients"):
        tw.audit(spy.model, reviews(4), attacks=attack)
    assert not spy.texts
