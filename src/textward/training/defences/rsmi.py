"""RSMI (Moon et al. 2023): noise on every third layer, and the tokens with the largest gradients masked."""

from contextlib import ExitStack

import torch
from torch import Tensor

from textward.models.masking import NOISY_LAYERS, Masking, Ranking, symbols
from textward.models.transformer import TransformerClassifier
from textward.training.parts import Lesson, Perturbation, Setup

_PAPERS_BATCH = 16  # its gradient is that of a mean over so many texts


class Rsmi(Perturbation):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._noisy = setup.anatomy("adds noise between Transformer layers").blocks[NOISY_LAYERS]
        tokenizer = setup.classifier.tokenizer
        if tokenizer.mask_token_id is None:
            raise setup.refusal("it masks words, and this model's tokenizer has no mask token.")
        self._symbols, self._mask = symbols(tokenizer), tokenizer.mask_token_id

    def teach(self, lesson: Lesson) -> None:
        with ExitStack() as hooks:  # only here, so that validation and copies of the model are free of them
            for block in self._noisy:
                hooks.enter_context(block.output_norm.register_forward_hook(self._disturbed))
            words = lesson.words().detach().requires_grad_()
            [gradient] = torch.autograd.grad(lesson.step(words).total, words)
            weight = self.strength * self.settings.gradient_weight * len(words) / _PAPERS_BATCH
            masked = self.setup.backbone.words(self._masked(lesson.batch.inputs, gradient))
            lesson.learn(lesson.step(masked + weight * gradient))

    def finish(self, classifier: TransformerClassifier) -> None:
        settings = self.settings
        classifier.masking = Masking(masks=settings.masks, sigma=settings.sigma, inference=settings.inference)

    def _disturbed(self, module: object, inputs: object, states: Tensor) -> Tensor:
        return states + self.strength * float(self.settings.sigma) * torch.randn_like(states)

    def _masked(self, inputs: dict[str, Tensor], gradient: Tensor) -> Tensor:
        ids, masks = inputs["input_ids"].cpu().clone(), round(self.strength * self.settings.masks)
        maskable = inputs["attention_mask"].cpu().bool() & ~torch.isin(ids, torch.tensor(self._symbols))
        for row, sizes, own in zip(ids.numpy(), gradient.norm(dim=2).cpu().numpy(), maskable.numpy(), strict=True):
            row[Ranking(sizes, own, masks).masked] = self._mask
        return ids.to(gradient.device)
