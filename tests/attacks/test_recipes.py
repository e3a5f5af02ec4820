import json

import numpy as np
import pytest
from parts import CLASSES, Spy, keyword_logits, keyword_model, reviews, warning_codes
from rapidfuzz.distance import Levenshtein

import textward as tw
from textward.attacks.constraints import sentence_similarity
from textward.attacks.limits import named_limits
from textward.attacks.subject import Subject
from textward.models.sentences import SentenceEncoder
from textward.text.lexicon import load_lexicon


@pytest.fixture
def table(tmp_path):
    (tmp_path / "table.json").write_text(json.dumps({"good": ["decent", "nice"], "film": ["movie"], "cast": ["crew"]}))
    return tmp_path / "table.json"


def test_pwws_worked_example(table):
    model = keyword_model({"good": 2, "nice": 1.5, "decent": 1, "film": 0.5, "movie": -1}, bias=-0.25)
    [record] = tw.audit(model, [("the good film", "positive")], attacks="pwws", limits="stock", synonyms=table).records
    assert record.adversarial_text == "the decent movie"
    # The original, 2 probes, 3 swaps to rank, 3 to apply (the first, "movie", is cached), and the verifier.
    assert (record.queries, record.forward_passes) == (10, 9)


def test_deepwordbug_asks_five_times_for_each_word_and_spares_stop_words():
    spy = Spy(lambda texts: [[0, 2]] * len(texts))
    [record] = tw.audit(
        spy.model, [("The quick film was dull", "positive")], attacks="deepwordbug", limits="stock"
    ).records
    assert (record.queries, record.stopped) == (1 + 5 * 3, "exhausted")
    assert all(text.startswith("The ") and " was " in text for text in spy.texts)


@pytest.mark.parametrize(("words", "outcome"), [(14, "fooled"), (31, "survived")])
def test_deepwordbug_stays_within_thirty_characters(words, outcome):
    text = " ".join(["great"] * words)
    [record] = tw.audit(keyword_model(), [(text, "positive")], attacks="deepwordbug", limits="stock").records
    assert record.outcome == outcome
    assert Levenshtein.distance(text, record.adversarial_text or text) <= 30


def test_textfooler_judges_fifteen_words_around_the_edit():
    text = " ".join(f"w{number}" for number in range(30))
    subject = Subject((text,), named_limits("stock", load_lexicon()), visible=(999,), score=0, budget=9, seed=0)
    options = [subject.edit(28, "near"), subject.edit(28, "far")]
    steps = sentence_similarity(subject, (subject.edit(2, "early"), subject.edit(16, "changed")), 28, options)
    before = "w15 changed w17 w18 w19 w20 w21 w22 w23 w24 w25 w26 w27 w28 w29"
    assert next(steps).inputs[0] == (before, before.replace("w28", "near"))
    with pytest.raises(StopIteration) as ended:
        steps.send([0.88, 0.87])
    assert ended.value.value == {options[0]: 0.88}


def test_the_sentence_encoder_gives_the_cosines_that_its_makers_publish():
    lovely = "The weather is lovely today."
    pairs = [(lovely, "It's so sunny outside!"), (lovely, "He drove to the stadium.")]
    assert SentenceEncoder("sentence-transformers/all-MiniLM-L6-v2", None)(pairs) == pytest.approx(
        [0.666, 0.1046], abs=1e-3
    )


def test_auto_trades_a_weak_edit_for_a_better_one(table):
    """Deleting "good" matters most, but the one allowed edit has to go to "cast"."""
    model = keyword_model({"good": 1, "crew": -5}, bias=1)
    assert tw.audit(model, [("a good cast", "positive")], synonyms=table).records[0].adversarial_text == "a good crew"


def test_auto_reaches_the_optimum_on_a_bag_of_words():
    """A positive text is lost exactly when the cap covers all its praise; no edit makes a negative one positive."""
    rows = [row for row in reviews(120) if row[1] == "positive"]
    for record in tw.audit(keyword_model(), rows).records:
        praise = round(2 * keyword_logits([record.text])[0, 1] + 0.25)
        assert (record.outcome == "fooled") == (praise <= max(1, len(record.text.split()) // 5))


@pytest.mark.parametrize("attack", ["auto", "pwws", "deepwordbug"])
def test_scaling_the_logits_changes_nothing(attack):
    runs = [
        tw.audit(tw.wrap(lambda texts, by=scale: by * keyword_logits(texts), CLASSES), reviews(14), attacks=attack)
        for scale in (1, 128, 1 / 128)
    ]
    found = [[record.adversarial_text for record in run.records] for run in runs]
    assert any(found[0])
    assert found[0] == found[1] == found[2]


def test_stock_limits_warn_when_a_sure_model_stalls_the_search():
    model = tw.wrap(lambda texts: 100 * keyword_logits(texts), CLASSES)
    assert "saturated_scores" in warning_codes(tw.audit(model, reviews(20), attacks="pwws", limits="stock"))
    assert "saturated_scores" not in warning_codes(tw.audit(model, reviews(20), attacks="pwws"))


def test_stepped_scores_are_attacked_blindly_and_flagged():
    stepped = tw.wrap(lambda texts: np.where(keyword_logits(texts) > 0, 0.9, 0.1), CLASSES)
    run = tw.audit(stepped, [("good great" + " the" * 8, "positive"), ("good great superb", "positive")])
    assert [record.outcome for record in run.records] == ["fooled", "survived"]
    assert "saturated_scores" in warning_codes(run)


@pytest.mark.parametrize("attacks", [["pwws"], ["deepwordbug"], ["pwws", "auto"]])
def test_ranking_leaves_queries_for_the_edits(attacks):
    rows = [("story " * 300 + "good", "positive")]
    assert tw.audit(keyword_model(), rows, attacks=attacks, max_queries=300).records[0].outcome == "fooled"


def test_one_attack_cannot_starve_the_next():
    rows = [("story " * 40 + "good", "positive")]
    run = tw.audit(keyword_model(), rows, attacks=["pwws", "deepwordbug"], limits="stock", max_queries=120)
    assert run.records[0].attack == "deepwordbug"


def test_no_probe_is_an_empty_text():
    spy = Spy()
    tw.audit(spy.model, [("thanks", "negative"), ("dull plot", "negative")], max_queries=5)
    assert all(spy.texts)


def test_a_script_without_spaces_is_not_called_robust():
    run = tw.audit(keyword_model(), [("อาหารอร่อยมากและบริการดีมาก", "negative")], attacks="deepwordbug")
    assert "few_candidates" in warning_codes(run)


def test_a_flip_to_any_of_several_classes_is_found(table):
    def logits(texts):
        return [
            [2, 1.9, 1.9] if "decent" in text else [2, -9, 2.1] if "nice" in text else [2, -9, -9] for text in texts
        ]

    run = tw.audit(
        tw.wrap(logits, ["a", "b", "c"]), [("a good film", "a")], attacks="pwws", limits="stock", synonyms=table
    )
    assert run.records[0].adversarial_prediction == "c"


@pytest.mark.parametrize("attack", ["pwws", "auto"])
@pytest.mark.parametrize("text", ["Die Handlung ist wunderbar und die Musik gefällt mir sehr", "味道很好，送餐也很快"])
def test_other_languages_are_not_called_robust(attack, text):
    run = tw.audit(keyword_model(bias=5), [(text, "positive")], attacks=attack)
    assert "few_candidates" in warning_codes(run)
    assert "few_candidates" not in warning_codes(tw.audit(keyword_model(), reviews(6), attacks=attack))


def test_a_pair_is_shown_whole_and_its_edits_name_their_field():
    spy = Spy()
    [record] = tw.audit(spy.model, [("the story", "was good", "positive")]).records
    assert all(isinstance(fields, tuple) and len(fields) == 2 for fields in spy.texts)
    assert [(edit.field, edit.start, edit.end) for edit in record.edits] == [("text_pair", 4, 8)]
    assert (record.adversarial_text, record.adversarial_text_pair) == ("the story", "was " + record.edits[0].new)
