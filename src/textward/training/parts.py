"""What a training method is made of: a head, a perturbation and a choice of texts. As they are here, they make
plain fine-tuning. A method overrides one or more."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.auditing.records import Record
from textward.data.dataset import Example
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.packed import Anatomy
from textward.models.scores import Floats
from textward.models.transformer import TransformerClassifier
from textward.training.backbone import Backbone
from textward.training.batches import Batch, Labelled
from textward.training.processes import Processes
from textward.training.seeds import reseeded

Attack = Callable[[Classifier, Sequence[Example], str, int | None], Sequence[Record]]
"""Runs the named attack on every one of the rows, with at most so many queries for each."""


class Hopeless(InputError):
    """Training cannot go on, and its checkpoint would only lead here again."""


@dataclass(frozen=True)
class Setup:
    method: str
    classifier: TransformerClassifier
    """What will be returned. A part may change how it reads texts, when the part is made."""
    backbone: Backbone
    decoder: nn.Linear
    """The layer that the backbone ended in, with all that it knew."""
    settings: Any
    examples: Sequence[Example]
    seed: int
    attack: Attack
    processes: Processes

    @property
    def ramp(self) -> float:
        return float(self.settings.ramp_share(self.classifier.untrained))

    def refusal(self, reason: str) -> InputError:
        return InputError(f"The method {self.method} cannot train a {type(self.backbone.model).__name__}: {reason}")

    def anatomy(self, need: str) -> Anatomy:
        if self.backbone.anatomy is None:
            raise self.refusal(f"it {need}, as in BERT, RoBERTa, DistilBERT or MiniLM.")
        return self.backbone.anatomy


class Step(NamedTuple):
    losses: dict[str, Tensor]
    """Weighted terms, whose sum is minimised."""
    readings: dict[str, Tensor]
    """Figures that are only logged."""

    @property
    def total(self) -> Tensor:
        return torch.stack(list(self.losses.values())).sum()


class Part(nn.Module):
    """Its parameters are trained, and its state is checkpointed. Neither is in the saved model."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setup = setup
        self.settings = setup.settings
        self.strength = 1.0
        """The loop raises it from 0 over the ramp, if the settings have one."""
        self.changed_settings: dict[str, Any] = {}
        """Those that it could not follow, as the saved model should record them."""

    def parameter_groups(self, learning_rate: float) -> list[tuple[Iterable[nn.Parameter], float]]:
        """What the loop's optimiser trains besides the backbone, or of it at another rate; and how fast."""
        return [(self.parameters(), learning_rate)]

    def in_force(self, epoch: int) -> bool:
        """Whether that epoch, counted from 0, trains by the method. No other is kept."""
        return bool((epoch + 1) / self.settings.epochs > self.setup.ramp)

    def finish(self, classifier: TransformerClassifier) -> None:
        """Completes a copy of the model as it stands, so that it predicts as the method means it to."""


class Head(Part):
    """From the backbone's features to loss terms."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.decoder = setup.decoder

    def begin(self, batch: Batch) -> None:
        """Once for each batch, before all its passes."""

    def forward(self, features: Tensor, batch: Batch) -> Step:
        return Step({"classification": functional.cross_entropy(self.decoder(features), batch.labels)}, {})

    def end(self) -> None:
        """Once for each batch, after all its passes."""

    def projection(self) -> Tensor | None:
        """The matrix from the features to the mean of the code that the decoder reads, if there is one."""
        return None

    def folded(self) -> nn.Linear:
        """The one layer from features to logits that predicts as this head does, without noise."""
        layer = copy.deepcopy(self.decoder)
        if (projection := self.projection()) is not None:
            layer.weight.data, layer.in_features = (self.decoder.weight @ projection).detach(), projection.shape[1]
        return layer

    def noise(self) -> Floats | None:
        """For a model that is to stay random: the matrix that turns standard normal draws into its logits' noise."""
        return None


class Lesson:
    """One batch, as a perturbation sees it. Every pass over it has the same dropout and noise, so that
    an ascent follows the input and not chance."""

    def __init__(self, backbone: Backbone, head: Head, batch: Batch, epoch: int, weight: float) -> None:
        self.batch, self.head, self.epoch = batch, head, epoch
        self.logged: dict[str, Tensor] = {}
        self._backbone, self._weight = backbone, weight
        self._seed = int(torch.randint(2**31, ()))

    def words(self) -> Tensor:
        """The batch's word vectors, (texts, tokens, width). Look them up afresh for each pass."""
        return self._backbone.words(self.batch.inputs["input_ids"])

    def features(self, words: Tensor | None = None, inputs: dict[str, Tensor] | None = None) -> Tensor:
        """`inputs` stand in for the batch's, as other texts with the same labels."""
        with reseeded(self._seed, self.batch.labels.device):
            features: Tensor = self._backbone(inputs or self.batch.inputs, words)
        return features

    def step(self, words: Tensor | None = None) -> Step:
        """A forward pass through the backbone and the head."""
        features = self.features(words)
        with reseeded(self._seed + 1, features.device):
            step: Step = self.head(features, self.batch)
        return step

    def learn(self, step: Step, share: float = 1.0) -> None:
        """Adds `share` of the step's gradient to the weights'. The shares of a batch's passes add up to 1."""
        weight = share * self._weight
        (weight * step.total).backward()
        for name, value in (step.losses | step.readings).items():
            self.logged[name] = self.logged.get(name, 0) + share * value.detach()


class Perturbation(Part):
    """Turns a batch into passes."""

    moves_vectors = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        perturbs = self.moves_vectors and type(self).teach is not Perturbation.teach
        if perturbs and setup.backbone.model.config.is_encoder_decoder:
            raise setup.refusal("it perturbs the word vectors, which an encoder and a decoder both read.")

    def teach(self, lesson: Lesson) -> None:
        lesson.learn(lesson.step())


class Texts(Part):
    """Chooses what is trained on."""

    def added(self, epoch: int, earlier: list[Labelled], model: Callable[[], Classifier]) -> list[Labelled]:
        """Rows for this epoch besides the user's, given the last epoch's. `model()` is the model as it stands."""
        return earlier
