"""The word CNN and LSTM that TextShield defends (sizes from Wang et al. 2021), as Hugging Face models.

Padding is on the right, and never changes a text's logits.
"""

from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedConfig, PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import SequenceClassifierOutput


class _Sizes(PreTrainedConfig):
    vocab_size: int = 2
    embedding_size: int = 300
    hidden_size: int = 128
    dropout: float = 0.5
    pad_token_id: int = 0


class CnnConfig(_Sizes):
    model_type = "textward-cnn"
    widths: tuple[int, ...] | list[int] = (3, 4, 5)


class LstmConfig(_Sizes):
    model_type = "textward-lstm"
    num_hidden_layers: int = 3


class WordNetwork(PreTrainedModel):
    _input_embed_layer = "embeddings"

    def __init__(self, config: Any, features: int) -> None:
        super().__init__(config)
        if min(config.vocab_size, config.embedding_size, features, *getattr(config, "widths", ())) < 1:
            raise ValueError("Every size in a network's config must be at least 1.")
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size, config.pad_token_id)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(features, config.num_labels)

    def _init_weights(self, module: nn.Module) -> None:
        """The inherited spread of 0.02 counts on a Transformer's normalisation, and starves a stack of LSTMs."""
        if isinstance(module, nn.Conv1d | nn.Linear):
            init.xavier_uniform_(module.weight)
            init.zeros_(module.get_parameter("bias"))
        elif isinstance(module, nn.LSTM):
            for name, weights in module.named_parameters():
                if name.startswith("weight"):
                    init.normal_(weights, std=weights.shape[1] ** -0.5)
                else:  # the forget gates start mostly open
                    init.copy_(weights, torch.tensor([0, 0.5, 0, 0]).repeat_interleave(module.hidden_size))
        else:
            super()._init_weights(module)

    def features(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """From (texts, tokens, embedding), which is zero at padding, to what the classifier reads."""
        raise NotImplementedError

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        **_: Any,
    ) -> Any:
        vectors = self.embeddings(input_ids) if inputs_embeds is None else inputs_embeds
        mask = torch.ones_like(vectors[..., 0]) if attention_mask is None else attention_mask
        features = self.features(vectors * mask[..., None], mask.sum(dim=1).long().clamp(min=1))
        return SequenceClassifierOutput(logits=self.classifier(self.dropout(features)))


class CnnForSequenceClassification(WordNetwork):
    """A window starts at every token, and runs into zeros past the end."""

    config_class = CnnConfig

    def __init__(self, config: Any) -> None:
        super().__init__(config, config.hidden_size * len(config.widths))
        self.convolutions = nn.ModuleList(
            nn.Conv1d(config.embedding_size, config.hidden_size, width) for width in config.widths
        )
        self.activation = nn.ReLU()
        self.post_init()

    def features(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        real = torch.arange(vectors.shape[1], device=vectors.device) < lengths[:, None]
        padded = (functional.pad(vectors.mT, (0, width - 1)) for width in self.config.widths)
        windows = torch.cat([layer(text) for layer, text in zip(self.convolutions, padded, strict=True)], dim=1)
        pooled: Tensor = (self.activation(windows) * real[:, None]).max(dim=2).values
        return pooled


class LstmForSequenceClassification(WordNetwork):
    """Classifies the mean of the top layer's states."""

    config_class = LstmConfig

    def __init__(self, config: Any) -> None:
        super().__init__(config, config.hidden_size)
        self.lstm = nn.LSTM(config.embedding_size, config.hidden_size, config.num_hidden_layers, batch_first=True)
        self.post_init()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.lstm.train()  # cuDNN gives gradients only in this mode, which changes nothing else here
        return self

    def features(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        real = torch.arange(vectors.shape[1], device=vectors.device) < lengths[:, None]
        states: Tensor = self.lstm(vectors)[0]
        return (states * real[..., None]).sum(dim=1) / lengths[:, None]


NETWORKS: dict[str, Any] = {"cnn": CnnForSequenceClassification, "lstm": LstmForSequenceClassification}
for _network in NETWORKS.values():
    AutoConfig.register(_network.config_class.model_type, _network.config_class)
    AutoModelForSequenceClassification.register(_network.config_class, _network)
