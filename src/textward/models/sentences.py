"""How alike two texts are in meaning, by a sentence encoder."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers

from textward.models.engines import Engine
from textward.models.hub import load_aid, window
from textward.models.kernels import full_precision_kernels
from textward.models.scores import Floats
from textward.models.tokens import Encoder, Tokens

_REMEMBERED = 8192


class SentenceEncoder:
    def __init__(self, name: str, device: str | None) -> None:
        self._model, tokenizer = load_aid(transformers.AutoModel, "sentence encoder", name, device)
        self._encoder = Encoder(tokenizer, window(self._model, tokenizer, None))
        self._engine = Engine("direct", self._embed, self._model.device, 0.1)
        self._vectors: dict[Tokens, Floats] = {}

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """The cosine of each pair. A text that comes again, as an original does at every step, is encoded once."""
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        tokens = dict(zip(texts, self._encoder.encode([(text,) for text in texts]), strict=True))
        if len(self._vectors) > _REMEMBERED:
            self._vectors.clear()
        new = [text for text in tokens.values() if text not in self._vectors]
        self._vectors.update(zip(new, self._engine.outputs(new, self._model.config.hidden_size), strict=True))
        return np.array([self._vectors[tokens[first]] @ self._vectors[tokens[second]] for first, second in pairs])

    def _embed(self, batch: Sequence[Tokens]) -> torch.Tensor:
        arguments = self._encoder.padded(batch, self._model.device)
        with full_precision_kernels(self._model.device):
            states = self._model(**arguments).last_hidden_state
        return torch.nn.functional.normalize((states * arguments["attention_mask"][..., None]).sum(dim=1))
