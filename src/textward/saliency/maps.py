"""TextShield's four saliency maps, for words."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple, get_args

import numpy as np
import torch
from numpy.typing import NDArray

from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.devices import half_precision
from textward.models.networks import CnnForSequenceClassification, LstmForSequenceClassification
from textward.models.packed import anatomy
from textward.models.scores import Floats, Scores
from textward.models.tokens import length_batches
from textward.models.transformer import TransformerClassifier
from textward.options import check_choice, check_precision, whole_number
from textward.saliency.alignment import Aligned, align
from textward.saliency.attribution import Attribution, most_tokens
from textward.saliency.bert import Bert
from textward.saliency.cnn import Cnn
from textward.saliency.lstm import Lstm
from textward.saliency.methods import METHODS, Method, Score, no_gradients
from textward.saliency.network import Batch, Network
from textward.saliency.opaque import Opaque
from textward.text.edits import Fields
from textward.text.words import Word

__all__ = ["METHODS", "Maps", "Method", "Saliency"]

Columns = Literal["predicted", "all"]

_log = logging.getLogger("textward")
_ALIGNED_AT_ONCE = 1024


class Maps(NamedTuple):
    words: list[Word]
    """Those of each field, up to the last that the model reads."""
    logits: Floats
    values: dict[Method, NDArray[np.float32]]
    """A row for each word, never negative. The decided class's column is first, and others follow by falling logit."""


class Saliency:
    """Copies the model's weights into a quick layout, so build it once, after any training. Ignores declared noise.

    `literal_mean` averages a gradient's coordinates, as the paper does, in place of taking its norm.
    """

    def __init__(
        self,
        classifier: Classifier,
        *,
        score: Score = "probability",
        steps: int = 8,
        columns: Columns = "predicted",
        precision: str = "float32",
        literal_mean: bool = False,
    ) -> None:
        check_precision(precision)
        check_choice("score", score, get_args(Score))
        check_choice("columns", columns, get_args(Columns))
        self._score, self._steps, self._literal_mean = score, whole_number("steps", steps, least=1), literal_mean
        self._columns = 1 if columns == "predicted" else len(classifier.classes)
        self._rule = classifier.rule
        if not isinstance(classifier, TransformerClassifier) or not classifier.tokenizer.is_fast:
            raise no_gradients(classifier.name)
        self._encoder = classifier.reader
        try:
            with _own_modes():
                self._network = _network(classifier, precision)
            if isinstance(self._network, Opaque):
                self([("a text",)], ["gradient"])
        except Exception as error:  # each architecture fails in its own way
            raise no_gradients(classifier.name) from error
        if literal_mean and not isinstance(self._network, Cnn | Lstm):
            raise InputError("The literal mean is for the CNN and LSTM: in a Transformer, a gradient's mean is zero.")
        if classifier.masking:
            _log.warning(
                "This model masks its most salient words. Saliency holds those masks in place, so their words score 0. "
                "Only occlusion lets the masks move."
            )
        if isinstance(self._network, Opaque):
            _log.warning(
                "%s has no rules for saliency, so relevance is gradient x input, and guided is the positive gradient.",
                type(classifier.model).__name__,
            )

    def __call__(self, inputs: Sequence[Fields], methods: Sequence[Method] = METHODS) -> list[Maps]:
        for method in methods:
            check_choice("saliency method", method, METHODS)
        found: dict[int, Maps] = {}
        with _own_modes():
            for start in range(0, len(inputs), _ALIGNED_AT_ONCE):
                texts = align(self._encoder, inputs[start : start + _ALIGNED_AT_ONCE])
                for batch in length_batches([len(text.own) for text in texts], most_tokens(self._network), 1.0):
                    maps = self._maps([texts[index] for index in batch], methods)
                    found.update(zip((start + index for index in batch), maps, strict=True))
        return [found[index] for index in range(len(inputs))]

    def erased(self, fields: Fields) -> Scores:
        """A row for the input as it is, and then one for each of its maps' words with that word's vectors at zero."""
        [text] = align(self._encoder, [fields])
        network, own, rows = self._network, np.flatnonzero(text.own), []
        spans = [(0, 0), *zip(text.firsts, text.stops, strict=True)]
        distinct = {span: row for row, span in enumerate(dict.fromkeys(spans))}
        erasures = [own[first:stop] for first, stop in distinct]
        with _own_modes():
            whole = Attribution(network, [text], self._score).vectors
            for chunk in length_batches([len(whole)] * len(erasures), most_tokens(network), 1.0):
                batch = Batch([text.tokens] * len(chunk), whole.device)
                vectors = whole.repeat(len(chunk), 1, 1)
                for copy, index in zip(vectors, chunk, strict=True):
                    copy[erasures[index].tolist()] = 0
                rows.append(network.trace(batch, network.stem(batch, vectors.flatten(0, 1))).logits)
        return Scores.checked(torch.cat(rows).cpu().double().numpy()[[distinct[span] for span in spans]], "logits")

    def _maps(self, texts: list[Aligned], methods: Sequence[Method]) -> Iterator[Maps]:
        attribution = Attribution(self._network, texts, self._score)
        trace = attribution.trace()
        logits = trace.logits.cpu().double().numpy()
        ranks = -logits
        ranks[np.arange(len(texts)), self._rule.decide(Scores.checked(logits, "logits"))] = -np.inf
        classes = torch.from_numpy(ranks.argsort(axis=1, kind="stable")[:, : self._columns]).to(trace.logits.device)
        # One of two classes' scores mirrors the other, which only the guided rule tells apart.
        unmirrored = classes[:, :1] if logits.shape[1] == 2 else classes
        scores: dict[Method, torch.Tensor] = {
            method: attribution.propagated(
                trace, classes if method == "guided" else unmirrored, method, self._literal_mean
            )
            for method in methods
            if method != "integrated"
        }
        del trace  # makes room for the path's
        if "integrated" in methods:
            scores["integrated"] = attribution.integrated(unmirrored, self._steps)
        columns = [scores[method].expand(-1, self._columns) for method in methods]
        joined = torch.cat([classes.new_empty(len(attribution.vectors), 0), *columns], dim=1).abs().nan_to_num(0, 0)
        by_text = np.split(joined.cpu().double().numpy(), np.cumsum(attribution.batch.sizes)[:-1])
        for text, row, tokens in zip(texts, logits, by_text, strict=True):
            merged = text.merged(tokens).reshape(len(text.words), len(methods), self._columns)
            yield Maps(text.words, row, {name: merged[:, at].astype(np.float32) for at, name in enumerate(methods)})


def _network(classifier: TransformerClassifier, precision: str) -> Network:
    model = classifier.model
    dtype = (half_precision(model.device) if precision == "auto" else None) or torch.float32
    if dtype == torch.float16:  # gradients would underflow
        dtype = torch.float32
    if isinstance(model, CnnForSequenceClassification):
        return Cnn(model, dtype)
    if isinstance(model, LstmForSequenceClassification):
        return Lstm(model, dtype)
    parts = anatomy(model)
    return Bert(model, parts, dtype) if parts else Opaque(model, classifier.encoder)


@contextmanager
def _own_modes() -> Iterator[None]:
    """Whatever the caller's are."""
    with torch.inference_mode(False), torch.no_grad():
        yield
