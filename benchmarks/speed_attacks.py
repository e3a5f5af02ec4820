"""The parts of `speed.py` that attack: every attack's time, where it goes, and what screening costs in success."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean
from typing import Any
from unittest.mock import patch

import torch
from attack_table import options_of
from harness import SST2_MODEL
from timing import Bench, Figures, Rows, Sizes, pairs, texts, timed
from victims import pipeline

import textward as tw
from textward.attacks.recipes import RECIPES
from textward.auditing import runner, scheduler
from textward.models.devices import matrix_rate
from textward.models.variants import sketch_of
from textward.text.words import split_words

MOST_QUERIES = 50
SMALL_PARAPHRASER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SIZES = {"paraphrase": Sizes(1, 1)}
USUAL_SIZES = Sizes(3, 2)
UNCAPPED = {"pwws": "stock", "deepwordbug": "stock", "gradient": "standard"}
UNCAPPED_SENTENCES, UNCAPPED_REVIEWS = 40, 16
PROFILED_TEXTS = {"distilbert": 30, "tf-idf": 200}
# The model, the attack, its limits, and how many texts.
SCREENED = (
    ("minilm", "pwws", "stock", 150),
    ("minilm", "deepwordbug", "stock", 150),
    ("minilm", "pwws", "standard", 120),
    ("distilbert", "pwws", "standard", 40),
    ("distilbert", "pwws", "stock", 150),
    ("distilbert", "deepwordbug", "stock", 150),
)
PRODUCTS = {"int8": (torch.ops.onednn, "qlinear_pointwise"), "floating": (torch.ops.mkldnn, "_linear_pointwise")}


class Stopwatch:
    """An audit's time by the kind of question, each with its tokenizer, and by the kind of matrix product."""

    def __init__(self) -> None:
        self.questions: Counter[str] = Counter()
        self.products: Counter[str] = Counter()
        self.operations: Counter[str] = Counter()

    def run_in_lockstep(self, trials: Any, services: Any) -> Iterator[Any]:
        services = {"sketch": sketch_of(services["screen"]), **services}
        clocked = {name: partial(self._question, name, service) for name, service in services.items()}
        int8, floating = (
            patch.object(*place, partial(self._product, name, getattr(*place))) for name, place in PRODUCTS.items()
        )
        with int8, floating:
            yield from scheduler.run_in_lockstep(trials, clocked)

    def _question(self, name: str, service: Callable[[Any], Any], inputs: Any) -> Any:
        start = time.perf_counter()
        answers = service(inputs)
        self.questions[name] += time.perf_counter() - start
        return answers

    def _product(self, name: str, product: Callable[..., torch.Tensor], rows: torch.Tensor, *others: Any) -> Any:
        start = time.perf_counter()
        result = product(rows, *others)
        self.products[name] += time.perf_counter() - start
        self.operations[name] += 2 * result.numel() * rows.shape[-1]
        return result


def audited(model: tw.Classifier, rows: Rows, **options: Any) -> tuple[tw.Run, Stopwatch]:
    with patch.object(runner, "run_in_lockstep", (watch := Stopwatch()).run_in_lockstep):
        return tw.audit(model, pairs(rows), examples="all", progress=False, **options), watch


def every_attack(bench: Bench) -> None:
    model = tw.load(bench.victim)

    def job(attack: str, rows: Rows) -> Figures:
        options = options_of(attack) | {"paraphraser": SMALL_PARAPHRASER}
        answered = [
            row._replace(label=answer.label) for row, answer in zip(rows, model.predict(texts(rows)), strict=True)
        ]
        start = time.perf_counter()  # with the model's own labels, every text is attacked
        run, watch = audited(model, answered, max_queries=MOST_QUERIES, **options)
        return {
            "seconds": run.summary.seconds,
            "call_seconds": time.perf_counter() - start,
            "queries": sum(record.queries for record in run.records),
            "share_in_models": watch.questions.total() / run.summary.seconds,
        }

    for attack in RECIPES:
        bench.at_each_size(f"attack: {attack}", partial(job, attack), SIZES.get(attack, USUAL_SIZES))


def sentences_and_reviews(bench: Bench) -> None:
    """Words a second: those that the model reads of a text, times the queries about it that were no repeats."""
    model = tw.load(bench.victim)

    def words(fields: tuple[str, ...]) -> int:
        return len(split_words((fields[0][: model.visible(fields)[0]],)))

    def attacking(attack: str, rows: Rows) -> Figures:
        run, watch = audited(model, rows, attacks=attack, limits=UNCAPPED[attack])
        asked = sum(words(record.fields) * record.forward_passes for record in run.records)
        return _profile(run, watch) | {"words_a_second": asked / run.summary.seconds}

    def predicting(rows: Rows) -> Figures:
        model.predict(texts(rows[:2]))
        return {"words_a_second": sum(words(row.fields) for row in rows) / timed(model.predict, texts(rows))["seconds"]}

    def both(job: Callable[[Rows], Figures], sentences: int, reviews: int) -> Figures:
        short, long = job(bench.sentences[:sentences]), job(bench.reviews[:reviews])
        return {"short": short, "long": long, "long_over_short": long["words_a_second"] / short["words_a_second"]}

    bench.results.measure("lengths: predict", partial(both, predicting, 400, 40))
    for attack in UNCAPPED:
        job = partial(attacking, attack)
        bench.results.measure(f"lengths: {attack}", partial(both, job, UNCAPPED_SENTENCES, UNCAPPED_REVIEWS))


def profile(bench: Bench) -> None:
    """Of our side of the contest with TextAttack."""
    victims = {"distilbert": tw.load(SST2_MODEL), "tf-idf": tw.wrap(pipeline(bench.data, "sst2_sentences"))}
    for name, model in victims.items():
        for attack in ("pwws", "deepwordbug"):
            rows = bench.rows("sst2/validation")[: PROFILED_TEXTS[name]]
            run = partial(audited, model, rows, attacks=attack, limits="stock")
            bench.results.measure(f"profile, {name}: {attack}", lambda run=run: _profile(*run()))


def _profile(run: tw.Run, watch: Stopwatch) -> Figures:
    seconds, rate = run.summary.seconds, max(matrix_rate(None) for _ in range(3))
    return {
        "engine": run.engine.name,
        "seconds": seconds,
        "mean_queries": run.summary.mean_queries,
        "share_by_question": {name: spent / seconds for name, spent in watch.questions.items()},
        "share_by_product": {name: spent / seconds for name, spent in watch.products.items()},
        "matrix_rate": rate / 1e9,
        "products_over_matrix_rate": {
            name: watch.operations[name] / spent / rate for name, spent in watch.products.items()
        },
        "whole_over_matrix_rate": watch.operations.total() / seconds / rate,
    }


def screening(bench: Bench) -> None:
    """The default beside `--precision float32`, on test texts."""
    models = {"minilm": (bench.victim, "mr/test"), "distilbert": (SST2_MODEL, "sst2_sentences/test")}

    def compared(model: Any, rows: Rows, **options: Any) -> Figures:
        runs = {each: audited(tw.load(model), rows, precision=each, **options)[0] for each in ("auto", "float32")}
        fooled = {each: {r.row: r for r in run.records if r.outcome == "fooled"} for each, run in runs.items()}
        figures = {
            each: {
                "engine": run.engine.name,
                **run.summary.model_dump(include={"attack_success_rate", "mean_queries", "seconds"}),
                "mean_edits": fmean(len(record.edits) for record in fooled[each].values()),
            }
            for each, run in runs.items()
        }
        return figures | {
            "attacked": sum(record.outcome != "misclassified" for record in runs["auto"].records),
            "lost": len(fooled["float32"].keys() - fooled["auto"]),
            "gained": len(fooled["auto"].keys() - fooled["float32"]),
        }

    for name, attack, limits, count in SCREENED:
        model, source = models[name]
        job = partial(compared, model, bench.rows(source)[:count], attacks=attack, limits=limits)
        bench.results.measure(f"screening: {name}, {attack}, {limits}", job)
