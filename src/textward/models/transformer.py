"""A Hugging Face sequence classifier."""

import copy
import hashlib
import json
from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from textward.errors import InputError
from textward.models.classifier import Classifier, Screen, SpecialTokens
from textward.models.devices import find_device
from textward.models.engines import Engine, choose_engine, ordinary_engine
from textward.models.folder import (
    MODEL_FORMAT,
    STEPS_FORMAT,
    Manifest,
    Origin,
    Step,
    read_manifest,
    read_seen_rows,
    writing_model_folder,
)
from textward.models.gradients import gradients_of
from textward.models.hub import MULTI_LABEL, load_pretrained, loading, quiet, window, with_weights
from textward.models.last_layer import with_one_label
from textward.models.masking import MaskedEncoder, Masking
from textward.models.networks import WordNetwork
from textward.models.packed import PackedModel
from textward.models.quick_tokens import quick_encoder
from textward.models.rule import Rule, Thresholds
from textward.models.scores import Floats, Scores
from textward.models.sketch import Sketcher, can_sketch
from textward.models.slopes import Differentiate
from textward.models.steps import digests, read_steps, write_steps
from textward.models.tokens import Encoder
from textward.models.variants import SketchingScore
from textward.storage import folder_path
from textward.text.display import quoted
from textward.text.edits import Fields
from textward.text.synonym_code import SynonymCode

_PROJECTION = "code.safetensors"


class TransformerClassifier(Classifier):
    rounding = 1e-4
    savable = True
    steady = True  # its noise, if it has any, is declared

    def __init__(
        self, name: str, model: Any, tokenizer: Any, max_length: int | None = None, *, multi_label: bool = False
    ) -> None:
        classes = (model.config.id2label[index] for index in range(model.config.num_labels))
        super().__init__(name, classes, multi_label=multi_label)
        self.model = model
        self.tokenizer = tokenizer
        self.max_length: int = window(model, tokenizer, max_length)
        self.origin = Origin(base_model=name)
        self.noise: Floats | None = None
        """If set, each answer's logits get `noise @ standard normal` added."""
        self.projection: torch.Tensor | None = None
        """From what the last layer reads to the code that a method trained. Only studies use it."""
        self.synonym_code: SynonymCode | None = None
        """If set, every text is read in it."""
        self.masking: Masking | None = None
        """If set, the most salient tokens of every text are masked."""
        self.attachments: dict[str, str] = {}
        """Text files to save beside the weights, by name."""
        self.untrained = False
        self._random = np.random.default_rng()

    @classmethod
    def load(cls, name: str, new_classes: Sequence[str] | None = None, multi_label: bool = False) -> Self:
        """From the hub, a Hugging Face folder or a folder of ours, on the processor."""
        manifest = read_manifest(Path(name))
        if manifest and not manifest.classes:
            raise InputError(f"{quoted(name, 300)} holds a chat model, not a classifier. Use `textward llm` on it.")
        if manifest and multi_label:
            raise InputError(f"{quoted(name, 300)} was trained to give one label for each text. Leave multi-label out.")
        steps = read_steps(Path(name), manifest)
        model, tokenizer, untrained = load_pretrained(name, new_classes, multi_label)
        length = manifest.max_length if manifest else None
        loaded = cls(name, model, tokenizer, length, multi_label=model.config.problem_type == MULTI_LABEL)
        loaded.untrained = untrained
        with loading(name):
            if "masking" in steps:
                loaded.masking = Masking.model_validate_json(steps["masking"])
            if "synonym_code" in steps:
                loaded.synonym_code = SynonymCode.from_json(steps["synonym_code"], loaded.special_tokens().every)
        if manifest:
            loaded.origin = Origin(**manifest.model_dump())
            loaded.rule = Rule(loaded.classes, manifest.thresholds)
            loaded.noise = np.array(manifest.noise) if manifest.noise else None
            loaded.seen = read_seen_rows(Path(name))
            if _PROJECTION in manifest.files:
                with loading(name):
                    loaded.projection = load_file(Path(name, _PROJECTION))["weight"]
        return loaded

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        self.require_one_label()
        steps = self._steps()
        manifest = Manifest(
            **self.origin.model_dump(),
            format=STEPS_FORMAT if steps else MODEL_FORMAT,
            prediction_steps=digests(steps),
            classes=list(self.classes),
            thresholds=self.rule.thresholds,
            max_length=self.max_length,
            noise=None if self.noise is None else self.noise.tolist(),
        )
        tokenizer = copy.deepcopy(self.tokenizer)
        tokenizer.model_max_length = self.max_length  # so that plain transformers truncates as we do
        with writing_model_folder(folder_path(folder), manifest, self.seen, overwrite) as draft, quiet():
            self.model.save_pretrained(draft)
            tokenizer.save_pretrained(draft)
            write_steps(draft, steps)
            if self.projection is not None:
                save_file({"weight": self.projection.contiguous()}, draft / _PROJECTION)
            for name, text in self.attachments.items():
                (draft / name).write_text(text, encoding="utf-8")

    @property
    def encoder(self) -> Encoder:
        return Encoder(self.tokenizer, self.max_length, self.synonym_code)

    @property
    def reader(self) -> Encoder:
        """Gives the tokens that the weights answer on: `encoder`'s, with any masks."""
        return MaskedEncoder(self.encoder, self.model, self.masking) if self.masking else self.encoder

    def score(self, inputs: Sequence[Fields]) -> Scores:
        reader = self.reader
        if self._votes and isinstance(reader, MaskedEncoder):
            return self._answers(reader.voted(inputs, self._random))
        return self._score(ordinary_engine(self.model, reader), reader, inputs)

    def screen(self, samples: Sequence[Fields], precision: str, engine: str | None = None) -> Screen:
        if self._votes:
            return super().screen(samples, precision, engine)
        chosen, tolerance = choose_engine(self.model, self.reader, samples, precision, engine)
        known = isinstance(self.model, WordNetwork) or (isinstance(chosen.forward, PackedModel) and not self.masking)
        encoder = quick_encoder(self.encoder) if known else self.reader
        score = partial(self._score, chosen, encoder)
        # An engine without a tolerance promises the model's own scores, so it gives no estimates.
        if tolerance and not self.masking and self.noise is None and can_sketch(chosen.forward):
            sketching = SketchingScore(score, Sketcher(chosen.forward, encoder))
            return Screen(chosen.name, sketching, tolerance, self.model.device.type)
        return Screen(chosen.name, score, tolerance, self.model.device.type)

    def gradient(self, precision: str) -> Differentiate | None:
        return gradients_of(self.model, self.reader, precision)

    def visible(self, fields: Fields) -> tuple[int, ...]:
        return self.encoder.visible(fields)

    def as_read(self, text: str) -> str:
        return self.synonym_code.written(text) if self.synonym_code else text

    def special_tokens(self) -> SpecialTokens:
        unknown = self.tokenizer.unk_token or SpecialTokens().unknown
        return SpecialTokens(unknown, tuple(self.tokenizer.all_special_tokens))

    def noise_free(self) -> Classifier:
        if self.noise is None and not self._votes:
            return self
        steady = copy.copy(self)
        steady.noise, steady.masking = None, self.masking and self.masking.steady()
        return steady

    def narrowed(self, name: str, classes: tuple[str, str], index: int) -> Classifier | None:
        try:
            return TransformerClassifier(
                name, with_one_label(self.model, classes, index), self.tokenizer, self.max_length
            )
        except InputError:  # it does not end in a linear layer
            return None

    def fingerprint(self) -> str:
        config = {key: value for key, value in self.model.config.to_dict().items() if not key.startswith("_")}
        config.pop("transformers_version", None)
        rules = json.loads(self.tokenizer.backend_tokenizer.to_str()) if self.tokenizer.is_fast else {}
        rules |= {"truncation": self.tokenizer.truncation_side, "padding": None, "words": self.tokenizer.get_vocab()}
        noise = None if self.noise is None else self.noise.tolist()
        digest = hashlib.sha256(json.dumps([config, rules, noise], sort_keys=True, default=str).encode())
        digest.update("".join(self._steps().values()).encode())
        return with_weights(digest, self.model)

    def configured(
        self,
        *,
        threshold: Thresholds | None = None,
        max_length: int | None = None,
        device: str | None = None,
        seed: int | None = None,
    ) -> Self:
        other = super().configured(threshold=threshold)
        if max_length is not None:
            other.max_length = window(self.model, self.tokenizer, max_length)
        if device is not None and (found := find_device(device)) != self.model.device:
            other.model = copy.deepcopy(self.model).to(found)
        if seed is not None:
            other._random = np.random.default_rng(seed)
        return other

    @property
    def _votes(self) -> bool:
        return self.masking is not None and self.masking.inference == "sample"

    def _steps(self) -> dict[Step, str]:
        steps: dict[Step, SynonymCode | Masking | None] = {"synonym_code": self.synonym_code, "masking": self.masking}
        return {name: step.to_json() for name, step in steps.items() if step}

    def _score(self, engine: Engine, encoder: Encoder, inputs: Sequence[Fields]) -> Scores:
        return self._answers(engine.outputs(encoder.encode(inputs), len(self.classes)))

    def _answers(self, logits: Floats) -> Scores:
        if self.noise is not None:
            logits += self._random.standard_normal(logits.shape) @ self.noise.T
        return Scores.checked(logits, "logits")
