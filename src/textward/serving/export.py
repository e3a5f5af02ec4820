"""From a classifier to a checked ONNX folder, or to the reason why it can't be one."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import TYPE_CHECKING, Literal

from textward.errors import InputError
from textward.guards.corrector import Corrector
from textward.guards.folder import spare_original
from textward.guards.guarded import Guarded
from textward.models.classifier import Classifier
from textward.models.folder import BARE_MODEL, Export
from textward.models.onnx_model import GRAPH, OnnxClassifier
from textward.serving.export_check import agreement, refuse_disagreement, with_extremes
from textward.storage import writing_to
from textward.text.display import quoted
from textward.text.edits import Fields

if TYPE_CHECKING:
    from textward.models.transformer import TransformerClassifier

Precision = Literal["float32", "int8"]


def write_export(
    source: Classifier,
    folder: Path,
    precision: Precision,
    inputs: Sequence[Fields],
    checked_on: str,
    overwrite: bool,
    say: Callable[[str], None],
) -> Export:
    """`folder` is not touched until the export has passed its check."""
    if isinstance(source, Guarded):
        _check_guard(source, precision)
    bare = _exportable(source.model if isinstance(source, Guarded) else source)
    for name in (source.name, bare.name):
        spare_original(name, folder)
    from textward.serving.export_graph import traced, write_files  # a refusal needn't wait for these
    from textward.serving.export_int8 import to_int8

    say("Converting the model to ONNX")
    graph = traced(bare)
    if precision == "int8":
        to_int8(graph)
    with writing_to(Path(gettempdir())), TemporaryDirectory(prefix="textward-export-") as scratch:
        write_files(Path(scratch), graph, bare)
        del graph
        exported = OnnxClassifier.load(scratch).configured(threshold=bare.rule.thresholds, max_length=bare.max_length)
        exported.origin, exported.seen = copy.deepcopy(bare.origin), bare.seen
        whole: Classifier = exported
        if isinstance(source, Guarded):
            whole = Guarded(exported, source.stages, source.blueprint, source.origin, source.seen)
        inputs = with_extremes(inputs, bare.max_length)
        say(f"Comparing it with the original on {len(inputs):,} texts")
        found = agreement(source, whole, inputs)
        refuse_disagreement(found, precision, exported.rounding)
        size = sum(path.stat().st_size for path in Path(scratch).glob(f"{GRAPH}*"))
        exported.export = Export(
            original=source.name,
            guard=source.guard,
            precision=precision,
            megabytes=size / 1e6,
            checked_on=checked_on,
            agreement=found,
        )
        whole.save(folder, overwrite=overwrite)
    return exported.export


def _exportable(model: Classifier) -> TransformerClassifier:
    name = quoted(model.name, 300)
    if isinstance(model, OnnxClassifier):
        raise InputError(f"{name} is ONNX already. Export the model that it was made from.")
    not_weights = InputError(
        f"Only a Hugging Face classifier, a CNN or an LSTM can be exported, and {name} is not one."
    )
    if not model.savable:
        raise not_weights
    from textward.models.transformer import TransformerClassifier  # torch takes seconds to import

    if type(model) is not TransformerClassifier:  # a subclass may do more than its weights do
        raise not_weights
    if model.synonym_code or model.masking:
        step = "rewrites synonyms (sem)" if model.synonym_code else "masks words by their gradients (rsmi)"
        raise InputError(f"{name} {step} in every prediction, which its export would not. Serve it as it is.")
    if model.noise is not None:
        raise InputError(
            f"{name} adds noise to every prediction, which its export would not. Serve it as it is or, in Python, "
            "export model.noise_free()."
        )
    if not model.tokenizer.is_fast:
        raise InputError(f"The tokenizer of {name} needs transformers to run: it has no tokenizer.json.")
    return model.configured(device="cpu")


def _check_guard(guarded: Guarded, precision: Precision) -> None:
    stages = guarded.stages
    corrects_by_gradient = isinstance(stages.corrector, Corrector) and stages.corrector.state.suspects == "gradient"
    fix = f"Export the bare model (FOLDER/{BARE_MODEL}), then guard the export."
    if guarded.blueprint.own:
        reason = "is your own code"
    elif stages.detector and guarded.blueprint.method == "textshield":
        reason, fix = "reads gradients, which ONNX does not give", "Serve it as it is, or choose another guard."
    elif corrects_by_gradient:
        reason = "picks the words to correct by gradients, which ONNX does not give"
    elif stages.smoother:
        reason = "counts votes, which cannot be checked against the original's to a bound"
    elif stages.alarm and precision == "int8":
        reason = "has a threshold set on float32 scores, and would raise another share of false alarms in int8"
    else:
        return
    raise InputError(f"Cannot export {quoted(guarded.name, 300)}: its guard {reason}. {fix}")
