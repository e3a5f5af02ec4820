"""The files that textward adds to a Hugging Face folder, and writing such a folder all at once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.storage import read_versioned, refuse_unwritable, writing_to
from textward.text.display import listed, printable, quoted

MODEL_FORMAT = 1
MANIFEST = "textward.json"
_CONFIG = "config.json"
_DRAFT = ".textward-draft-"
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


def check_model_destination(folder: Path, overwrite: bool) -> None:
    """A model goes to a new or empty folder or, if asked, replaces a model of ours that nothing was added to."""
    refuse_unwritable(folder)
    present = {path.name for path in folder.glob("*") if not path.name.startswith(_DRAFT)}
    manifest = read_manifest(folder)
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
        with TemporaryDirectory(prefix=_DRAFT, dir=folder) as name:
            draft = Path(name)
            yield draft
            rows = {"trained": sorted(seen.trained), "validated": sorted(seen.validated)}
            (draft / _SEEN_ROWS).write_text(json.dumps(rows))
            (draft / "README.md").write_text(_model_card(manifest), encoding="utf-8")
            manifest.files = sorted({path.name for path in draft.iterdir()} | {MANIFEST})
            (draft / MANIFEST).write_text(json.dumps(manifest.model_dump(), indent=2))
            # Nothing loads a folder without its config, so that goes first and comes back last.
            for path in sorted(folder.iterdir(), key=lambda path: (path.name != _CONFIG, path.name == MANIFEST)):
                if not path.name.startswith(_DRAFT):
                    path.unlink()
            for file in sorted(manifest.files, key=lambda file: (file == _CONFIG, file != MANIFEST)):
                (draft / file).replace(folder / file)


def _model_card(manifest: Manifest) -> str:
    facts = manifest.model_dump(exclude={"noise", "files", "format"})
    indented = "\n".join(f"    {line}" for line in json.dumps(facts, indent=2, ensure_ascii=False).split("\n"))
    return (
        "---\nlibrary_name: transformers\npipeline_tag: text-classification\ntags: [textward]\n---\n\n"
        "# A text classifier saved by textward\n\n"
        "Load it with `textward.load(FOLDER)`. It also loads with `AutoModelForSequenceClassification`, which "
        "ignores thresholds and noise. For a CNN or LSTM, `import textward.models.networks` first, which "
        "registers their classes.\n\n"
        "Training does not prove robustness. Measure that with `textward audit FOLDER DATA`.\n\n"
        f"## How it was made\n\n{printable(indented)}\n"
    )
