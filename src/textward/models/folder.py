"""The files that textward adds to a Hugging Face folder, and writing such a folder all at once."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.storage import folder_path, read_versioned, refuse_unwritable, writing_to
from textward.text.display import listed, printable, quoted

MODEL_FORMAT = 1
MANIFEST = "textward.json"
_SEEN_ROWS = "seen_rows.json"


class Origin(BaseModel):
    """How a model was made."""

    method: str | None = None
    base_model: str
    settings: dict[str, Any] = {}
    training: dict[str, Any] = {}
    """Rows, time, and the figures of each epoch."""


class Manifest(Origin):
    format: int = MODEL_FORMAT
    classes: list[str]
    thresholds: dict[str, float]
    max_length: int
    noise: list[list[float]] | None = None
    files: list[str] = []


def read_manifest(folder: Path) -> Manifest | None:
    """None for a folder that textward did not write."""
    return read_versioned(folder / MANIFEST, Manifest, MODEL_FORMAT) if (folder / MANIFEST).exists() else None


def read_seen_rows(folder: Path) -> SeenRows:
    try:
        lists = json.loads((folder / _SEEN_ROWS).read_bytes())
        return SeenRows(frozenset(lists["trained"]), frozenset(lists["validated"]))
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{quoted(folder, 300)} is incomplete: {_SEEN_ROWS} is missing or damaged.") from None


def check_model_destination(folder: Path) -> None:
    """A model may go to a new or empty folder, or replace a model of ours that nothing was added to."""
    refuse_unwritable(folder)
    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    manifest = read_manifest(folder)
    if foreign := present - set(manifest.files if manifest else ()):
        raise InputError(
            f"The folder {quoted(folder, 300)} is not empty: it holds {listed(sorted(foreign))}. Choose another --out."
        )


@contextmanager
def writing_model_folder(folder: Path, manifest: Manifest, seen: SeenRows) -> Iterator[Path]:
    """Gives a draft folder for the weights, which takes the place of `folder` only once it is whole."""
    folder = folder_path(folder).resolve()
    check_model_destination(folder)
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.draft")
    earlier = draft.with_suffix(".earlier")
    try:
        with writing_to(folder):
            draft.mkdir(parents=True)
            yield draft
            rows = {"trained": sorted(seen.trained), "validated": sorted(seen.validated)}
            (draft / _SEEN_ROWS).write_text(json.dumps(rows))
            (draft / "README.md").write_text(_model_card(manifest), encoding="utf-8")
            manifest.files = sorted({path.name for path in draft.iterdir()} | {MANIFEST})
            (draft / MANIFEST).write_text(json.dumps(manifest.model_dump(), indent=2))
            if folder.exists():
                folder.rename(earlier)
            draft.rename(folder)
            shutil.rmtree(earlier, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _model_card(manifest: Manifest) -> str:
    facts = manifest.model_dump(exclude={"noise", "files", "format"})
    indented = "\n".join(f"    {line}" for line in json.dumps(facts, indent=2, ensure_ascii=False).split("\n"))
    return (
        "---\nlibrary_name: transformers\npipeline_tag: text-classification\ntags: [textward]\n---\n\n"
        "# A text classifier saved by textward\n\n"
        "Load it with `textward.load(FOLDER)`. It also loads with `AutoModelForSequenceClassification`, which "
        "ignores thresholds and noise.\n\n"
        "Training does not prove robustness. Measure that with `textward audit FOLDER DATA`.\n\n"
        f"## How it was made\n\n{printable(indented)}\n"
    )
