import pkgutil
import re
from urllib.parse import unquote, urlsplit

import pytest
from docs.manual import PAGES, ROOT, anchors, inline, links

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def broken_links(page):
    broken = []
    for link in links(page):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        if not url.scheme and (not target.exists() or (url.fragment and unquote(url.fragment) not in anchors(target))):
            broken.append(link)
    return broken


@each_page
def test_links_and_anchors_resolve(page):
    assert broken_links(page) == []


def test_broken_links_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# Proof: `all`\n## Twice\n## Twice\n```\n# Comment\n```\n"
        "[a](#proof-all) [b](page.md#twice-1) [c](#comment) `[d](code.md)`\n\n"
        '| [e](gone.md) |\n|---|\n\n<img src="gone.png">\n'
    )
    assert broken_links(page) == ["#comment", "gone.md", "gone.png"]


def test_the_readme_leads_to_every_page():
    linked = {ROOT / urlsplit(link).path for link in links(PAGES[0])}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


@each_page
def test_the_functions_and_scripts_named_in_prose_exist(page):
    quoted = "\n".join(token.content for token in inline(page, "code_inline"))
    for name in re.findall(r"\btw\.([\w.]*\w)", quoted):
        pkgutil.resolve_name(f"textward:{name}")
    scripts = re.findall(r"\b(?:benchmarks|scripts)/[\w/]+\.(?:py|json)\b", quoted)
    assert [script for script in scripts if not (ROOT / script).exists()] == []
