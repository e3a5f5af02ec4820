"""What fitting a guard came to, for the terminal."""

from collections.abc import Mapping
from typing import Any

from textward.report.wording import counted, percent, saved_in
from textward.text.display import printable


def guard_summary(folder: str, method: str, fitting: Mapping[str, Any]) -> str:
    lines = [f"Guarded by {method}."]
    if made := fitting.get("adversarial_texts"):
        lines[0] += f" It was fitted with {counted(made, 'adversarial text')}."
    if fitting["false_alarms"]:
        rows = counted(fitting["held_rows"], "clean text")
        lines[0] += f" Its threshold is set for {percent(fitting['false_alarms'])} false alarms on {rows}."
    if check := fitting["check"]:
        lines.append(
            f"On {counted(check['rows'], 'row')} that it did not learn from, accuracy is "
            f"{percent(check['guarded_accuracy'])} (bare model: {percent(check['bare_accuracy'])}), and it rewrites "
            f"{percent(check['rewritten'])} of the texts."
        )
    if found := fitting.get("detection"):
        lines.append(
            f"It flags {found['adversarial_flagged']:,} of {counted(found['adversarial'], 'further text')} made "
            "against the bare model by the same attacks. An attacker who knows the guard will do better."
        )
    lines.append(saved_in(folder))
    return "\n".join(map(printable, lines))
