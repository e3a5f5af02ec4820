"""Writing a page where the user asks, over nothing but an earlier page of its kind."""

import os
from pathlib import Path

from textward.errors import InputError
from textward.report.pages import is_page_of
from textward.storage import folder_path, refuse_unwritable, replace_file, writing_to
from textward.text.display import quoted


def page_destination(kind: str, out: str | os.PathLike[str]) -> Path:
    page = folder_path(out)
    with writing_to(page):
        if page.exists() and not is_page_of(kind, page):
            article = "an" if kind[0] in "aeiou" else "a"
            raise InputError(f"{quoted(page, 300)} exists and is not {article} {kind} page. Choose another --out.")
    refuse_unwritable(page.parent)
    return page


def write_page(page: Path, html: str) -> None:
    with writing_to(page):
        page.parent.mkdir(parents=True, exist_ok=True)
    replace_file(page, html)
