"""A sequence classifier cut in two at its last linear layer."""

from typing import Any

from torch import Tensor, nn

from textward.errors import InputError


class Backbone(nn.Module):
    """Gives the features that the last layer reads. A head that is linear in them folds back into that layer,
    so what was trained stays an ordinary Hugging Face model."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        names = [name for name, module in model.named_modules() if isinstance(module, nn.Linear)]
        self._last_name = names[-1]
        if model.get_submodule(self._last_name).out_features != model.config.num_labels:
            raise InputError(f"{type(model).__name__} cannot be trained here: it does not end in a linear layer.")

    def swap_last_layer(self, layer: nn.Module) -> Any:
        """Puts `layer` in place of the last one, which is returned."""
        last = self.model.get_submodule(self._last_name)
        self.model.set_submodule(self._last_name, layer)
        return last

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        features: Tensor = self.model(**inputs).logits
        return features.float()
