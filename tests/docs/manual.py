"""The manual's pages, as a Markdown parser sees them."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_NOT_WORDS = re.compile(r"(^|\s)#.*|\s\[[A-Z-].*?\](\.\.\.)?|^(\s*[A-Z_]+=\S+)+")


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    code: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or () if child.type == kind]


def blocks(page):
    fences = [token for token in tokens(page) if token.type == "fence"]
    return [Block(page, fence.map[0] + 1, fence.info.strip(), fence.content) for fence in fences]


def command_lines(code):
    """The words of each command, without comments, [OPTIONAL] parts or the variables set before it."""
    lines = code.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(_NOT_WORDS.sub("", line)))]


def links(page):
    tags = " ".join(token.content for token in [*tokens(page), *inline(page, "html_inline")] if "html" in token.type)
    found = [token.attrs["href"] for token in inline(page, "link_open")]
    return found + [token.attrs["src"] for token in inline(page, "image")] + re.findall(r'(?:src|href)="(.*?)"', tags)


def anchors(page):
    """Those that GitHub gives the headings."""
    found = []
    for opening, title in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            found.append(re.sub(r"[^\w -]", "", "".join(part.content for part in title.children)).lower())
    numbered = [f"{name}-{before}" if (before := found[:at].count(name)) else name for at, name in enumerate(found)]
    return {name.replace(" ", "-") for name in numbered}
