"""How favourable a word sounds: VADER's ratings, spread to all words by way of the source vectors."""

from pathlib import Path

import numpy as np
import wordfreq
from sklearn.linear_model import LogisticRegression, Ridge
from sources import SourceVectors

# Model-labelled seeds.
FAVOURABLE = """
    good great excellent wonderful superb terrific brilliant beautiful lovely pleasant delightful charming enjoyable
    fascinating engaging gripping clever witty smart wise fresh original graceful elegant honest sincere kind generous
    friendly helpful happy glad cheerful safe reliable strong healthy clean comfortable tasty delicious affordable
    powerful moving subtle vivid impressive remarkable solid funny love enjoy admire praise succeed win improve thrive
    delight inspire reward help heal gain joy pleasure success triumph masterpiece gem beauty charm talent virtue
    benefit hope hero friend strength insight warmth beautifully wonderfully brilliantly nicely gracefully happily
"""
UNFAVOURABLE = """
    bad poor awful terrible horrible dreadful lousy ugly nasty unpleasant annoying irritating boring dull tedious bland
    stupid silly foolish stale trite clumsy awkward dishonest phony cruel greedy rude useless sad miserable gloomy
    dangerous faulty weak sick dirty painful tasteless disgusting overpriced shallow pretentious sloppy mediocre
    ridiculous flimsy lame hate dislike despise blame fail lose worsen suffer annoy bore punish harm ruin waste misery
    pain failure disaster mess junk ugliness flaw fraud vice damage despair villain enemy weakness nonsense cruelty
    badly poorly horribly miserably clumsily sadly
"""
RAREST_RATED = 2.3  # Zipf frequency; rarer words have poor vectors
ORDINARY_WORDS = 3000


def polarities(vectors: SourceVectors, vader: Path) -> dict[str, float]:
    """A score for each word: about 1 for "good", -1 for "bad", 0 for neutral words.

    VADER knows feelings but not a critic's "predictable" or "gripping", so the seeds have an equal say.
    """
    rows = (line.split("\t") for line in vader.read_text(encoding="utf-8").splitlines())
    ratings = {word: float(rating) / 2 for word, rating, *_ in rows if word in vectors.rows}
    rated = [word for word in ratings if wordfreq.zipf_frequency(word, "en") >= RAREST_RATED]
    spread = Ridge().fit(vectors.of(rated), [ratings[word] for word in rated]).predict(vectors.matrix)
    scores = (spread + along_seeds(vectors)) / 2
    ordinary = [vectors.rows[word] for word in wordfreq.top_n_list("en", ORDINARY_WORDS) if word in vectors.rows]
    scores -= np.median(scores[ordinary])
    guesses = zip(vectors.rows, scores.tolist(), strict=True)
    return {word: (guess + ratings.get(word, guess)) / 2 for word, guess in guesses}


def along_seeds(vectors: SourceVectors) -> np.ndarray:
    """For each row, how far it lies towards the favourable seeds. Unlike VADER, this tells blame from sorrow."""
    favourable, unfavourable = FAVOURABLE.split(), UNFAVOURABLE.split()
    seeds, labels = vectors.of(favourable + unfavourable), [1] * len(favourable) + [0] * len(unfavourable)
    model = LogisticRegression(alpha=1 / 3, class_weight="balanced").fit(seeds, labels)
    return model.decision_function(vectors.matrix) / np.abs(model.decision_function(seeds)).mean()
