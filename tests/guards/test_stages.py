"""Each stage against answers worked out by hand or by another library."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parts import CLASSES, keyword_model, reviews
from sklearn.ensemble import GradientBoostingClassifier

import textward as tw
from textward.data.leakage import row_hash
from textward.guards.alarm import fewest_rows, threshold_for
from textward.guards.cleaning.cleaner import Cleaner
from textward.guards.corrector import Corrector, CorrectorState
from textward.guards.detectors import wdr
from textward.guards.detectors.fgws import Fgws
from textward.guards.detectors.map_reader import Labelled, train_reader
from textward.guards.evidence import balanced, gather
from textward.guards.frequencies import CommonestSynonyms
from textward.guards.smoothing import Smoother, ideal_radius, proven_radius
from textward.guards.through_cleaner import visible_through
from textward.guards.view import View

COUNTS = {"film": 50, "movie": 10, "picture": 3, "big": 9, "large": 20, "buy": 7, "purchase": 1}


def corrector(suspects="occlusion", beta=0.4):
    return Corrector(CorrectorState(beta=beta, suspects=suspects, synonyms="wordnet", counts=COUNTS))


@pytest.mark.parametrize(("share", "rows"), [(0.05, 19), (0.01, 99), (0.1, 9), (0.3, 3)])
def test_the_fewest_rows_that_can_set_a_threshold(share, rows):
    assert fewest_rows(share) == rows
    assert threshold_for(np.arange(rows, dtype=float), share) == rows - 1


@pytest.mark.parametrize("rows", [19, 30, 400])
def test_a_threshold_flags_at_most_the_asked_share_of_new_texts(rows):
    draws = np.random.default_rng(0).random((3000, rows))
    chance = np.mean([1 - threshold_for(row, 0.05) for row in draws])
    assert 0.03 < chance < 0.052


def test_a_word_becomes_its_commonest_synonym_in_its_own_case():
    commonest = CommonestSynonyms(COUNTS, neighbours=0)
    words = ["movie", "Movie", "MOVIE", "film", "big", "table"]
    assert list(map(commonest, words)) == ["film", "Film", "FILM", "film", "large", "table"]


@pytest.mark.parametrize(
    ("beta", "expected"),
    [
        (0.0, "a large  film, to buy"),
        (0.4, "a large  film, to purchase"),
        (0.6, "a big  film, to purchase"),
        (1.0, "a big  movie, to purchase"),
    ],
)
def test_a_larger_beta_rewrites_fewer_words(beta, expected):
    view = View(keyword_model({"movie": 4, "big": -2, "purchase": 1}))
    assert corrector(beta=beta)(view, [("a big  movie, to purchase",)]) == [(expected,)]


@pytest.mark.parametrize(
    ("suspects", "expected"),
    [
        ("verbs", "they buy the big movie"),
        ("nouns", "they purchase the big film"),
        ("nouns+verbs", "they buy the big film"),
        ("rare", "they buy the big movie"),
    ],
)
def test_suspects_can_be_chosen_without_the_model(suspects, expected):
    assert corrector(suspects)(View(keyword_model()), [("they purchase the big movie",)]) == [(expected,)]


def test_the_corrector_leaves_negations_and_stop_words():
    state = CorrectorState(beta=0, suspects="occlusion", synonyms="both", counts={"non": 9, "inch": 9, "nary": 9})
    view = View(keyword_model({"not": 3, "in": 2}))
    assert Corrector(state)(view, [("not in tune",), ("",), ("!", "?")]) == [("not in tune",), ("",), ("!", "?")]


def test_fgws_scores_the_fall_in_the_answers_probability():
    view = View(keyword_model({"purchase": 2, "buy": -1, "movie": -1, "film": -2}, bias=0))
    detector = Fgws({"percentile": 0, "rare_below": 11, "neighbours": 0, "counts": COUNTS}, {})
    inputs = [("we purchase it",), ("we buy it",), ("a movie",)]
    fall = 1 / (1 + math.exp(-2)) - 1 / (1 + math.exp(1))
    assert detector(view, inputs, view.score(inputs)) == pytest.approx([fall, 0, 0])


def test_wdr_lists_the_margins_without_each_word():
    table = wdr.reactions(View(keyword_model({"aa": 3, "bb": -1, "cc": 0.5}, bias=0)), [("bb cc aa dd",), ("",)])
    assert table[0, :5].tolist() == [-0.5, 2.0, 2.5, 3.5, 0]
    assert table.shape == (2, 512)
    assert not table[1].any()


def test_the_saved_trees_answer_as_scikit_learn_does(monkeypatch):
    fitted = []
    fit = GradientBoostingClassifier.fit
    monkeypatch.setattr(GradientBoostingClassifier, "fit", lambda *given: fitted.append(fit(*given)) or fitted[0])
    table = np.random.default_rng(0).normal(size=(400, 6)).astype(np.float32)
    trees = wdr.boosted_trees(table[:300], table[:300, 0] * table[:300, 1] > 0, seed=0)
    gaps = fitted[0].decision_function(table) - wdr.sum_of_leaves(trees, table)
    assert np.ptp(gaps) < 1e-9


def test_the_map_reader_learns_from_any_one_map_whatever_the_batch():
    random = np.random.default_rng(0)

    def texts(count):
        truth = np.arange(count) % 2 == 0
        features = [random.normal(size=(random.integers(1, 8), 4, 1)).astype(np.float32) for _ in truth]
        for text in itertools.compress(features, truth):
            text[:, 2] += 4
        return Labelled(features, truth)

    reader, new = train_reader(texts(64), texts(20), epochs=3, seed=0), texts(40)
    odds = reader.log_odds(new.features)
    assert ((odds > 0) == new.adversarial).mean() >= 0.95
    assert odds == pytest.approx([reader.log_odds([text])[0] for text in new.features], abs=1e-5)


def test_evidence_is_balanced_and_no_source_is_in_two_parts():
    rows, model = tw.read(reviews(60)).examples, keyword_model()

    def attack(some, name):
        return tw.audit(model, tw.Dataset(list(some)), attacks=name, limits="stock", examples="all").records

    records = gather(rows, attack, ["pwws", "deepwordbug"], per_class=16)
    made = [(record.attack, record.label) for record in records if record.outcome == "fooled"]
    assert max(map(made.count, made)) == 8
    evidence = balanced(records, rows, (0.7, 0.2), seed=0)
    sources = [{text.source for text in part} for part in evidence]
    assert sum(map(len, sources)) == len(set().union(*sources))
    assert len(evidence.training) > len(evidence.development) > len(evidence.test) > 0
    texts = [text for part in evidence for text in part]
    assert sum(text.adversarial for text in texts) == len(made) == len(texts) / 2
    assert all((row_hash(text.fields) != text.source) == text.adversarial for text in texts)


def test_the_papers_certificate():
    # Of 10 words 2 are kept, so 1, 2 and 3 changed words reach 20%, 37.8% and 53.3% of the masks.
    assert [ideal_radius(share, 10, 2) for share in (0.5, 0.6, 0.71, 0.88, 1.0)] == [None, 0, 1, 2, 2]


@given(st.integers(0, 10**6))
def test_no_change_within_the_proven_radius_can_move_the_vote(seed):
    random = np.random.default_rng(seed)
    kept, decisions = random.random((15, 7)) < 0.2, random.choice(3, 15, p=[0.8, 0.15, 0.05])
    label = int(np.bincount(decisions).argmax())
    for words in itertools.combinations(range(7), proven_radius(decisions, kept, label)):
        for rival in {0, 1, 2} - {label} if words else ():
            worst = np.where(kept[:, words].any(axis=1), rival, decisions)
            assert (worst == label).sum() > (worst == rival).sum()


def test_each_vote_masks_its_share_of_the_words_and_keeps_the_spacing():
    seen = []
    model = tw.wrap(lambda texts: seen.extend(texts) or ["positive"] * len(texts), CLASSES)
    scores, _ = Smoother(mask_rate=0.4, votes=30, seed=0)(View(model), [("a b  c\nd e",)])
    assert scores.values[0] == pytest.approx([0, 1])
    assert len(seen) == 30
    assert len(set(seen)) > 5
    assert {(text.count("[UNK]"), text.count(" "), text.count("\n")) for text in seen} == {(2, 4, 1)}


def test_the_window_is_measured_after_cleaning(tiny_classifier):
    model = tw.load(tiny_classifier, max_length=5)
    text = "the g\u200bo\u200bod film was dull"
    assert visible_through(Cleaner.fit(["the good film"]), model, (text,)) == (text.index(" was"),)
