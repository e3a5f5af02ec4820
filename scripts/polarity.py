"""How favourable a word sounds, read off the source vectors along one direction."""

import numpy as np
from sklearn.linear_model import LogisticRegression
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


def polarities(vectors: SourceVectors) -> dict[str, float]:
    """A score for each word: about 1 for the favourable seeds, -1 for the unfavourable, 0 for neutral words."""
    favourable, unfavourable = FAVOURABLE.split(), UNFAVOURABLE.split()
    seeds, labels = vectors.of(favourable + unfavourable), [1] * len(favourable) + [0] * len(unfavourable)
    model = LogisticRegression(C=3, class_weight="balanced").fit(seeds, labels)
    scores = model.decision_function(vectors.matrix) / np.abs(model.decision_function(seeds)).mean()
    return dict(zip(vectors.rows, scores.tolist(), strict=True))
