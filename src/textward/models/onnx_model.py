"""An ONNX classifier: an export of ours, or a Hugging Face folder in Optimum's layout. It needs no torch."""

import hashlib
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from textward.errors import InputError
from textward.models.classifier import Classifier, SpecialTokens
from textward.models.folder import (
    EXPORT_FORMAT,
    Export,
    Manifest,
    Origin,
    read_manifest,
    read_seen_rows,
    writing_model_folder,
)
from textward.models.onnx_config import class_names, opening, positions, read_json
from textward.models.onnx_tokens import TOKENIZER_FILES, Window
from textward.models.rule import Rule, Thresholds
from textward.models.scores import Scores
from textward.storage import folder_path, is_folder
from textward.text.display import listed, quoted
from textward.text.edits import Fields

if TYPE_CHECKING:
    from textward.models.onnx_graph import Graph

GRAPH = "model.onnx"
_CONFIG = "config.json"
_TORCH_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def is_onnx_folder(path: object) -> bool:
    """A folder that also holds weights for torch is a Transformer's."""
    if not is_folder(path):
        return False
    folder = folder_path(path)
    if any(any(folder.glob(pattern)) for pattern in _TORCH_WEIGHTS):
        return False
    manifest = read_manifest(folder)
    return bool(_graphs(folder) or (manifest and GRAPH in manifest.files))


def _graphs(folder: Path) -> list[Path]:
    found = [*sorted(folder.glob("*.onnx")), *sorted(folder.glob("onnx/*.onnx"))]
    return [path for path in found if path.name == GRAPH][:1] or found


class OnnxClassifier(Classifier):
    rounding = 1e-4
    savable = False  # `save` works, but audits and guards take this flag to mean weights in torch

    def __init__(
        self, name: str, classes: Sequence[str], folder: Path, graph: Graph, window: Window, multi_label: bool
    ) -> None:
        super().__init__(name, classes, multi_label=multi_label)
        self.origin = Origin(base_model=name)
        self.export: Export | None = None
        """How it agreed with its original, if textward exported it."""
        self.steady = graph.steady
        self.max_length: int = window.length
        self._folder, self._graph, self._window = folder.absolute(), graph, window

    @classmethod
    def load(cls, name: str, multi_label: bool = False) -> Self:
        """`multi_label` is for a model whose configuration doesn't say so."""
        from textward.models.onnx_graph import Graph  # so that other commands start sooner

        folder = folder_path(name)
        manifest, graphs = read_manifest(folder), _graphs(folder)
        if len(graphs) > 1:
            names = listed([path.name for path in graphs])
            raise InputError(f"{quoted(name, 300)} holds {names}. Rename the one to use as {GRAPH}.")
        needed = {_CONFIG, TOKENIZER_FILES[0], *(() if graphs else [GRAPH])}
        needed |= set(TOKENIZER_FILES).intersection(manifest.files if manifest else ())
        if missing := sorted(file for file in needed if not (folder / file).exists()):
            raise InputError(f"{quoted(name, 300)} is incomplete: it has no {listed(missing)}.")
        if manifest and multi_label:
            raise InputError(f"{quoted(name, 300)} gives one label for each text. Leave multi-label out.")
        if manifest and (manifest.noise or manifest.prediction_steps):
            raise InputError(f"{quoted(name, 300)} has noise or steps in its predictions, which its ONNX file lacks.")
        with opening(folder):
            config = read_json(folder / _CONFIG)
            multi_label = multi_label or config.get("problem_type") == "multi_label_classification"
            classes = class_names(config, name, multi_label)
            graph = Graph(graphs[0], ours=bool(manifest and manifest.export))
            most = graph.fixed_length or positions(config)
            window = Window.read(folder, most, manifest.max_length if manifest else None)
        loaded = cls(name, classes, folder, graph, window, multi_label)
        if manifest:
            loaded.origin, loaded.export = Origin(**manifest.model_dump()), manifest.export
            loaded.rule = Rule(loaded.classes, manifest.thresholds)
            loaded.seen = read_seen_rows(folder)
        return loaded

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        self.require_one_label()
        manifest = Manifest(
            **self.origin.model_dump(),
            format=EXPORT_FORMAT,
            export=self.export,
            classes=list(self.classes),
            thresholds=self.rule.thresholds,
            max_length=self.max_length,
        )
        graph = self._graph.path
        files = {name: self._folder / name for name in (_CONFIG, *TOKENIZER_FILES) if (self._folder / name).is_file()}
        files |= {GRAPH: graph} | {name: graph.parent / name for name in self._graph.weight_files()}
        with writing_model_folder(folder_path(folder), manifest, self.seen, overwrite) as draft:
            for name, path in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, draft / name)

    def score(self, inputs: Sequence[Fields]) -> Scores:
        logits, errors = self._graph.logits(self._window.encode(inputs), len(self.classes), self._window.padding_id)
        return Scores.checked(logits, "logits", errors)

    def visible(self, fields: Fields) -> tuple[int, ...]:
        return self._window.visible(fields)

    def special_tokens(self) -> SpecialTokens:
        return self._window.special_tokens()

    def fingerprint(self) -> str:
        parts = [self._graph.digest, self._window.rules, self._window.side, self.classes]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def configured(
        self,
        *,
        threshold: Thresholds | None = None,
        max_length: int | None = None,
        device: str | None = None,
        seed: int | None = None,
    ) -> Self:
        if device not in (None, "auto", "cpu"):
            raise InputError(f"An ONNX model runs on the processor, not on {quoted(device)}. Leave --device out.")
        other = super().configured(threshold=threshold)
        if max_length is not None:
            other._window, other.max_length = self._window.resized(max_length), max_length
        return other
