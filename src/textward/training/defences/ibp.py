"""Interval bound propagation (Jia et al. 2019): each word becomes a box around its synonyms, and the network learns
from the worst logits that the boxes allow."""

import copy
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.models.intervals import Box, TokenSets, feature_box, leads, word_boxes
from textward.models.networks import LstmConfig, WordNetwork
from textward.models.token_sets import SwapReader
from textward.models.transformer import TransformerClassifier
from textward.models.whole_words import whole_words
from textward.text.edits import Fields
from textward.text.lexicon import load_lexicon
from textward.text.words import context_of, split_words
from textward.training.parts import Lesson, Perturbation, Setup, Step

_DROPOUT = 0.2
_SAMPLED_TEXTS = 500


class Ibp(Perturbation):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        classifier, model = setup.classifier, setup.backbone.model
        if not isinstance(model, WordNetwork):
            raise setup.refusal("its bounds are only for a word CNN or LSTM. Give cnn or lstm as the model.")
        if not classifier.tokenizer.is_fast:
            raise setup.refusal("its tokenizer does not say which token is which word.")
        if classifier.encoder.code:
            raise setup.refusal("it rewrites each text by sem, which the bounds don't follow. Start a new cnn or lstm.")
        classifier.tokenizer, vectors = whole_words(classifier.tokenizer, model.embeddings.weight)
        network: Any = _smaller(model, self.settings.vector_size) if classifier.untrained else model
        network.embeddings = _LearntVectors(vectors, network.config.embedding_size, new=classifier.untrained)
        network.config.vocab_size, network.config.pad_token_id = len(vectors), classifier.tokenizer.pad_token_id
        classifier.model = setup.backbone.model = network
        self._reader = SwapReader(classifier.encoder)
        self._sets = cache(self._read)
        sampled = setup.examples[:: max(1, len(setup.examples) // _SAMPLED_TEXTS)]
        if not any(len(ids) > 1 for row in sampled for ids in self._sets(row.fields)):
            raise setup.refusal("it trains on English synonyms, and found none in this data.")

    def in_force(self, epoch: int) -> bool:
        """The best epoch is judged on clean texts, which would favour one with smaller boxes."""
        return bool(epoch / self.settings.epochs >= self.setup.ramp)

    def teach(self, lesson: Lesson) -> None:
        model, decoder, labels = self.setup.backbone.model, lesson.head.decoder, lesson.batch.labels
        texts = list(map(self._sets, lesson.batch.texts))
        lengths = torch.tensor(list(map(len, texts)), device=labels.device)
        words, full = word_boxes(model.embeddings, texts, labels.device)
        features = model.features(words, lengths)
        bounds = feature_box(model, full.through(lambda side: words.lerp(side, self.strength)), lengths)
        kept = model.dropout(torch.ones_like(features))
        worst = leads(Box(bounds.low * kept, bounds.high * kept), decoder, labels)
        clean_loss, worst_loss = (functional.cross_entropy(each, labels) for each in (decoder(features * kept), worst))
        kappa = self.strength * self.settings.kappa
        losses = {"clean": (1 - kappa) * clean_loss, "worst_case": kappa * worst_loss}
        within_bounds = (worst.argmax(dim=1) == labels).float().mean()
        lesson.learn(Step(losses, {"classification": clean_loss, "within_bounds": within_bounds}))

    @torch.no_grad()
    def finish(self, classifier: TransformerClassifier) -> None:
        model = classifier.model
        table = model.embeddings(torch.arange(model.config.vocab_size, device=model.device))
        model.embeddings = nn.Embedding(len(table), table.shape[1], model.config.pad_token_id, _weight=table)

    def _read(self, fields: Fields) -> TokenSets:
        lexicon, visible = load_lexicon(), self.setup.classifier.visible(fields)
        words = split_words(tuple(text[:count] for text, count in zip(fields, visible, strict=True)))
        swaps = {
            word[:3]: synonyms
            for position, word in enumerate(words)
            if (synonyms := lexicon.fitting(word.text, context_of(words, position), "both"))
        }
        return self._reader.read(fields, swaps).sets


class _LearntVectors(nn.Module):
    """A layer on frozen vectors, which learns to draw synonyms together. For a trained network it starts as the
    identity and has no ReLU, which would halve what the network knew."""

    frozen: Tensor

    def __init__(self, vectors: Tensor, size: int, *, new: bool) -> None:
        super().__init__()
        self.register_buffer("frozen", vectors, persistent=False)
        self.layer = nn.Linear(vectors.shape[1], size)
        self.activation = nn.ReLU() if new else nn.Identity()
        if not new:
            nn.init.eye_(self.layer.weight)
            nn.init.zeros_(self.layer.bias)

    def forward(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.activation(self.layer(functional.embedding(ids, self.frozen)))
        return vectors


def _smaller(model: Any, vector_size: int) -> Any:
    """A new network like `model`, cut as it is, but nearer the paper's: every input and layer loosens the bounds."""
    config = copy.deepcopy(model.config)
    config.embedding_size, config.dropout = vector_size, _DROPOUT
    if recurrent := isinstance(config, LstmConfig):
        config.num_hidden_layers = 1
    network = type(model)(config)
    network.classifier = model.classifier
    if recurrent:  # random weights would widen the bounds at every token, until they say nothing
        nn.init.zeros_(network.lstm.weight_hh_l0)
    return network
