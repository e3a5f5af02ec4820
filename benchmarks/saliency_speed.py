"""The time of the four saliency maps, and of the whole guard, beside Captum's maps and the bare model's `predict`.

Captum's Saliency, GuidedBackprop and IntegratedGradients stand for the maps of those names. Its GuidedBackprop changes
only nn.ReLU, so on the LSTM and MiniLM it is the plain gradient again. For relevance, DeepLift stands on the CNN. It
has no rules for the other two, where the cheapest stand-in, InputXGradient, is timed. Captum gets batches sorted by
length at the quickest of several sizes, frozen weights, and no extra pass to find the class.
"""

import copy
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from captum import attr
from timing import Bench
from victims import victim

import textward as tw
from textward.models.networks import CnnForSequenceClassification
from textward.models.tokens import length_batches
from textward.saliency.alignment import align
from textward.saliency.maps import Saliency
from textward.text.edits import Fields

VICTIMS = {"mr": 128, "ag_news": 64, "ag_news_cnn": 512, "ag_news_lstm": 512}  # and how many texts
STEPS = 8
BATCH_TOKENS = (512, 2048, 8192)
PADDING = 0.2


class _OnVectors(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = copy.deepcopy(model).requires_grad_(False)

    def forward(self, vectors: torch.Tensor, mask: torch.Tensor, types: torch.Tensor | None) -> torch.Tensor:
        more = {} if types is None else {"token_type_ids": types}
        return self.model(inputs_embeds=vectors, attention_mask=mask, **more).logits.softmax(dim=1)


def captum_maps(classifier: Any, steps: int = STEPS, batch_tokens: int = 2048) -> Callable[[Sequence[Fields]], list]:
    """A function that gives, for each input, an array of (words, 4) for the top class, in the order of METHODS."""
    model, encoder, device = _OnVectors(classifier.model), classifier.encoder, classifier.model.device
    relevance = attr.DeepLift(model) if isinstance(classifier.model, CnnForSequenceClassification) else None

    def batch_maps(texts: list) -> np.ndarray:
        padded = encoder.padded([text.tokens for text in texts], device)
        own = torch.nn.utils.rnn.pad_sequence([torch.from_numpy(text.own) for text in texts], batch_first=True)
        vectors = model.model.get_input_embeddings()(padded["input_ids"]).requires_grad_()
        reference = vectors.detach() * ~own.to(device)[..., None]
        given: dict[str, Any] = {"additional_forward_args": (padded["attention_mask"], padded.get("token_type_ids"))}

        def top(*inputs: Any) -> torch.Tensor:
            probabilities, given["target"] = model(*inputs).max(dim=1)
            return probabilities

        gradient = attr.Saliency(top).attribute(vectors, **given)
        guided = attr.GuidedBackprop(model).attribute(vectors, **given)
        if relevance:
            shares = relevance.attribute(vectors, reference, **given)
        else:
            shares = attr.InputXGradient(model).attribute(vectors, **given)
        at_once = max(len(texts), batch_tokens // vectors.shape[1])
        integrated = attr.IntegratedGradients(model).attribute(
            vectors, reference, n_steps=steps, method="riemann_middle", internal_batch_size=at_once, **given
        )
        scores = [gradient.norm(dim=2), guided.norm(dim=2), shares.sum(dim=2), integrated.sum(dim=2)]
        return torch.stack(scores, dim=2).detach().abs().cpu().numpy()

    def maps(inputs: Sequence[Fields]) -> list:
        texts, found = align(encoder, inputs), {}
        with warnings.catch_warnings(action="ignore"):  # it announces its hooks on every call
            for batch in length_batches([len(text.own) for text in texts], batch_tokens, PADDING):
                for index, tokens in zip(batch, batch_maps([texts[index] for index in batch]), strict=True):
                    found[index] = texts[index].merged(tokens[: len(texts[index].own)])
        return [found[index] for index in range(len(texts))]

    return maps


def timed(function: Callable[[Sequence[Fields]], Any], inputs: Sequence[Fields]) -> tuple[float, Any]:
    """Milliseconds for each text, after a few texts to warm up, and the result."""
    function(inputs[: len(inputs) // 8])
    start = time.perf_counter()
    result = function(inputs)
    return 1000 * (time.perf_counter() - start) / len(inputs), result


def quickly_guarded(classifier: Any, rows: tw.Dataset) -> tw.Classifier:
    """Its detector is barely trained, which doesn't change its time: it flags 5% all the same."""
    settings = {"attacks": "gradient", "per_class": 10, "epochs": 1, "steps": STEPS}
    return tw.guard(
        classifier, rows[:200], calibration=rows[200:259], method="textshield", set=settings, progress=False
    )


def beside_captum(data: Path, work: Path, name: str) -> dict[str, Any]:
    classifier = tw.load(victim(data, work, name))
    rows = tw.read(data / name.removesuffix("_cnn").removesuffix("_lstm") / "test.jsonl.gz")
    inputs = [row.fields for row in rows][:: len(rows) // VICTIMS[name]][: VICTIMS[name]]
    trials = {size: timed(captum_maps(classifier, STEPS, size), inputs) for size in BATCH_TOKENS}
    size = min(trials, key=lambda size: trials[size][0])
    captum, theirs = trials[size]
    ours, found = timed(Saliency(classifier, steps=STEPS), inputs)
    predict, _ = timed(classifier.predict, inputs)
    guard, _ = timed(quickly_guarded(classifier, rows).predict, inputs)
    gaps = [
        np.abs(maps.values[method][:, 0] - other[:, column]).sum() / other[:, column].sum()
        for maps, other in zip(found, theirs, strict=True)
        for method, column in (("gradient", 0), ("integrated", 3))
    ]
    return {
        "texts": len(inputs),
        "steps": STEPS,
        "captum_batch_tokens": size,
        "milliseconds_per_text": {
            "captum": captum,
            "textward": ours,
            "textward_auto_precision": timed(Saliency(classifier, steps=STEPS, precision="auto"), inputs)[0],
            "predict": predict,
            "textshield": guard,
        },
        "times_faster_than_captum": captum / ours,
        "textshield_times_faster_than_captum": captum / guard,
        "textshield_times_predict": guard / predict,
        "median_gap_in_gradient_and_integrated": float(np.nanmedian(gaps)),
    }


def measure(bench: Bench) -> None:
    results = bench.own_results("saliency_speed")
    for name in VICTIMS:
        results.measure(name, partial(beside_captum, bench.data, bench.work, name))
