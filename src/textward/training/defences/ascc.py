"""ASCC (Dong et al. 2021): each word becomes the mixture of itself and its synonyms that moves the answer most,
and the model learns to answer as it did before."""

import torch
from torch import Tensor
from torch.nn import functional

from textward.models.networks import WordNetwork
from textward.models.substitutes import Substitutes
from textward.text.lexicon import load_lexicon
from textward.training.parts import Lesson, Perturbation, Setup, Step

_WEIGHT_DECAY = 2e-5
_UNUSED = -1e4


class Ascc(Perturbation):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if not setup.classifier.tokenizer.is_fast:
            raise setup.refusal("its tokenizer does not say which token is which word.")
        self.substitutes = Substitutes(setup.classifier.encoder, load_lexicon(), "both", self.settings.substitutes)
        self.substitutes.require_some([row.fields for row in setup.examples], setup.method)
        self._rate = self.settings.inner_learning_rate or (10 if isinstance(setup.backbone.model, WordNetwork) else 1)

    def teach(self, lesson: Lesson) -> None:
        batch, ids = lesson.batch, lesson.batch.inputs["input_ids"]
        logits = lesson.head.decoder(lesson.features())
        losses = {"classification": functional.cross_entropy(logits, batch.labels)}
        places, choices, used = (part.to(ids.device) for part in self.substitutes.of(batch.texts, batch.inputs))
        if len(choices):
            weights = self.worst_weights(lesson, logits.detach(), places, choices, used)
            words = _mixed(lesson.words(), places, weights, self.setup.backbone.words(choices))
            divergence = _divergence(logits, lesson.head.decoder(lesson.features(words))) / len(ids)
            losses["divergence"] = self.strength * self.settings.divergence_weight * divergence
        lesson.learn(Step(losses, {}))

    def worst_weights(self, lesson: Lesson, clean: Tensor, places: Tensor, choices: Tensor, used: Tensor) -> Tensor:
        """For each word that has synonyms, weights on its choices that add up to 1."""
        words, vectors = lesson.words().detach(), self.setup.backbone.words(choices).detach()
        scores = torch.randn(choices.shape, device=choices.device, requires_grad=True)
        ascent = torch.optim.Adam([scores], self._rate, weight_decay=_WEIGHT_DECAY, maximize=True)
        for _ in range(self.settings.steps):
            logarithms = scores.masked_fill(~used, _UNUSED).log_softmax(dim=1)
            logits = lesson.head.decoder(lesson.features(_mixed(words, places, logarithms.exp(), vectors)))
            entropy = -(logarithms.exp() * logarithms).sum() / lesson.batch.mask.sum()
            [scores.grad] = torch.autograd.grad(
                _divergence(clean, logits) - self.settings.entropy_weight * entropy, scores
            )
            ascent.step()
        return scores.detach().masked_fill(~used, _UNUSED).softmax(dim=1)


def _mixed(words: Tensor, places: Tensor, weights: Tensor, vectors: Tensor) -> Tensor:
    return words.index_put(tuple(places.T), (weights[..., None] * vectors).sum(dim=1))


def _divergence(clean: Tensor, mixed: Tensor) -> Tensor:
    return functional.kl_div(mixed.log_softmax(dim=1), clean.log_softmax(dim=1), reduction="sum", log_target=True)
