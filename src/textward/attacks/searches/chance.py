"""Random sets of edits, which need nothing from a model but its label."""

from collections.abc import Sequence
from itertools import islice
from random import Random

from textward.attacks.disguises import GLYPH_DRAWS, glyph_chance
from textward.attacks.options import Options
from textward.attacks.rankings import by_masking
from textward.attacks.requests import Edits, Search
from textward.attacks.searches.greedy import ranked_greedy
from textward.attacks.searches.thrift import try_all
from textward.attacks.subject import Subject

_BATCH = 8  # small, as the first flip ends the search
_BLIND_DRAWS = 512
_GROWING_SHARE = 1 / 8  # of the draws; the rest are at the cap
_MOST_WORDS = 1024


def independent_glyphs(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """VIPER's: every character may change, again and again until the label does. A cap keeps some words at random."""
    random = subject.random("glyphs")
    chances = {p: glyph_chance(subject.words[p].text) for p in _usable(positions, options, random)}
    hits = ([p for p, chance in chances.items() if random.random() < chance] for _ in range(GLYPH_DRAWS))
    yield from try_all(subject, (_drawn(hit, subject.most_edits, options, random) for hit in hits if hit), _BATCH)
    return "exhausted"


def greedy_and_blind(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """Ranked greedy search, and random edits up to the cap for when scores show no way. The likelier goes first."""
    if subject.coarse:
        yield from _blind(subject, positions, options)
    stop = yield from ranked_greedy(subject, positions, options, ranking=by_masking)
    if not subject.coarse:
        yield from _blind(subject, positions, options)
    return stop


def _blind(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """The first draws are smaller, so that an easy text isn't changed more than it need be."""
    random = subject.random("blind")
    usable, draws = _usable(positions, options, random), min(_BLIND_DRAWS, subject.budget)
    cap, growing = min(subject.most_edits, len(usable)), max(1, int(draws * _GROWING_SHARE))
    sizes = (min(cap, 1 + cap * number // growing) for number in range(draws))
    yield from try_all(subject, (_drawn(usable, size, options, random) for size in sizes), _BATCH)
    return "exhausted"


def _usable(positions: Sequence[int], options: Options, random: Random) -> list[int]:
    return list(islice(filter(options, random.sample(positions, len(positions))), _MOST_WORDS))


def _drawn(positions: Sequence[int], most: int, options: Options, random: Random) -> Edits:
    chosen = sorted(positions if len(positions) <= most else random.sample(positions, most))
    return tuple(random.choice(options(position)) for position in chosen)
