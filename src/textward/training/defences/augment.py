"""Adversarial augmentation, as in A2T (Yoo and Qi 2021): attack the model, and train on the successes too."""

import logging
import math
from collections.abc import Callable, Sequence

import numpy as np

from textward.data.dataset import Example
from textward.models.classifier import Classifier
from textward.training.batches import Labelled
from textward.training.parts import Hopeless, Texts

_FEWEST_AT_ONCE = 32
_log = logging.getLogger("textward")


class AttackedTexts(Texts):
    def in_force(self, epoch: int) -> bool:
        """A new head must learn the task before there is anything to attack."""
        return epoch > 0 or not self.setup.classifier.untrained

    def added(self, epoch: int, earlier: list[Labelled], model: Callable[[], Classifier]) -> list[Labelled]:
        if not self.in_force(epoch) or (earlier and not self.settings.refresh):
            return earlier
        examples, processes, attacks = self.setup.examples, self.setup.processes, self.settings.attacks
        random, victim, found = np.random.default_rng([self.setup.seed, epoch]), model(), []
        wanted = math.ceil(self.settings.share * len(examples) / len(attacks) / processes.count)
        for name in attacks:
            _log.info(f"Attacking the training rows with {name}, until {wanted * processes.count:,} are fooled.")
            rows = [examples[index] for index in processes.share(random.permutation(len(examples)).tolist())]
            found += self._successes(victim, rows, name, wanted)
        found = processes.gathered(found)
        still_learning = self.setup.classifier.untrained and epoch + 1 < self.settings.epochs
        if not (found or earlier or still_learning):
            raise Hopeless(
                f"The attacks never fooled the model on a training row, so {self.setup.method} has nothing to add. "
                "Choose others with --set attacks=NAME,... (deepwordbug suits any language), or raise max_queries."
            )
        return found or earlier

    def _successes(self, victim: Classifier, rows: Sequence[Example], name: str, wanted: int) -> list[Labelled]:
        found: list[Labelled] = []
        tried = 0
        while len(found) < wanted and tried < len(rows):
            count = max(_FEWEST_AT_ONCE, math.ceil((wanted - len(found)) * (tried + 1) / (len(found) + 1)))
            records = self.setup.attack(victim, rows[tried : tried + count], name, self.settings.max_queries)
            fooled = (record for record in records if record.outcome == "fooled")
            found += [(record.adversarial_fields, victim.classes.index(record.label)) for record in fooled]
            tried += count
        return found[:wanted]
