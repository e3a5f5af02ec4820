"""Faults that users of similar libraries meet, where no one part's tests would show them."""

import functools
import gc
import os
import random
import string
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch
from parts import CLASSES, keyword_model, reviews, warning_codes
from rich.console import Console
from transformers import pipeline

import textward as tw
from textward.attacks.recipes import RECIPES
from textward.report.terminal import audit_summary
from textward.report.wording import percent

CACHE = type(functools.cache(len))


@pytest.fixture(scope="module")
def transformer(tiny_classifier):
    return tw.load(tiny_classifier, device="cpu")


def printed(run):
    console = Console(width=200)
    with console.capture() as capture:
        console.print(audit_summary(run))
    return " ".join(capture.get().split())


def output_of(code, **environment):
    variables = os.environ | environment | {"PYTHONPATH": str(Path(__file__).parent)}
    return subprocess.run(
        [sys.executable, "-c", code], env=variables, capture_output=True, text=True, check=True
    ).stdout


def alive(kind):
    gc.collect()
    return [each for each in gc.get_objects() if issubclass(type(each), kind)]


def test_fifty_rows_of_a_sorted_file_come_from_all_of_it_and_their_classes_are_counted(tmp_path):
    rows = sorted(reviews(400), key=lambda row: row[1])
    (tmp_path / "sorted.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in rows))
    first, again, other = (
        tw.audit(keyword_model(), tmp_path / "sorted.csv", examples=50, max_queries=1, seed=seed) for seed in (0, 0, 1)
    )
    drawn = [[record.row for record in run.records] for run in (first, again, other)]
    assert drawn[0] == drawn[1] != drawn[2]
    assert {row // 100 for row in drawn[0]} == {0, 1, 2, 3}
    for label in CLASSES:
        counted = sum(rows[row][1] == label for row in drawn[0])
        assert first.summary.classes[label].examples == counted >= 15
        assert f"{label} {counted} " in printed(first)


def test_a_guard_cleans_the_end_of_a_long_text():
    guarded = tw.guard(keyword_model(), reviews(40), method="clean")
    [answer] = guarded.predict("the film " * 2000 + "gre\u200bat")
    assert (answer.label, answer.text.split()[-1]) == ("positive", "great")


def test_the_audit_of_a_guard_says_that_a_tail_went_unread(transformer):
    guarded = tw.guard(transformer, reviews(40), method="clean")
    runs = [tw.audit(guarded, [("good great " * times, "positive")], max_queries=5) for times in (3, 100)]
    assert ["truncated_texts" in warning_codes(run) for run in runs] == [False, True]


def test_a_prediction_says_that_a_tail_went_unread(transformer, caplog):
    for model in (transformer, tw.guard(transformer, reviews(40), method="clean")):
        caplog.clear()
        tw.predict(model, "good great ")
        assert not caplog.messages
        assert len(tw.predict(model, iter(["good", "good great " * 100]))) == 2
        [message] = caplog.messages
        assert "1 of 2 texts are longer" in message and message.endswith("text 2.")


@pytest.mark.parametrize("attack", ["pwws", "auto"])
def test_japanese_is_not_called_robust(attack):
    rows = [("この映画はとても面白くて、音楽も素晴らしかった。", "positive")]
    run = tw.audit(keyword_model(bias=5), rows, attacks=attack, effort="quick")
    assert (run.summary.accuracy_under_attack, "few_candidates" in warning_codes(run)) == (1, True)


@pytest.mark.parametrize("attack", [name for name, recipe in RECIPES.items() if recipe.uses("gradient")])
def test_attacks_by_gradient_leave_the_premise_alone(transformer, monkeypatch, attack):
    monkeypatch.setattr("textward.api.auditing.load_aids", lambda *_: {"similarity": lambda pairs: [1.0] * len(pairs)})
    premise, asked, score = "the story was really good", [], type(transformer)._score
    monkeypatch.setattr(type(transformer), "_score", lambda *given: asked.extend(given[-1]) or score(*given))
    pair = (premise, "the music was quite great")
    rows = [(*pair, transformer.predict([pair])[0].label)]
    [record] = tw.audit(transformer, rows, attacks=attack, edit="pair", max_queries=60).records
    assert {first for first, _ in asked} == {premise}
    assert len({second for _, second in asked}) > 1
    assert all(edit.field == "text_pair" for edit in record.edits)


def test_a_batch_is_padded_only_to_its_longest_text(transformer):
    masks = []
    texts = [text for text, _ in reviews(200)] + ["good " * 60]
    with transformer.model.register_forward_pre_hook(
        lambda _, __, given: masks.append(given["attention_mask"]), with_kwargs=True
    ):
        transformer.predict(texts)
    assert sum(map(len, masks)) == len(texts) > 20 * len(masks)
    assert all(mask.sum(dim=1).max() == mask.shape[1] for mask in masks)
    assert sum(mask.sum() for mask in masks) >= 0.8 * sum(mask.numel() for mask in masks)


def test_an_audit_keeps_of_a_finished_example_its_record_and_not_its_queries():
    def most_blocks(examples):
        blocks = []

        def unmoved(texts):
            blocks.append(sys.getallocatedblocks())
            return [[0, 9 + zlib.crc32(text.encode()) / 2**32] for text in texts]

        rows = [(f"the story and the music were really quite lovely {row}", "positive") for row in range(examples)]
        gc.collect()
        run = tw.audit(tw.wrap(unmoved, CLASSES), rows, attacks="pruthi", max_queries=60, examples="all")
        assert run.summary.mean_queries > 50
        return max(blocks) - blocks[0]

    most_blocks(1)
    assert (most_blocks(384) - most_blocks(128)) / 256 < 50  # a remembered query takes several blocks


def test_new_words_fill_only_caches_that_have_a_limit():
    guarded, draw = tw.guard(keyword_model(), reviews(60)), random.Random(0)

    def work():
        words = ["".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(600)]
        texts = ["the " + " ".join(words[start : start + 5]) + " was good" for start in range(0, 600, 5)]
        guarded.predict(texts)
        tw.audit(guarded, [(text, "positive") for text in texts[:2]], max_queries=100)

    def blocks_beyond_limits():
        for cache in limited:
            cache.cache_clear()
        gc.collect()
        return sys.getallocatedblocks()

    work()
    limited = [cache for cache in alive(CACHE) if 1000 <= (cache.cache_info().maxsize or 0) <= 2**18]
    before = blocks_beyond_limits()
    work()
    assert blocks_beyond_limits() - before < 300  # half a block for each new word


def test_no_gradient_outlives_an_audit_or_a_training(transformer):
    def graphs():
        return sum(tensor.grad_fn is not None for tensor in alive(torch.Tensor))

    before = graphs()
    hardened = tw.harden(transformer, reviews(24, seed=3), method="freelb", epochs=1)
    run = tw.audit(hardened, reviews(4, seed=9), attacks="gradient", max_queries=20)
    assert run.summary.mean_queries > 2
    assert graphs() <= before
    assert all(weights.grad is None for model in (transformer, hardened) for weights in model.model.parameters())


def test_the_searches_that_draw_at_random_repeat_under_another_hash_seed():
    code = """
import parts, textward as tw
for name in "ga iga pso viper pruthi invisible evasion charmer beam hard-label".split():
    print(tw.audit(parts.keyword_model(), parts.reviews(3), attacks=name, max_queries=60).records)
"""
    first, second = (output_of(code, PYTHONHASHSEED=seed) for seed in "12")
    assert first.count("'fooled'") > 5
    assert first == second


def test_a_model_spread_over_devices_stays_where_it_is(tiny_classifier, transformer, tmp_path):
    def places():
        return {name: weights.device.type for name, weights in spread.model.named_parameters()}

    parts = {"bert": "cpu", "dropout": "cpu", "classifier": "disk"}
    spread = pipeline(
        "text-classification", tiny_classifier, device_map=parts, model_kwargs={"offload_folder": str(tmp_path)}
    )
    before, options = places(), {"data": reviews(2, seed=9), "attacks": "deepwordbug", "max_queries": 12}
    records, expected = (tw.audit(model, **options).records for model in (spread, transformer))
    assert set(before.values()) == {"cpu", "meta"}
    assert places() == before
    assert [(each.outcome, each.scores) for each in records] == [
        (each.outcome, pytest.approx(each.scores, abs=1e-4)) for each in expected
    ]


def test_importing_and_help_open_no_connection():
    code = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(1))
import textward, textward.llm
from textward.cli.main import main
sys.argv[1:] = ["--help"]
main()
"""
    assert "harden" in output_of(code)


def test_the_weight_of_attacked_texts_changes_the_trained_model(transformer):
    def weights(weight):
        settings = {"attacked_weight": weight, "tie": 0}
        return tw.harden(transformer, reviews(24, seed=3), epochs=1, set=settings).fingerprint()

    assert weights(0.2) == weights(0.2) != weights(0.8)


def test_false_alarms_are_measured_on_unseen_text_and_shown_beside_detection_and_accuracy():
    def suspicion(texts):
        return [zlib.crc32(text.encode()) / 2**32 for text in texts]

    rows = reviews(700)
    guarded = tw.guard(keyword_model(), rows[:100], calibration=rows[100:500], method=suspicion, set={"beta": 1})
    run = tw.audit(guarded, rows, examples="all", attacks="deepwordbug", max_queries=25)
    flagged = np.mean([each.flagged for each in guarded.predict([text for text, _ in rows[500:]])])
    detection, shown = run.summary.detection, printed(run)
    assert (detection.clean, detection.false_alarms) == (200, pytest.approx(flagged))
    assert 0.01 < flagged < 0.1
    assert f"False alarms {percent(flagged)}" in shown
    assert f"{percent(detection.recall)}" in shown.partition("Recall")[2]
    assert f"all 200 {percent(run.summary.clean_accuracy)}" in shown
