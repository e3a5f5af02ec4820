"""A run's gates as JUnit XML, which CI services show as tests."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from textward.auditing.records import Run
from textward.report import wording
from textward.report.evaluation import evaluation_sentence
from textward.report.gates import gate_message
from textward.text.display import printable

_OPENING = '<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="textward"'
_FIGURES = {"evaluation", "measure", "examples", "clean_accuracy", "accuracy_under_attack", "errors"}


def junit_xml(run: Run) -> str:
    """A test for each gate. With no gate there is one, which is skipped, as nothing has passed."""
    summary, gates = run.summary, run.summary.gates
    counts = {
        "tests": len(gates) or 1,
        "failures": sum(gate.verdict != "passed" for gate in gates),
        "errors": 0,
        "skipped": int(not gates),
        "time": summary.seconds,
    }
    root = Element("testsuites", {"name": "textward"} | {name: str(count) for name, count in counts.items()})
    suite = _add(
        root, "testsuite", None, name=f"textward audit of {run.settings.model} on {run.settings.data}", **counts
    )
    properties = _add(suite, "properties")
    for name, value in summary.model_dump(include=_FIGURES, exclude_none=True).items():
        _add(properties, "property", name=name, value=value)
    for gate in gates:
        case, message = _add(suite, "testcase", classname="textward.audit", name=gate.name), gate_message(run, gate)
        if gate.verdict == "passed":
            _add(case, "system-out", message)
        else:
            _add(case, "failure", message, type=gate.verdict, message=message)
    if not gates:
        case = _add(suite, "testcase", classname="textward.audit", name="min_accuracy")
        _add(case, "skipped", message="No gate was set. Give --min-accuracy, or --baseline with --max-fall.")
    warnings = [f"Warning ({notice.code}): {notice.message}" for notice in summary.warnings]
    account = [wording.finding(run), *wording.particulars(run), evaluation_sentence(run), *warnings]
    _add(suite, "system-out", "\n".join(account))
    indent(root)
    return f"{_OPENING.splitlines()[0]}\n{tostring(root, encoding='unicode')}\n"


def is_junit(path: Path) -> bool:
    """Whether the file is an earlier one of ours."""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(len(_OPENING)) == _OPENING


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    element = SubElement(parent, tag, {name: _for_xml(value) for name, value in attributes.items()})
    element.text = text and _for_xml(text)
    return element


def _for_xml(value: object) -> str:
    """XML has no way to write control characters, or these two."""
    return printable(str(value)).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
