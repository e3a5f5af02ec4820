"""The files that textward adds to a Hugging Face folder, and writing such a folder all at once."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from safetensors import SafetensorError

from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.models.card import model_card
from textward.models.swap import DRAFT, finish_swap, swapped_in
from textward.storage import read_versioned, refuse_unwritable, writing_to
from textward.text.display import listed, quoted

MODEL_FORMAT = 1
GUARD_FORMAT = 2
"""Format 1 with a guard's files in place of the weights, which move to BARE_MODEL."""
STEPS_FORMAT = 3
"""Format 1 with prediction steps, which an older release would skip."""
EXPORT_FORMAT = 4
"""Format 1 or 2 with an ONNX file in place of the weights."""
BARE_MODEL = "model"
MANIFEST = "textward.json"
GUARD_STAGES = "guard.json"
CHECKPOINT = f"{DRAFT}checkpoint"
"""A folder, while training goes on."""
_CARD = "README.md"
_SEEN_ROWS = "seen_rows.json"

Step = Literal["synonym_code", "masking"]


class Origin(BaseModel):
    """How a model was made."""

    method: str | None = None
    base_model: str
    settings: dict[str, Any] = {}
    training: dict[str, Any] = {}
    """Rows, time, and the figures of each epoch."""


class Agreement(BaseModel):
    """How an export's answers compare with its original's."""

    texts: int
    same_answers: int
    """Texts with the same label and, behind a detector, the same flag."""
    largest_difference: float
    mean_difference: float
    """Of a text's probabilities, taking the class that differs most."""
    batch_difference: float
    """The most that a logit of the export moved between a batch and the text alone."""


class Export(BaseModel):
    original: str
    guard: str | None = None
    """The guard that both stood behind when they were compared."""
    precision: Literal["float32", "int8"]
    megabytes: float
    checked_on: str
    agreement: Agreement


class Manifest(Origin):
    format: int = MODEL_FORMAT
    classes: list[str]
    thresholds: dict[str, float]
    max_length: int | None
    guarded: bool = False
    noise: list[list[float]] | None = None
    prediction_steps: dict[Step, str] = {}
    """The SHA-256 of each STEP.json. With any, plain transformers loads the weights but does not predict the same."""
    export: Export | None = None
    files: list[str] = []

    def card(self) -> str:
        return model_card(self.model_dump(), BARE_MODEL)


def read_manifest(folder: Path) -> Manifest | None:
    """None for a folder that textward did not write."""
    return read_versioned(folder / MANIFEST, Manifest, EXPORT_FORMAT) if (folder / MANIFEST).exists() else None


def read_seen_rows(folder: Path) -> SeenRows:
    try:
        lists = json.loads((folder / _SEEN_ROWS).read_bytes())
        return SeenRows(frozenset(lists["trained"]), frozenset(lists["validated"]))
    except OSError, ValueError, KeyError, TypeError:
        raise InputError(f"{quoted(folder, 300)} is incomplete: {_SEEN_ROWS} is missing or damaged.") from None


def check_model_destination(folder: Path, overwrite: bool) -> None:
    """A model goes to a new or empty folder or, if asked, replaces a model of ours that nothing was added to."""
    refuse_unwritable(folder)
    finish_swap(folder)
    whole = folder.resolve()
    if whole.name == BARE_MODEL and (outer := read_manifest(whole.parent)) and outer.guarded:
        raise InputError(
            f"{quoted(folder, 300)} is part of a guarded model, whose guard fits it. Choose another --out."
        )
    manifest = read_manifest(folder)
    present = {path.name for path in folder.glob("*") if not path.name.startswith(DRAFT)}
    if manifest and manifest.guarded:
        present |= {f"{BARE_MODEL}/{path.name}" for path in (folder / BARE_MODEL).glob("*")}
    if foreign := present - set(manifest.files if manifest else ()):
        raise InputError(
            f"The folder {quoted(folder, 300)} is not empty: it holds {listed(sorted(foreign))}. Choose another --out."
        )
    if manifest and not overwrite:
        raise InputError(
            f"The folder {quoted(folder, 300)} holds an earlier model. Choose another, or replace it with "
            "--overwrite (overwrite=True)."
        )


@contextmanager
def writing_model_folder(folder: Path, manifest: Manifest, seen: SeenRows, overwrite: bool) -> Iterator[Path]:
    """Gives a draft folder for the weights. Nothing else in `folder` is touched until the draft is whole."""
    check_model_destination(folder, overwrite)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with swapped_in(folder) as draft:
            try:
                yield draft
            except SafetensorError as error:  # as it reports a full disk
                raise OSError(str(error)) from error
            rows = {"trained": sorted(seen.trained), "validated": sorted(seen.validated)}
            (draft / _SEEN_ROWS).write_text(json.dumps(rows))
            for weights in draft.rglob("*.safetensors"):  # written for their owner alone, whatever the umask
                shutil.copymode(draft / _SEEN_ROWS, weights)
            written = {path.relative_to(draft).as_posix() for path in draft.rglob("*")}
            manifest.files = sorted(written | {MANIFEST, _CARD})
            (draft / _CARD).write_text(manifest.card(), encoding="utf-8")
            (draft / MANIFEST).write_text(json.dumps(manifest.model_dump(), indent=2))
