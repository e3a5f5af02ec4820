"""Attacks by name. Each is a choice of candidates, of words to leave alone, and of a search."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial

from textward.attacks import candidates, constraints, rankings, searches
from textward.attacks.candidates import Source
from textward.attacks.requests import Search
from textward.attacks.searches import Strategy
from textward.attacks.subject import Subject
from textward.errors import InputError
from textward.text.display import listed, quoted
from textward.text.edits import Edit
from textward.text.word_lists import is_function_word, is_stop_word

_WORDS_CHECKED = 100
_USUAL_LONGEST = 15
_FEW = 0.15  # of the words; in English text, about 40% have a synonym


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    sources: tuple[Source, ...]
    search: Strategy
    skips: Callable[[str], bool] = lambda word: False
    without_scores: Strategy | None = None
    """What to do when the model gives only labels."""
    needs_similarity: bool = False

    def start(self, subject: Subject, *, has_scores: bool = True) -> Search:
        search = self.search if has_scores else self.without_scores
        if search is None:
            able = [recipe.name for recipe in RECIPES.values() if recipe.without_scores]
            raise InputError(
                f"The attack {quoted(self.name)} needs scores, but this model gives only labels. "
                f"Have it return probabilities, or use {listed(able)}."
            )

        @cache
        def options(position: int) -> list[Edit]:
            return subject.allowed(position, (new for source in self.sources for new in source(subject, position)))

        positions = [position for position in subject.editable if not self.skips(subject.words[position].text)]
        if not any(map(options, positions)):
            return "no_candidates"
        return (yield from search(subject, positions, options))

    def has_few_candidates(self, subject: Subject) -> bool:
        """Whether the first source knows so few of the words that the text is probably in another language."""
        checked = {subject.words[p].text.lower(): p for p in subject.seen[:_WORDS_CHECKED]}.values()
        known = sum(bool(self.sources[0](subject, p)) for p in checked if not self.skips(subject.words[p].text))
        unspaced = sum(len(subject.words[p].text) for p in checked) > _USUAL_LONGEST * len(checked)  # as in Thai
        return unspaced or known <= _FEW * len(checked)


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "auto",
            "The default: greedy search over synonyms, typing errors and look-alike letters together.",
            sources=(candidates.fitting_synonyms, candidates.typing_errors, candidates.lookalike_spellings),
            search=partial(searches.ranked_greedy, ranking=rankings.by_deletion, patience=8, when_stuck=searches.blind),
            without_scores=searches.blind,
        ),
        Recipe(
            "textfooler",
            "Counter-fitted neighbours, checked by part of speech and a sentence encoder (Jin et al. 2020).",
            sources=(candidates.embedding_neighbours,),
            skips=is_function_word,
            search=partial(
                searches.ranked_greedy, ranking=rankings.by_deletion, constraint=constraints.sentence_similarity
            ),
            needs_similarity=True,
        ),
        Recipe(
            "deepwordbug",
            "Four random character edits for each important word (Gao et al. 2018).",
            sources=(candidates.random_bugs,),
            skips=is_stop_word,
            search=partial(
                searches.ranked_greedy, ranking=rankings.by_masking, constraint=constraints.character_distance
            ),
        ),
        Recipe(
            "pwws",
            "WordNet synonyms, in order of word saliency times the best swap's effect (Ren et al. 2019).",
            sources=(candidates.wordnet_synonyms,),
            skips=is_stop_word,
            search=partial(searches.ranked_greedy, ranking=rankings.by_weighted_saliency),
        ),
    )
}


def find_recipes(names: Iterable[str]) -> list[Recipe]:
    wanted = list(dict.fromkeys(str(name).strip().lower() for name in names))
    for name in wanted:
        if name not in RECIPES:
            raise InputError(f"Unknown attack {quoted(name)}. Choose from {listed(RECIPES)}.")
    return [RECIPES[name] for name in wanted or ["auto"]]
