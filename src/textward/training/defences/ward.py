"""ward: each text is learnt as it is, and with the edits that its gradient favours and a proofreader would miss."""

import logging
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.models.gradients import caught_vectors, gradients_of
from textward.text.proofreading.meanings import CAUTIOUS
from textward.text.proofreading.proofreader import Proofreader
from textward.text.proofreading.usage import Counts, is_english_data
from textward.training.defences.rivals import Rivals
from textward.training.defences.swapping import Swapper
from textward.training.defences.tying import tie_words
from textward.training.parts import Lesson, Perturbation, Setup, Step

_log = logging.getLogger("textward")


class Ward(Perturbation):
    moves_vectors = False

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        classifier, texts = setup.classifier, [text for row in setup.examples for text in row.fields]
        self._swapper, rivals = None, None
        if gradients_of(classifier.model, classifier.encoder, "float32") is None:
            _log.warning("This model gives no gradient for its words, so ward can only fine-tune it plainly.")
            return
        if is_english_data(texts):
            proofreader = Proofreader(Counts.of(texts), CAUTIOUS)  # which lets the most slips through
            rivals = Rivals(proofreader)
            is_tied = classifier.origin.method == "ward" and classifier.origin.settings.get("tie")
            if self.settings.tie and not is_tied:
                tie_words(classifier, proofreader, self.settings.tie)
        else:
            _log.info("The synonyms are English, so on this data ward trains against typing errors alone.")
        if self.settings.share:
            self._swapper = Swapper(classifier, rivals, self.settings.unguarded)

    def parameter_groups(self, learning_rate: float) -> list[tuple[Iterable[nn.Parameter], float]]:
        """A word is seen in few steps, so its vector needs longer ones to give up what it should not mean."""
        table = self.setup.backbone.model.get_input_embeddings()
        return [(table.parameters(), learning_rate * self.settings.embedding_rate)]

    def in_force(self, epoch: int) -> bool:
        """Robustness goes on growing when clean accuracy has stopped, so the last epoch is the one to keep."""
        return bool(epoch + 1 == self.settings.epochs)

    def teach(self, lesson: Lesson) -> None:
        """Each pass is learnt from, and its gradient chooses the next pass's edits."""
        if self._swapper is None:
            lesson.learn(lesson.step())
            return
        settings, labels, inputs = self.settings, lesson.batch.labels, lesson.batch.inputs
        drafts = self._swapper.drafts(lesson.batch.texts, np.random.default_rng(int(torch.randint(2**31, ()))))
        target = None
        for turn in range(settings.rounds + 1):
            with caught_vectors(self.setup.backbone.model, detached=False) as caught:
                logits = lesson.head.decoder(lesson.features(inputs=inputs))
            if target is None:
                loss = (1 - settings.attacked_weight) * functional.cross_entropy(logits, labels)
                lesson.learn(Step({"classification": loss}, {}))
                target = logits.detach().log_softmax(dim=1)
            else:
                lesson.learn(self._attacked(logits, target, labels), share=1 / settings.rounds)
            if turn < settings.rounds:
                share = self.strength * settings.share / settings.rounds
                inputs = self._swapper.edited(drafts, inputs, caught[0], share)

    def _attacked(self, logits: Tensor, target: Tensor, labels: Tensor) -> Step:
        divergence = functional.kl_div(logits.log_softmax(dim=1), target, reduction="batchmean", log_target=True)
        losses = {
            "attacked": self.settings.attacked_weight * functional.cross_entropy(logits, labels),
            "divergence": self.settings.divergence_weight * divergence,
        }
        return Step(losses, {"attacked_accuracy": (logits.argmax(dim=1) == labels).float().mean()})
