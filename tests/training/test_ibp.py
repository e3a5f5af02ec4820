import itertools
import json

import numpy as np
import pytest
import torch
from parts import BLAME, CLASSES, FILLER, PRAISE, keyword_model, reviews
from rich.console import Console

import textward as tw
from textward.models.certificates import certifier_of, possible_decisions
from textward.models.intervals import feature_box, leads, word_boxes
from textward.models.networks import NETWORKS
from textward.models.rule import Rule
from textward.models.scores import Scores
from textward.models.token_sets import SwapReader
from textward.report.terminal import audit_summary, comparison_summary
from textward.text.edits import Edit, apply_edits
from textward.text.synonym_code import SynonymCode
from textward.text.tables import read_table
from textward.text.words import split_words
from textward.training.ibp_settings import IbpSettings

TRAIN, TEST = reviews(300), reviews(30, seed=1)
SYNONYMS_ONLY = {"attacks": ["pwws", "pso"], "max_changed": 1.0, "max_queries": 200}
GLANCE = {"attacks": "pwws", "max_queries": 2}
both = pytest.mark.parametrize("kind", list(NETWORKS))


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    """Each synonym lies some way from its word."""
    random, words = np.random.default_rng(0), [*PRAISE, *BLAME, *FILLER]
    table = {word: random.standard_normal(24) for word in words}
    for key, synonyms in read_table("fitting").items():
        for marked in synonyms.split() if (word := key.split()[0]) in words else ():
            table.setdefault(marked[1:], table[word] + 0.4 * random.standard_normal(24))
    path = tmp_path_factory.mktemp("vectors") / "glove.txt"
    path.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in table.items()))
    return path


def trained(kind, method, vectors, **options):
    settings = {"vectors": vectors, "learning_rate": 0.01, "batch_size": 16}
    return tw.harden(kind, TRAIN, method=method, epochs=6, set=settings, **options)


@pytest.fixture(scope="module")
def hardened(vectors, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ibp")
    trained("cnn", "ibp", vectors, out=folder)
    return tw.load(folder)


@pytest.fixture(scope="module")
def plain(vectors):
    return trained("cnn", "plain", vectors)


def tiny(kind, seed):
    torch.manual_seed(seed)
    sizes = {"widths": [1, 3]} if kind == "cnn" else {"num_hidden_layers": 2}
    network = NETWORKS[kind]
    model = network(network.config_class(vocab_size=9, embedding_size=3, hidden_size=4, num_labels=3, **sizes))
    for weights in model.parameters():
        weights.data.normal_(std=0.7)
    return model.eval().requires_grad_(False)


def bounds(model, texts, over):
    _, words = word_boxes(model.embeddings, texts, "cpu")
    features = feature_box(model, words, torch.tensor(list(map(len, texts))))
    return leads(features, model.classifier, torch.full((len(texts),), over))


def true_leads(model, sets, over):
    logits = model(torch.tensor(list(itertools.product(*sets)))).logits
    return (logits - logits[:, [over]]).amax(dim=0)


def swaps_in(fields, table):
    return {word[:3]: table[word.text] for word in split_words(fields) if word.text in table}


def printed(renderable):
    console = Console(width=1000)
    with console.capture() as captured:
        console.print(renderable)
    return captured.get()


@both
@pytest.mark.parametrize("most_choices", [1, 3])
def test_bounds_hold_against_exhaustive_search_and_a_zero_box_is_exact(kind, most_choices):
    for seed in range(15):
        model, random, over = tiny(kind, seed), np.random.default_rng(seed), seed % 3
        texts = [
            [random.choice(9, random.integers(most_choices) + 1).tolist() for _ in range(length)]
            for length in random.integers(1, 6, size=3)
        ]
        slack = bounds(model, texts, over) - torch.stack([true_leads(model, sets, over) for sets in texts])
        assert slack.min() > -1e-4
        assert most_choices > 1 or slack.max() < 1e-4


def test_a_worked_example():
    """The first token is 1 or 3, and the second -2 or 1. The filter (1, -2) gives -1 to 7, then -2 to 1."""
    network = NETWORKS["cnn"]
    model = network(network.config_class(vocab_size=4, embedding_size=1, hidden_size=1, widths=[2])).eval()
    weights = {"embeddings.weight": [[9.0], [1], [-2], [3]], "convolutions.0.weight": [[[1.0, -2]]]}
    weights |= {"convolutions.0.bias": [1.5], "classifier.weight": [[1.0], [3]], "classifier.bias": [0.0, -2]}
    model.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    texts = [[(1, 3), (2, 1)]]  # so the feature f is 0.5 to 8.5, and the second class leads by 2f - 2
    assert bounds(model, texts, over=0).tolist() == [[0, 15]]
    assert bounds(model, texts, over=1).tolist() == [[1, 0]]


@pytest.mark.parametrize("thresholds", [{}, {"a": 0.2}, {"b": 0.7}, {"a": 0.3, "c": 0.15}])
def test_no_decision_that_a_rule_can_make_is_ruled_out(thresholds):
    rule, random = Rule("abc", thresholds), np.random.default_rng(0)
    bars = np.array([thresholds.get(name, np.nan) for name in "abc"])
    for rows in [1, 5] * 100:
        logits = 2 * random.standard_normal(3) + 0.5 * random.standard_normal((rows, 3))
        possible = possible_decisions((logits[:, None] - logits[..., None]).max(axis=0), bars)
        made = set(rule.decide(Scores(logits, "logits")).tolist())
        assert made == possible if rows == 1 else made <= possible


@pytest.mark.parametrize("max_length", [5, 8, 64])
@pytest.mark.parametrize(
    "fields", [("a (good/bad) film, so good",), ("good,\x1cbad 好film",), ("bad film", "the cast was good and bad")]
)
def test_token_sets_hold_every_combination_of_swaps(hardened, fields, max_length):
    encoder = hardened.configured(max_length=max_length).encoder
    swaps = swaps_in(fields, {"good": ["Great", "first-class"], "bad": ["dull", "xyzzy"], "film": ["story"]})
    sets, complete = SwapReader(encoder).read(fields, swaps)
    assert complete or "\x1c" in fields[0] or len(fields) == 2
    for chosen in itertools.product(*([None, *news] for news in swaps.values())) if complete else ():
        edits = [Edit(*span, new) for span, new in zip(swaps, chosen, strict=True) if new]
        [tokens] = encoder.encode([apply_edits(fields, edits)])
        assert all(token in ids for token, ids in zip(tokens.ids, sets, strict=True))


def test_a_synonym_of_several_tokens_voids_the_certificate_unless_it_is_beyond_the_window(hardened):
    fields = ("good great superb lovely film",)
    phrase = swaps_in(fields, {"film": ["motion picture"]})
    assert certifier_of(hardened)(fields, {}) == {hardened.classes.index("positive")}
    assert certifier_of(hardened)(fields, phrase) == {0, 1}
    assert len(certifier_of(hardened.configured(max_length=5))(fields, phrase)) == 1


def test_training_raises_certified_accuracy_and_no_certified_text_is_fooled(hardened, plain, tmp_path):
    before = tw.audit(plain, TEST, **SYNONYMS_ONLY)
    after = tw.audit(hardened, TEST, out=tmp_path, **SYNONYMS_ONLY)
    assert after.summary.certified_accuracy > before.summary.certified_accuracy + 0.3
    assert all(record.outcome == "survived" for run in (before, after) for record in run.records if record.certified)
    comparison = tw.compare(before, tmp_path)
    assert comparison.runs[1].certified_accuracy == after.summary.certified_accuracy
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for text in (page, printed(audit_summary(after)), printed(comparison_summary(comparison))):
        assert "says nothing of typing errors" in text


def test_the_lstm_learns_too(vectors):
    assert tw.audit(trained("lstm", "ibp", vectors), TEST, **GLANCE).summary.certified_accuracy > 0.3


def test_the_result_is_an_ordinary_network_from_an_epoch_at_full_strength(hardened):
    assert type(hardened.model.embeddings) is torch.nn.Embedding
    assert hardened.origin.training["best_epoch"] > 4
    assert [IbpSettings(epochs=epochs).ramp_share(True) for epochs in (1, 2, 60)] == [0, 1 / 2, 2 / 3]


def test_a_trained_network_keeps_its_size_and_gains_certificates(plain):
    further = tw.harden(plain, TRAIN, method="ibp", epochs=6, set={"learning_rate": 0.02, "batch_size": 16})
    assert further.model.config.embedding_size == plain.model.config.embedding_size
    before, after = (tw.audit(model, TEST, **GLANCE).summary.certified_accuracy for model in (plain, further))
    assert after > before


def test_the_certificate_follows_the_audits_synonyms_protection_and_threshold(hardened, tmp_path):
    (table := tmp_path / "synonyms.json").write_text(json.dumps({"lovely": ["xyzzy plugh", "dull"]}))

    def certified(**options):
        rows = [("a lovely film", "positive")]
        return tw.audit(hardened, rows, synonyms=table, **GLANCE, **options).records[0].certified

    assert not certified()
    assert not certified(target="negative")
    assert certified(protect="lovely")
    assert certified(protect="lovely", target="negative")
    doubt = hardened.predict("a lovely film")[0].scores["negative"]
    assert not certified(protect="lovely", threshold={"negative": doubt * 1.0001})


def test_a_resumed_run_certifies_its_earlier_records_and_weights_them(hardened, tmp_path):
    rows = [row for index, row in enumerate(reviews(400, seed=2)) if row[1] == CLASSES[0] or index < 40]
    first = tw.audit(hardened, rows, examples=30, out=tmp_path, **GLANCE)
    lines = [json.loads(line) for line in (tmp_path / "records.jsonl").read_text().splitlines()]
    (tmp_path / "records.jsonl").write_text("".join(json.dumps(r | {"certified": None}) + "\n" for r in lines[:9]))
    assert tw.audit(hardened, rows, examples=30, out=tmp_path, **GLANCE).records == first.records
    sizes = first.population.class_rows
    shares = [np.mean([record.certified for record in first.records if record.label == name]) for name in sizes]
    assert first.population.weighted
    assert first.summary.certified_accuracy == pytest.approx(np.average(shares, weights=list(sizes.values())))


def test_there_is_no_figure_where_there_is_no_proof(hardened):
    noisy, coded = hardened.configured(), hardened.configured()
    noisy.noise, coded.synonym_code = np.eye(2), SynonymCode({"good": ["great"]})
    runs = [tw.audit(model, TEST[:2], **GLANCE) for model in (keyword_model(), noisy, coded)]
    runs += [tw.audit(hardened, TEST[:2], limits="stock", **GLANCE), tw.audit(hardened, TEST, replay=runs[0])]
    assert {(run.summary.certified_accuracy, run.records[0].certified) for run in runs} == {(None, None)}
    assert "Certified" not in printed(audit_summary(runs[0]))


def test_refusals(tiny_encoder, vectors):
    with pytest.raises(tw.InputError, match="only for a word CNN or LSTM"):
        tw.harden(tiny_encoder, TRAIN, method="ibp")
    with pytest.raises(tw.InputError, match="English synonyms"):
        tw.harden("cnn", [(f"the {n}", CLASSES[n % 2]) for n in range(40)], method="ibp", set={"vectors": vectors})
    with pytest.raises(tw.InputError, match="embeddings cannot be"):
        tw.harden("cnn", TRAIN, method="ibp", set={"embeddings": "trained"})
