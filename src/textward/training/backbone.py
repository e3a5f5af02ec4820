"""A sequence classifier cut in two at its last linear layer."""

import copy
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from textward.models.devices import half_precision
from textward.models.last_layer import last_layer_name
from textward.models.packed import anatomy
from textward.training.quick_pass import QuickPass


class Backbone(nn.Module):
    """Gives the features that the last layer reads. A head that is linear in them folds back into that layer,
    so what was trained stays an ordinary Hugging Face model. `model` is changed until `joined` is called."""

    def __init__(self, model: Any, precision: str = "float32") -> None:
        super().__init__()
        self.model = model
        self.anatomy = anatomy(model)
        self._last_name = last_layer_name(model)
        # float16 would need its gradients scaled; bfloat16 doesn't.
        self._mixed = precision == "auto" and half_precision(model.device) == torch.bfloat16
        self._quick = QuickPass(self.anatomy, model.config) if self.anatomy and model.device.type == "cpu" else None

    def cut(self) -> nn.Linear:
        """Takes the last layer off, and returns it."""
        last: nn.Linear = self.model.get_submodule(self._last_name)
        self.model.set_submodule(self._last_name, nn.Identity())
        self._make_sparse(self.model, True)
        return last

    def joined(self, last: nn.Linear) -> Any:
        """A copy of the model that ends in `last`, ready to predict."""
        model = copy.deepcopy(self.model)
        model.set_submodule(self._last_name, last)
        self._make_sparse(model, False)
        return model.requires_grad_().eval()

    def words(self, ids: Tensor) -> Tensor:
        """The word vectors, before positions are added."""
        vectors: Tensor = self.model.get_input_embeddings()(ids)
        return vectors

    def forward(self, inputs: dict[str, Tensor], words: Tensor | None = None) -> Tensor:
        """`words` stand in for the inputs' own word vectors."""
        with ExitStack() as context:
            context.enter_context(torch.autocast(self.model.device.type, torch.bfloat16, enabled=self._mixed))
            if words is not None:  # not inputs_embeds, with which some models lose track of their padding
                context.enter_context(self.model.get_input_embeddings().register_forward_hook(lambda *_: words.clone()))
            features: Tensor = self._quick(inputs) if self._quick else self.model(**inputs).logits
        return features.float()

    @staticmethod
    def _make_sparse(model: Any, sparse: bool) -> None:
        """The table is half of a small model's weights, and a batch reads a hundredth of it."""
        if isinstance(table := model.get_input_embeddings(), nn.Embedding):
            table.sparse = sparse
