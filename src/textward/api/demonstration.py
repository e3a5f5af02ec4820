"""`demo`: the main job on a public model and the bundled sample."""

import logging
import os
from pathlib import Path
from typing import NamedTuple

from textward.api.auditing import audit
from textward.api.comparing import compare
from textward.api.guarding import guard
from textward.api.hardening import harden
from textward.api.loading import load
from textward.auditing.folder import REPORT
from textward.auditing.records import Comparison
from textward.data import sample
from textward.data.dataset import Dataset
from textward.data.reading import read
from textward.data.splitting import hold_back
from textward.errors import InputError
from textward.models.folder import GUARD_STAGES, MANIFEST
from textward.storage import folder_path, refuse_unwritable
from textward.text.display import listed, quoted

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
FOLDER = "textward-demo"
_AUDITED_SHARE = 0.25
_PARTS = ("before", "model", "guarded", "after", "comparison.html")
_log = logging.getLogger("textward")


class Demonstration(NamedTuple):
    comparison: Comparison
    pages: dict[str, Path]


def demo(
    out: str | os.PathLike[str] = FOLDER,
    *,
    model: str = MODEL,
    device: str | None = None,
    precision: str = "auto",
    progress: bool | None = None,
) -> Demonstration:
    """Audit a sentiment model, harden and guard it, audit it again and compare. Repeating the call resumes it."""
    folder = folder_path(out)
    refuse_unwritable(folder)
    before, hardened, guarded, after, page = (folder / part for part in _PARTS)
    if foreign := [path.name for path in folder.glob("[!.]*") if path.name not in _PARTS]:
        raise InputError(
            f"The folder {quoted(folder, 300)} is not empty: it holds {listed(foreign)}. Choose another --out."
        )
    reviews = read(sample.REVIEWS)
    training, audited = (Dataset(rows, reviews.name) for rows in hold_back(reviews, _AUDITED_SHARE, seed=0))
    original = load(model, device=device)

    _log.info(f"1/4 Auditing {original.name} on {len(audited)} model-written reviews")
    audit(original, audited, out=before, precision=precision, progress=progress)
    _log.info(f"2/4 Hardening it on the other {len(training)}")
    if not (hardened / MANIFEST).exists():
        harden(original, training, out=hardened, precision=precision, progress=progress)
    _log.info("3/4 Putting it behind a guard")
    if not (guarded / GUARD_STAGES).exists():
        guard(hardened, training, out=guarded, overwrite=True, device=device, progress=False)
    _log.info("4/4 Attacking the whole guarded system afresh")
    audit(guarded, audited, out=after, device=device, precision=precision, progress=progress)
    pages = {"Report": before / REPORT, "Report after hardening and guarding": after / REPORT, "Comparison": page}
    return Demonstration(compare(before, after, out=page), pages)
