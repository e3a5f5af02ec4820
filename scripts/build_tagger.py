"""Build the tagger's two tables, learning from spaCy's tags on WordNet's example sentences and definitions."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import spacy
import wordfreq
from sklearn.linear_model import LogisticRegression
from sources import SourceVectors, argument_parser, write_table
from word_forms import inflections
from wordnet_database import WordNet

from textward.text import grammar
from textward.text.grammar import CLASS_OF_TAG, NAME, Context
from textward.text.word_lists import is_function_word, is_number_word

Sentence = list[tuple[str, str]]

TAGS = list(CLASS_OF_TAG)
MERGED_TAGS = {"VBP": "VB", "NNPS": NAME, "PDT": "DT", "WDT": "WP", "WP$": "WP", "WRB": "WP", "EX": "PRP", "RP": "IN"}
OTHER = "other"
EVERY_NTH_DEFINITION = 4  # definitions are less like ordinary text than the examples are
COMMON_WORDS = 60_000
WEIGHT_OF_GUESS = 6  # the guess from a word's vector counts as this many sightings
LEAST_TAG_SHARE = 0.01  # so that a clear context can still pick a rare tag: "we will book a table"
RAREST_FEATURE = 8


def tag_with_spacy(model: Path, texts: Iterable[str]) -> Iterator[Sentence]:
    """Words and tags, without punctuation. A hyphenated word is tagged whole, a contraction by its first part."""
    pipeline = spacy.load(model, exclude=["parser", "senter", "ner", "lemmatizer", "attribute_ruler"])
    pipeline.tokenizer.infix_finditer = re.compile(r"--+|\.\.+|[,/]").finditer
    for document in pipeline.pipe(texts, batch_size=256):
        tags = {token.idx: MERGED_TAGS.get(token.tag_, token.tag_) for token in document}
        words = re.finditer(r"\w+(?:['-]\w+)*", document.text)
        yield [(word[0], tag if (tag := tags.get(word.start())) in CLASS_OF_TAG else OTHER) for word in words]


def tagged_contexts(sentences: Iterable[Sentence]) -> Iterator[tuple[str, Context, str]]:
    for sentence in sentences:
        words = [word for word, _ in sentence]
        for at, (word, tag) in enumerate(sentence):
            yield word, (words[max(0, at - 4) : at], words[at + 1 : at + 4]), tag


def wordnet_texts(wordnet: WordNet) -> Iterator[str]:
    for number, synset in enumerate(wordnet.synsets):
        yield from re.findall('"([^"]+)"', synset.gloss)
        if number % EVERY_NTH_DEFINITION == 0:
            yield synset.gloss.split('"')[0].strip("; ")


def possible_tags(wordnet: WordNet, vectors: SourceVectors) -> dict[str, set[str]]:
    """The tags that WordNet allows each form that is common enough to have a vector."""
    allowed: dict[str, set[str]] = defaultdict(set)
    for (lemma, part), senses in wordnet.senses.items():
        if any(lemma in synset.common_words for synset in senses):
            for tag, spellings in inflections(lemma, part).items():
                for form in filter(vectors.rows.__contains__, spellings):
                    allowed[form].add(tag)
    return allowed


def guess_from_vectors(seen: dict[str, Counter[str]], vectors: SourceVectors) -> dict[str, dict[str, float]]:
    """Each word's tag shares as its vector predicts them, since most words are rare in the tagged sentences."""
    rows = [
        (word, tag, count / tags.total() * min(tags.total(), 5))
        for word, tags in seen.items()
        for tag, count in tags.items()
        if word in vectors.rows
    ]
    words, tags, weights = map(list, zip(*rows, strict=True))
    model = LogisticRegression(alpha=1 / 5, max_iter=300).fit(vectors.of(words), tags, sample_weight=weights)
    shares = model.predict_proba(vectors.matrix).tolist()
    names = model.classes_.tolist()
    return {word: dict(zip(names, shares[row], strict=True)) for word, row in vectors.rows.items()}


def prior_table(sentences: list[Sentence], wordnet: WordNet, vectors: SourceVectors) -> dict[str, str]:
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for word, _, tag in tagged_contexts(sentences):
        if tag != OTHER:
            seen[word.lower()][tag] += 1
    allowed, guesses = possible_tags(wordnet, vectors), guess_from_vectors(seen, vectors)
    table = {}
    for word in {*allowed, *seen, *wordfreq.top_n_list("en", COMMON_WORDS)}:
        counts, guess = seen.get(word, Counter()), guesses.get(word, {})
        tags = set(allowed.get(word, ()))
        if is_function_word(word) or is_number_word(word) or "'" in word:
            tags = set(counts)
        elif counts.total() >= 5:  # WordNet has no prepositions or determiners
            tags |= {tag for tag in ("IN", "DT", "WP", "CC", "MD") if counts[tag] >= 0.1 * counts.total()}
        weights = {tag: counts[tag] + WEIGHT_OF_GUESS * (guess.get(tag, 0) + 0.01) for tag in tags}
        as_name = counts[NAME] + WEIGHT_OF_GUESS * guess.get(NAME, 0)
        if as_name > 0.4 * (counts.total() + WEIGHT_OF_GUESS):
            weights[NAME] = as_name
        total = sum(weights[tag] for tag in sorted(weights))
        ranked = sorted(weights.items(), key=lambda item: (-item[1], item[0]))
        table[word] = " ".join(f"{tag} {math.log(max(n / total, LEAST_TAG_SHARE)):.1f}" for tag, n in ranked)
    return table


def weight_table(sentences: list[Sentence]) -> dict[str, str]:
    """Softmax regression over each ambiguous word's tags, with its priors as fixed offsets."""
    examples = [
        (grammar.context_features(word, context), priors, tag)
        for word, context, tag in tagged_contexts(sentences)
        if len(priors := grammar.tag_priors(word.lower())) > 1 and tag in priors
    ]
    counts = Counter(feature for features, _, _ in examples for feature in features)
    names = ["", *sorted(feature for feature, count in counts.items() if count >= RAREST_FEATURE)]
    numbers = {name: number for number, name in enumerate(names)}
    features = np.array([[numbers.get(name, 0) for name in found] for found, _, _ in examples])
    offsets = np.array([[priors.get(tag, -50) for tag in TAGS] for _, priors, _ in examples], dtype=np.float32)
    answers = np.array([TAGS.index(tag) for _, _, tag in examples])

    weights, squares = np.zeros((len(names), len(TAGS))), np.ones((len(names), len(TAGS)))
    generator = np.random.default_rng(0)
    for _ in range(4):
        for batch in np.array_split(generator.permutation(len(examples)), len(examples) // 1024):
            errors = np.exp(offsets[batch] + weights[features[batch]].sum(axis=1))
            errors /= errors.sum(axis=1, keepdims=True)
            errors[np.arange(len(batch)), answers[batch]] -= 1
            gradient = np.zeros_like(weights)
            np.add.at(gradient, features[batch], errors[:, None, :])
            gradient[0] = 0  # the row for every rare feature
            squares += gradient**2
            weights -= 0.2 * gradient / np.sqrt(squares)  # AdaGrad
    return {
        name: " ".join(f"{tag} {weight:.1f}" for tag, weight in zip(TAGS, row, strict=True) if abs(weight) >= 0.1)
        for name, row in zip(names, weights.tolist(), strict=True)
    }


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    wordnet = WordNet(arguments.wordnet)
    sentences = list(tag_with_spacy(arguments.model, wordnet_texts(wordnet)))
    write_table("tag_priors", prior_table(sentences, wordnet, SourceVectors(arguments.model)))
    write_table("tag_weights", weight_table(sentences))  # reads the priors just written


if __name__ == "__main__":
    main()
