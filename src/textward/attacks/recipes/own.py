"""The default cascade, and its searches on their own."""

from functools import partial

from textward.attacks import candidates, edit_space, rankings
from textward.attacks.options import Source
from textward.attacks.recipe import Recipe, Stage
from textward.attacks.searches.beam import beam, beam_then_trades
from textward.attacks.searches.exhaustive import exhaustive
from textward.attacks.searches.gradient import by_gradient
from textward.attacks.searches.greedy import ranked_greedy
from textward.attacks.searches.hard_label import hard_label
from textward.attacks.searches.unrepaired import past_the_cleaner
from textward.attacks.subject import Subject
from textward.text.word_lists import is_stop_word

_FEWEST_TO_RANK = 24  # with fewer queries, random edits up to the cap do better


def _greedy_share(subject: Subject) -> float:
    return 0.0 if subject.budget < _FEWEST_TO_RANK else 1.0 if subject.budget < 4 * _FEWEST_TO_RANK else 0.4


def _beam_share(subject: Subject) -> float:
    """Scores that hardly move are left to the searches that go past the cap."""
    flat = max(subject.tried.values()) <= subject.score and subject.most_edits > 1
    if flat or subject.budget < _FEWEST_TO_RANK:
        return 0.0
    return 0.15 if subject.coarse else 0.9 if subject.most_edits == 1 else 0.4


def _cleaner_share(subject: Subject) -> float:
    return 0.6 if subject.cleaner and subject.budget >= 4 * _FEWEST_TO_RANK else 0.0


def _gradient_candidates(subject: Subject, position: int) -> list[str]:
    """Under published limits they are PWWS's, so that the two searches can be compared."""
    if not subject.limits.published:
        return [new for source in edit_space.SAMPLED for new in source(subject, position)]
    return [] if is_stop_word(subject.words[position].text) else list(candidates.wordnet_synonyms(subject, position))


def _gradient_reserve(subject: Subject, position: int) -> list[str]:
    sources = () if subject.limits.published else edit_space.COMPLETE
    return [new for source in sources for new in source(subject, position)]


_CASCADE = (
    Stage("gradient", by_gradient, ("gradient",), lambda _: 0.25),
    Stage("greedy", partial(ranked_greedy, ranking=rankings.by_deletion, frugal=True), ("scores",), _greedy_share),
    Stage("beam", beam_then_trades, ("scores",), _beam_share),
    Stage(
        "overshoot", partial(hard_label, use_scores=True), ("scores",), lambda subject: 0.9 if subject.coarse else 0.7
    ),
    Stage("hard-label", hard_label, (), lambda _: 1.0),
)
_whole_space = partial(Recipe, sources=edit_space.SAMPLED, reserve=edit_space.COMPLETE, needs=())

RECIPES = (
    _whole_space(
        "auto",
        "The default: gradient, greedy, beam and label-only searches over synonyms, typing errors and look-alikes.",
        search=(_CASCADE[0], Stage("cleaner", past_the_cleaner, (), _cleaner_share), *_CASCADE[1:]),
        shrinks=True,
    ),
    Recipe(
        "gradient",
        "Tries only the edits that the model's gradient favours. The quickest.",
        sources=(_gradient_candidates,),
        reserve=(_gradient_reserve,),
        search=by_gradient,
        needs=("scores", "gradient"),
    ),
    Recipe("beam", "Beam search of width 4 over every word at every step.", edit_space.SAMPLED, beam),
    _whole_space(
        "hard-label",
        "Uses only the model's decisions, so no trick with scores affects it.",
        search=hard_label,
        shrinks=True,
    ),
    _whole_space(
        "exhaustive",
        "Every text within --max-changed. In float32 it proves a survivor robust for that space.",
        search=exhaustive,
        open_ended=True,
    ),
)
HELD_OUT = Recipe("held-out", "", (edit_space.held_out_synonyms,), _CASCADE, needs=())


def with_source(name: str, source: Source) -> Recipe:
    """The cascade over a user's own edits."""
    return Recipe(name, "", (source,), _CASCADE, needs=(), vouched=True, shrinks=True)
