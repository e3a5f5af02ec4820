import json
import math

import numpy as np
import pytest
from parts import CLASSES, Spy, keyword_logits, keyword_model

import textward as tw
from textward.attacks.candidates import nearest_neighbours
from textward.attacks.constraints import similarity_to_original
from textward.attacks.limits import named_limits
from textward.attacks.recipes import RECIPES
from textward.attacks.requests import Consult, Gradient, Score, Scored
from textward.attacks.searches.genetic import parent_weights
from textward.attacks.subject import Subject
from textward.models.slopes import Slopes
from textward.text.lexicon import load_lexicon

POPULATIONS = ["ga", "iga", "pso"]
SYNONYMS = {"good": ["decent", "nice"], "film": ["movie"], "cast": ["crew"], "story": ["tale"], "decent": ["fair"]}


@pytest.fixture
def table(tmp_path):
    (tmp_path / "table.json").write_text(json.dumps(SYNONYMS))
    return tmp_path / "table.json"


def stock_subject(text, table):
    return Subject((text,), named_limits("stock", load_lexicon(table)), visible=(10**6,), score=0, budget=999, seed=0)


def attacked(model, text, attack, table, **options):
    return tw.audit(model, [(text, "positive")], attacks=attack, synonyms=table, **options).records[0]


def test_a2t_follows_the_gradient_without_probing_and_stops_at_four_words(table):
    subject, recipe = stock_subject("good " * 6, table), RECIPES["a2t"]
    search, answer, visited = recipe.search(subject, *recipe.prepare(subject)), None, []
    with pytest.raises(StopIteration, match="edit_limit"):
        while request := search.send(answer):
            if isinstance(request, Gradient):
                answer = Slopes(np.array([1.0, 5, 2, 6, 3, 4]), [])
            elif isinstance(request, Consult):
                answer = [0.89 if "nice" in new else 0.9 for _, new in request.inputs]
            else:
                assert isinstance(request, Score)
                [edits] = request.candidates
                visited.append((subject.position(edits[-1]), edits[-1].new))
                answer = Scored(np.array([len(edits) / 10]), np.array([False]), np.array([False]))
    assert visited == [(3, "decent"), (1, "decent"), (5, "decent"), (4, "decent")]


def test_neighbours_are_limited_by_count_cosine_and_class(tmp_path):
    cosines = {"film": 1, "movie": 0.95, "watched": 0.9, "picture": 0.85, "cinema": 0.7}
    lines = [f"{word} {cosine:.6f} {math.sqrt(1 - cosine**2):.6f}" for word, cosine in cosines.items()]
    (tmp_path / "vectors.txt").write_text("\n".join(lines))
    subject = stock_subject("it was a film", tmp_path / "vectors.txt")
    assert list(nearest_neighbours(subject, 3, most=2)) == ["movie", "watched"]
    assert list(RECIPES["a2t"].sources[0](subject, 3)) == ["movie", "picture"]


def test_similarity_is_judged_against_the_original_so_that_drift_cannot_add_up(table):
    subject = stock_subject("a good film", table)
    steps = similarity_to_original(subject, (subject.edit(1, "nice"),), 2, [subject.edit(2, "movie")], least_cosine=0.9)
    assert next(steps).inputs == [("a good film", "a nice movie")]


def test_similarity_in_a_long_text_is_judged_around_the_edit(table):
    subject = stock_subject("the " * 5000 + "film", table)
    [(_, new)] = next(similarity_to_original(subject, (), 5000, [subject.edit(5000, "movie")], least_cosine=0.9)).inputs
    assert new == "the " * 255 + "movie"


def test_the_fittest_parents_are_the_likeliest():
    assert parent_weights([0.1, 0.4, -math.inf], published=True) == pytest.approx([1 / math.e, 1, 0])
    assert parent_weights([-3, -1, -2], published=False) == parent_weights([-300, -100, -200], published=False)
    assert parent_weights([-math.inf] * 2, published=False) == [1, 1]


@pytest.mark.parametrize("limits", ["standard", "stock"])
@pytest.mark.parametrize("attack", POPULATIONS)
def test_populations_join_the_only_three_swaps_that_suffice(attack, limits, table):
    model = keyword_model({"nice": -1, "decent": -0.2, "movie": -1, "crew": -1, "tale": 0.5}, bias=2.9)
    record = attacked(
        model, "the good film and the story and the cast" + " and so on" * 2, attack, table, limits=limits
    )
    assert {"nice", "movie", "crew"} == {edit.new for edit in record.edits}


@pytest.mark.parametrize(("attack", "limits"), [("ga", "stock"), ("iga", "stock"), ("pso", "standard")])
def test_children_keep_to_the_cap_and_no_text_is_asked_twice(attack, limits, table):
    spy = Spy(lambda texts: keyword_logits(texts, {"movie": -1}, bias=2.5))
    record = attacked(spy.model, "the film " * 5, attack, table, limits=limits)
    assert (record.outcome, record.stopped) == ("survived", "exhausted")
    assert max(text.count("movie") for text in spy.texts) == 2
    assert record.queries == record.forward_passes


@pytest.mark.parametrize(
    ("attack", "limits", "found"), [("iga", "stock", "a fair one"), ("iga", "standard", None), ("ga", "stock", None)]
)
def test_only_published_iga_drifts_to_a_synonym_of_a_synonym(attack, limits, found, table):
    model = keyword_model({"decent": -0.5, "fair": -2}, bias=1)
    assert attacked(model, "a good one", attack, table, limits=limits).adversarial_text == found


def test_iga_replaces_a_word_five_times_at_most(tmp_path):
    chain = ["good", "alpha", "bravo", "charlie", "delta", "echo", "foxtrot"]
    (tmp_path / "chain.json").write_text(json.dumps({chain[at]: [chain[at + 1]] for at in range(6)}))
    spy = Spy(lambda texts: keyword_logits(texts, {word: -at / 10 for at, word in enumerate(chain)}, bias=1))
    attacked(spy.model, "good", "iga", tmp_path / "chain.json", limits="stock")
    assert spy.texts == chain[:6]


def test_iga_founds_its_population_on_the_best_words_and_not_the_first(table):
    spy = Spy(lambda texts: keyword_logits(texts, {"crew": -9}, bias=10))
    attacked(spy.model, "the film " * 100 + "and the cast", "iga", table, limits="stock", max_queries=110)
    founders, children = spy.texts[1:102], spy.texts[102:]
    assert all(text.count("movie") + text.count("crew") == 1 for text in founders)
    assert any(text.endswith("crew") for text in children)


def test_pso_crosses_a_plateau_on_which_no_single_swap_gains(table):
    model = tw.wrap(lambda texts: [[2, 0] if "nice movie" in text else [0, 2] for text in texts], CLASSES)
    assert attacked(model, "a good film", "pso", table, limits="stock").adversarial_text == "a nice movie"


@pytest.mark.parametrize("attack", POPULATIONS)
def test_populations_spend_a_small_budget_on_the_words_that_matter(attack, table):
    record = attacked(keyword_model({"good": 1}), "the film " * 400 + "was good good", attack, table, max_queries=400)
    assert record.outcome == "fooled"


@pytest.mark.parametrize("attack", POPULATIONS)
def test_populations_ignore_the_scale_of_the_logits(attack, table):
    def sent(scale):
        spy = Spy(lambda texts: scale * keyword_logits(texts, {"nice": -1, "movie": -0.5, "crew": -0.25}, bias=9))
        attacked(spy.model, "the good film and the cast " * 4, attack, table)
        return spy.texts

    assert sent(1) == sent(128) == sent(1 / 128)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("limits", ["standard", "stock"])
@pytest.mark.parametrize("attack", POPULATIONS)
def test_populations_end_quietly_wherever_the_budget_does(attack, limits, table):
    model = keyword_model({"nice": -1, "movie": -0.5}, bias=9)
    for budget in (2, 5, 12, 30):
        record = attacked(model, "the good film and the cast " * 4, attack, table, limits=limits, max_queries=budget)
        assert record.outcome == "survived"
        assert record.queries <= budget
