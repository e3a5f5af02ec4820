"""An untrained CNN or LSTM, on the vectors of a word-vector file or of a pretrained encoder."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import Tensor

from textward.errors import InputError
from textward.models.hub import load_tokenizer, load_weights, loading
from textward.models.networks import NETWORKS
from textward.models.tokens import valid_text
from textward.models.transformer import TransformerClassifier
from textward.text.display import quoted
from textward.text.synonym_files import read_word_vectors

_COMMON_WORDS = 50_000
_MOST_WORDS = 100_000
SPECIAL_TOKENS = {"pad_token": "[PAD]", "unk_token": "[UNK]", "sep_token": "[SEP]"}
_SPREAD = 0.5


class Vocabulary(NamedTuple):
    source: str
    tokenizer: Any
    vectors: Tensor


def new_network(kind: str, vocabulary: Vocabulary, classes: Sequence[str], seed: int) -> TransformerClassifier:
    network = NETWORKS[kind]
    config = network.config_class(
        vocab_size=vocabulary.vectors.shape[0],
        embedding_size=vocabulary.vectors.shape[1],
        pad_token_id=vocabulary.tokenizer.pad_token_id or 0,
        id2label=dict(enumerate(classes)),
        label2id={label: index for index, label in enumerate(classes)},
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = network(config)
    model.embeddings.weight.data = vocabulary.vectors
    classifier = TransformerClassifier(f"{kind} on {vocabulary.source}", model.eval(), vocabulary.tokenizer)
    classifier.untrained = True
    return classifier


def encoder_vocabulary(name: str) -> Vocabulary:
    model, absent = load_weights(transformers.AutoModel, name)
    with loading(name):  # not every model has such a table
        table = model.get_input_embeddings().weight
    tokenizer = load_tokenizer(name)
    made_up = any(weights is table and key in absent for key, weights in model.named_parameters())
    if made_up or len(table) < len(tokenizer):
        raise InputError(f"{quoted(name, 300)} does not hold a vector for each of its tokens.")
    tokenizer.padding_side = tokenizer.init_kwargs["padding_side"] = "right"  # only what is in init_kwargs is saved
    return Vocabulary(name, tokenizer, _standardised(table.detach()))


def file_vocabulary(path: Path, texts: Iterable[str]) -> Vocabulary:
    """The file's first words, which are its commonest, and those further on that `texts` use."""
    normaliser, splitter = normalizers.BertNormalizer(strip_accents=False), pre_tokenizers.BertPreTokenizer()

    def split(text: str) -> list[str]:
        return [word for word, _ in splitter.pre_tokenize_str(normaliser.normalize_str(valid_text(text)))]

    used = {word for chunk in {chunk for text in texts for chunk in text.split()} for word in split(chunk)}

    def wanted(word: str, kept: int) -> bool:
        return split(word) == [word.lower()] if kept < _COMMON_WORDS else kept < _MOST_WORDS and word.lower() in used

    words, vectors = read_word_vectors(path, wanted)
    if used.isdisjoint(words):
        raise InputError(f"The vectors file {path} has none of the data's words.")
    table = _standardised(torch.from_numpy(vectors))
    special = table.new_zeros(len(SPECIAL_TOKENS), table.shape[1])
    return Vocabulary(path.name, word_tokenizer(words, normaliser), torch.cat([special, table]))


def word_tokenizer(words: Iterable[str], normaliser: Any, joined: Sequence[AddedToken] = ()) -> Any:
    """The special tokens, then `words`. It splits at spaces and punctuation, except within those that are `joined`."""
    ids = {word: index for index, word in enumerate([*SPECIAL_TOKENS.values(), *words])}
    backend = Tokenizer(models.WordLevel(ids, SPECIAL_TOKENS["unk_token"]))
    backend.normalizer, backend.pre_tokenizer = normaliser, pre_tokenizers.BertPreTokenizer()
    backend.add_tokens(list(joined))
    end = SPECIAL_TOKENS["sep_token"]
    backend.post_processor = processors.TemplateProcessing(f"$A {end}", f"$A {end} $B {end}", [(end, ids[end])])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL_TOKENS)


def _standardised(vectors: Tensor) -> Tensor:
    """Sources differ tenfold in scale, and one learning rate has to suit them all. Zero becomes the average word."""
    centred = vectors - vectors.mean(dim=0)
    return centred * (_SPREAD / centred.std().clamp(min=1e-12))
