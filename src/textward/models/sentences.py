"""How alike two texts are in meaning, by a sentence encoder."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers

from textward.models.devices import find_device
from textward.models.engines import Engine
from textward.models.hub import load_tokenizer, loading, window
from textward.models.kernels import full_precision_kernels
from textward.models.scores import Floats
from textward.models.tokens import Encoder, Tokens


class SentenceEncoder:
    def __init__(self, name: str, device: str | None) -> None:
        with loading(name):
            model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)
        self._model = model.eval().to(find_device(device))
        tokenizer = load_tokenizer(name)
        self._encoder = Encoder(tokenizer, window(model, tokenizer, None))
        self._engine = Engine("direct", self._embed, self._model.device, 0.2)

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """The cosine of each pair."""
        tokens = self._encoder.encode([(text,) for pair in pairs for text in pair])
        vectors = self._engine.outputs(tokens, self._model.config.hidden_size)
        return np.asarray((vectors[::2] * vectors[1::2]).sum(axis=1))

    def _embed(self, batch: Sequence[Tokens]) -> torch.Tensor:
        arguments = self._encoder.padded(batch, self._model.device)
        with full_precision_kernels(self._model.device):
            states = self._model(**arguments).last_hidden_state
        return torch.nn.functional.normalize((states * arguments["attention_mask"][..., None]).sum(dim=1))
