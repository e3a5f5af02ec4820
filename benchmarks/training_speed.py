"""`plain` beside `transformers.Trainer`, each with its defaults, and what a step of DisIB costs beside one of `plain`.

Times are processor seconds on one thread, so other work on the machine hardly moves them.
"""

import tempfile
import time
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from harness import MINILM
from timing import Bench

import textward as tw
from textward.training.learner import Learner

DISTILBERT = "distilbert/distilbert-base-uncased"
STEPS = {"plain": ("plain", {}), "disib": ("disib", {}), "shared trunk": ("disib", {"second_line": "shared"})}


def accuracy(model: Any, test: tw.Dataset) -> float:
    answers = model.predict([row.text for row in test])
    return float(np.mean([answer.label == row.label for answer, row in zip(answers, test, strict=True)]))


def ours(train: tw.Dataset, test: tw.Dataset) -> dict[str, Any]:
    began = time.process_time()
    model = tw.harden(MINILM, train, method="plain")
    return {"seconds": time.process_time() - began, "accuracy": accuracy(model, test), "rows": len(train)}


def theirs(train: tw.Dataset, test: tw.Dataset) -> dict[str, Any]:
    """With padding to each batch's longest text, which is what it does when given the tokenizer."""
    began, classes = time.process_time(), list(train.label_counts())
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(MINILM, id2label=dict(enumerate(classes)))
    rows = [dict(tokenizer(row.text, truncation=True), label=classes.index(row.label)) for row in train]
    with tempfile.TemporaryDirectory() as folder:
        settings = transformers.TrainingArguments(folder, save_strategy="no", disable_tqdm=True)
        trainer = transformers.Trainer(model, settings, train_dataset=rows, processing_class=tokenizer)
        trainer.train()
        seconds = time.process_time() - began
        trainer.save_model(folder)
        return {"seconds": seconds, "accuracy": accuracy(tw.load(folder), test), "rows": len(train)}


def step_costs(name: str, rows: tw.Dataset, held: tw.Dataset, rounds: int = 2) -> dict[str, float]:
    """The methods take turns on the same batches, and each batch counts with its quickest time."""
    take_step, seconds = Learner.take_step, []

    def timed(*given: Any) -> Any:
        began = time.process_time()
        figures = take_step(*given)
        seconds.append(time.process_time() - began)
        return figures

    Learner.take_step = timed
    for _ in range(rounds):
        for method, settings in STEPS.values():
            options = settings | {"batch_size": 32, "keep_failed": True}
            tw.harden(name, rows, validation=held, method=method, epochs=1, set=options)
    Learner.take_step = take_step
    costs = dict(zip(STEPS, np.reshape(seconds, (rounds, len(STEPS), -1)).min(axis=0)[:, 1:].mean(axis=1), strict=True))
    return {"plain_seconds": costs["plain"]} | {method: cost / costs["plain"] for method, cost in costs.items()}


def measure(bench: Bench) -> None:
    torch.set_num_threads(1)
    results = bench.own_results("training_speed")
    train, test = (tw.read(bench.data / "mr" / f"{split}.jsonl.gz") for split in ("train", "test"))
    results.measure("steps on MiniLM", partial(step_costs, MINILM, train[::16], train[1::1000]))
    results.measure("steps on DistilBERT", partial(step_costs, DISTILBERT, train[::60], train[1::1000], rounds=4))
    quick, slow = (results.measure(side.__name__, partial(side, train[::4], test)) for side in (ours, theirs))
    results.store("times as quick", slow["seconds"] / quick["seconds"])
