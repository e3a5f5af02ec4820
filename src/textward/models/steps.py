"""The files of the steps that some models take before their weights are read. Without one, answers would be wrong."""

import hashlib
from pathlib import Path
from typing import get_args

from textward.errors import InputError
from textward.models.folder import MANIFEST, Manifest, Step
from textward.text.display import quoted


def digests(steps: dict[Step, str]) -> dict[Step, str]:
    return {step: hashlib.sha256(text.encode()).hexdigest() for step, text in steps.items()}


def write_steps(folder: Path, steps: dict[Step, str]) -> None:
    for step, text in steps.items():
        (folder / f"{step}.json").write_bytes(text.encode())


def read_steps(folder: Path, manifest: Manifest | None) -> dict[Step, str]:
    """The text of each step's file, just as it was saved."""
    expected, steps = manifest.prediction_steps if manifest else {}, {}
    for step in get_args(Step):
        path = folder / f"{step}.json"
        try:
            steps[step] = path.read_text(encoding="utf-8")
        except OSError, ValueError:
            if step not in expected:
                continue
        if step not in expected:
            raise _incomplete(folder, MANIFEST)
        if digests(steps).get(step) != expected[step]:
            raise _incomplete(folder, path.name)
    return steps


def _incomplete(folder: Path, name: str) -> InputError:
    return InputError(f"{quoted(folder, 300)} is incomplete: {name} is missing or damaged.")
