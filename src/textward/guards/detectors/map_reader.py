"""The network of TextShield's detector, and its training. It is small, and stays on the processor."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from textward.models.scores import Floats
from textward.models.tokens import length_batches

Features = Sequence[NDArray[np.float32]]
"""For each text, an array by word, map and channel."""

_HIDDEN, _JOINED = 128, 64
_BATCH = 32
_LEARNING_RATE = 5e-4
_AVERAGING = 0.95  # of the weights over steps, so that the checkpoint depends less on its last batches
_PATIENCE = 200  # steps without a better development loss
_FEWEST_STEPS_AN_EPOCH = 20
_MOST_WORDS_AT_ONCE = 8192
_FARTHEST = 6.0  # standard deviations
_STEP = 8  # oneDNN keeps a kernel for each shape, so batches are padded to a multiple of this


class Labelled(NamedTuple):
    features: Features
    adversarial: NDArray[np.bool_]


class MapReader(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, maps: int, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(maps, channels))
        self.register_buffer("deviation", torch.ones(maps, channels))
        self.sub_detectors = nn.ModuleList(nn.LSTM(channels, _HIDDEN, batch_first=True) for _ in range(maps))
        self.combiner = nn.Sequential(nn.Linear(maps * _HIDDEN, _JOINED), nn.ReLU(), nn.Linear(_JOINED, 2))

    def forward(self, texts: Features) -> Tensor:
        """Each sub-detector's state is read at the text's last word, so padding changes nothing."""
        rows, lasts = torch.arange(len(texts)), torch.tensor([len(text) - 1 for text in texts])
        padded = nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, texts)), batch_first=True)
        padded = functional.pad(padded, (0, 0, 0, 0, 0, -padded.shape[1] % _STEP, 0, -len(texts) % _STEP))
        scaled = ((padded - self.mean) / self.deviation).clamp(-_FARTHEST, _FARTHEST)
        states = [lstm(scaled[:, :, index])[0][rows, lasts] for index, lstm in enumerate(self.sub_detectors)]
        logits: Tensor = self.combiner(torch.cat(states, dim=1))
        return logits

    @torch.no_grad()
    def log_odds(self, texts: Features) -> Floats:
        """That each text is adversarial."""
        odds = np.empty(len(texts))
        for batch in length_batches(list(map(len, texts)), _MOST_WORDS_AT_ONCE, padding=0.3, most_texts=_BATCH):
            odds[batch] = self([texts[index] for index in batch]).diff(dim=1)[:, 0].numpy()
        return odds


def train_reader(training: Labelled, development: Labelled, epochs: int, seed: int) -> MapReader:
    """The checkpoint with the lowest loss on `development`."""
    words, random = np.concatenate(training.features), np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        reader = MapReader(*words.shape[1:])
    reader.mean, reader.deviation = torch.from_numpy(words.mean(axis=0)), torch.from_numpy(words.std(axis=0) + 1e-6)
    optimiser = torch.optim.Adam(reader.parameters(), _LEARNING_RATE, fused=True)
    average = AveragedModel(reader, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGING))
    smoothed = cast(MapReader, average.module)
    lengths = np.array(list(map(len, training.features)))
    best, lowest, idle = copy.deepcopy(reader), np.inf, 0
    for _ in range(epochs):
        steps = _batches(lengths, random)
        for batch in steps:
            with torch.enable_grad():
                logits = reader([training.features[index] for index in batch])
                functional.cross_entropy(logits, torch.from_numpy(training.adversarial[batch]).long()).backward()
            nn.utils.clip_grad_norm_(reader.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            average.update_parameters(reader)
        odds = smoothed.log_odds(development.features)
        loss = np.logaddexp(0, np.where(development.adversarial, -odds, odds)).mean()
        best, lowest, idle = (copy.deepcopy(smoothed), loss, 0) if loss < lowest else (best, lowest, idle + len(steps))
        if idle >= _PATIENCE:
            break
    return best


def _batches(lengths: NDArray[np.intp], random: np.random.Generator) -> list[NDArray[np.intp]]:
    """Of texts with about one length. A small set is gone through several times."""
    batches: list[NDArray[np.intp]] = []
    while len(batches) < _FEWEST_STEPS_AN_EPOCH:
        order = np.argsort(lengths * random.uniform(0.8, 1.2, len(lengths)))
        batches += np.split(order, range(_BATCH, len(order), _BATCH))
    return [batches[index] for index in random.permutation(len(batches))]
