"""ward: each text is learnt as it is, a step up its gradient, and with edits that a proofreader would miss."""

import logging
from collections.abc import Iterable

from torch import Tensor, nn
from torch.nn import functional

from textward.models.gradients import caught_vectors, gradients_of
from textward.text.proofreading.meanings import CAUTIOUS
from textward.text.proofreading.proofreader import Proofreader
from textward.text.proofreading.usage import Counts, is_english_data
from textward.training.defences.ascent import unit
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
            self.changed_settings["tie"] = 0
            return
        if is_english_data(texts):
            proofreader = Proofreader(Counts.of(texts), CAUTIOUS)  # which lets the most slips through
            rivals = Rivals(proofreader)
            is_tied = classifier.origin.method == "ward" and classifier.origin.settings.get("tie")
            if self.settings.tie and not is_tied:
                tie_words(classifier, proofreader, self.settings.tie)
        else:
            _log.info("The synonyms are English, so on this data ward trains against typing errors alone.")
            self.changed_settings["tie"] = 0  # or a later training on English would take the words for tied
        self._swapper = Swapper(classifier, rivals, self.settings.unguarded)

    def parameter_groups(self, learning_rate: float) -> list[tuple[Iterable[nn.Parameter], float]]:
        """A word is seen in few steps, so its vector needs longer ones to give up what it should not mean."""
        table = self.setup.backbone.model.get_input_embeddings()
        return [(table.parameters(), learning_rate * self.settings.embedding_rate)]

    def in_force(self, epoch: int) -> bool:
        """Clean accuracy would favour an epoch in which the method had done less, so the last is the one to keep."""
        return bool(epoch + 1 == self.settings.epochs)

    def teach(self, lesson: Lesson) -> None:
        """Each pass is learnt from, and its gradient makes the next pass's input."""
        settings, batch = self.settings, lesson.batch
        if self._swapper is None or not (passes := bool(settings.step_size) + bool(settings.share)):
            lesson.learn(lesson.step())
            return
        logits, vectors = self._pass(lesson)
        loss = functional.cross_entropy(logits, batch.labels)
        lesson.learn(Step({"clean": (1 - settings.attacked_weight) * loss}, {"classification": loss}))
        target = logits.detach().log_softmax(dim=1)
        if settings.step_size:
            logits, vectors = self._pass(lesson, self._ascent(vectors, batch.mask))
            lesson.learn(self._attacked(logits, target, batch.labels), share=1 / passes)
        if settings.share:
            inputs = self._swapper(batch, vectors, self.strength * settings.share)
            logits = lesson.head.decoder(lesson.features(inputs=inputs))
            lesson.learn(self._attacked(logits, target, batch.labels), share=1 / passes)

    def _pass(self, lesson: Lesson, shift: Tensor | float = 0.0) -> tuple[Tensor, Tensor]:
        """The logits, and the token vectors without the shift, which will hold their gradient."""
        with caught_vectors(self.setup.backbone.model, detached=False, shift=shift) as caught:
            return lesson.head.decoder(lesson.features()), caught[0]

    def _ascent(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Its length is in units of a token vector's, which differ tenfold between models."""
        assert vectors.grad is not None
        mask = functional.pad(mask, (0, 0, 0, vectors.shape[1] - mask.shape[1]))  # some models pad further
        length = (vectors.detach() * mask).norm(dim=2).sum() / mask.sum().clamp(min=1)
        shift: Tensor = self.strength * self.settings.step_size * length * unit(vectors.grad * mask)
        return shift

    def _attacked(self, logits: Tensor, target: Tensor, labels: Tensor) -> Step:
        divergence = functional.kl_div(logits.log_softmax(dim=1), target, reduction="batchmean", log_target=True)
        losses = {
            "attacked": self.settings.attacked_weight * functional.cross_entropy(logits, labels),
            "divergence": self.settings.divergence_weight * divergence,
        }
        return Step(losses, {"attacked_accuracy": (logits.argmax(dim=1) == labels).float().mean()})
