import re
import runpy

from docs.manual import PAGES, ROOT, inline

import textward as tw

REFERENCE = ROOT / "docs/reference.md"


def test_the_reference_is_current():
    written = runpy.run_path(str(ROOT / "scripts/build_reference.py"))["reference"]()
    assert REFERENCE.read_text(encoding="utf-8") == written, "Run: python scripts/build_reference.py"


def test_the_reference_names_everything_public():
    named = set(re.findall(r"`tw\.([\w.]+)", REFERENCE.read_text(encoding="utf-8")))
    assert named >= {*tw.__all__, *(f"llm.{name}" for name in tw.llm.__all__)} - {"llm"}


def test_every_flag_in_prose_belongs_to_a_command_or_a_script():
    sources = [REFERENCE, *ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("scripts/*.py")]
    known = {flag for source in sources for flag in flags(source.read_text(encoding="utf-8"))}
    quoted = [(page.name, token.content) for page in PAGES for token in inline(page, "code_inline")]
    ours = [(page, code) for page, code in quoted if re.match("--|textward|llm|audit|harden|guard|predict", code)]
    assert [(page, flag) for page, code in ours for flag in flags(code) if flag not in known] == []


def flags(text):
    return re.findall(r"--[a-z][\w-]*", text)
