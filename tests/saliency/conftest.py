import pytest
import torch
import transformers
from parts import CLASSES, save_tiny_model

import textward as tw
from textward.models.networks import NETWORKS
from textward.models.transformer import TransformerClassifier


def word_network(kind, tokenizer, classes):
    network = NETWORKS[kind]
    config = network.config_class(
        vocab_size=len(tokenizer), embedding_size=24, hidden_size=16, id2label=dict(enumerate(classes))
    )
    torch.manual_seed(0)
    model = network(config).eval()
    for parameter in model.parameters():
        parameter.data.normal_(0, 0.3)
    return TransformerClassifier(kind, model, tokenizer, 64)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Builds a fresh random model. The word networks' tokenizer adds no special tokens."""

    def build(kind, classes=CLASSES, **settings):
        folder = tmp_path_factory.mktemp(kind)
        if kind not in NETWORKS:
            names = dict(enumerate(classes))
            return tw.load(
                save_tiny_model(folder, kind, initializer_range=0.2, id2label=names, **settings), device="cpu"
            )
        backend = transformers.AutoTokenizer.from_pretrained(save_tiny_model(folder)).backend_tokenizer
        backend.post_processor = None
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]", unk_token="[UNK]")
        return word_network(kind, tokenizer, classes)

    return build
