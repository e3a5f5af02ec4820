"""A gate's verdict in plain sentences, shared by the page, the terminal and JUnit XML."""

from textward.auditing.gates import DOUBTS, FEWEST_QUERIES
from textward.auditing.records import Gate, Run
from textward.report import wording
from textward.report.names import class_name, series, short_name
from textward.report.wording import counted, percent, percent_range, points, points_range

_VERDICTS = {"passed": "Gate passed", "failed": "Gate failed", "inconclusive": "Gate not passed, too little evidence"}
_DOUBTS = {
    "few_candidates": "survivors for which the attacks had few edits to offer don't count",
    "budget_spent": f"survivors whose search was cut off before {FEWEST_QUERIES} queries don't count",
    "saturated_scores": "survivors on which saturated scores stalled the search don't count",
    "replayed": "a replay seeks none of this model's own weak spots",
    "unlabelled": "without labels this is agreement, on which a model that is always wrong can score 100%",
    "not_adaptive": "the papers' limits don't attack a guard adaptively",
    "random_model": "a random model was judged on single draws",
    "ignored_class": "the model never gets one class right, which the overall figure hides",
    "weaker_search": "this model didn't allow every search that the baseline's did",
    "errors": "some examples ended in an error and could have gone either way",
}


def gate_title(gate: Gate) -> str:
    return f"--{gate.name.replace('_', '-')} {gate.limit:g}"


def gate_verdict(gate: Gate) -> str:
    return f"{_VERDICTS[gate.verdict]} ({gate_title(gate)})"


def gate_reasons(run: Run, gate: Gate) -> str:
    sentences = [_evidence(run, gate)]
    if gate.doubts:
        sentences.append(f"In doubt: {'; '.join(f'{_DOUBTS[code]} ({code})' for code in gate.doubts)}.")
    if gate.verdict == "inconclusive":
        sentences.append(_way_on(gate))
    if gate.accepted:
        sentences.append(f"The run may flatter the model, and that was accepted: {series(gate.accepted)}.")
    if gate.verdict == "passed":
        if (name := wording.weakest_class(run.summary)) is not None:
            share = percent(run.summary.classes[name].accuracy_under_attack)
            sentences.append(f"The weakest class, {class_name(name)}, has {share}.")
        if codes := list(dict.fromkeys(notice.code for notice in run.summary.warnings)):
            sentences.append(f"The run has warnings: {', '.join(codes)}.")
    return " ".join(sentences)


def gate_message(run: Run, gate: Gate) -> str:
    return f"{gate_verdict(gate)}: {gate_reasons(run, gate)}"


def _evidence(run: Run, gate: Gate) -> str:
    figure = f"{wording.measure(run.settings)} {wording.attacked(run.settings.replay)}"
    examples = counted(gate.examples, "example")
    if gate.name == "min_accuracy":
        return (
            f"{figure} is {percent(gate.value)} on {examples} (95% interval {percent_range(gate.interval)}), "
            f"and the whole interval must reach {percent(gate.limit)}."
        )
    return (
        f"{figure} changed by {points(gate.value)} points since {short_name(gate.baseline or '', 80)}, on the same "
        f"{examples} (95% interval {points_range(gate.interval)}), "
        f"and the whole interval must reach {points(-gate.limit)}."
    )


def _way_on(gate: Gate) -> str:
    bar = gate.limit if gate.name == "min_accuracy" else -gate.limit
    ways = []
    if codes := [code for code in gate.doubts if code in DOUBTS]:
        ways.append(f"To gate on such a run anyway, add {' '.join(f'--accept {code}' for code in codes)}.")
    if "errors" in gate.doubts:
        ways.append("Repeating an audit's command tries its errors again.")
    if gate.value == bar and bar in (0, 1) and gate.interval[0] < bar:
        ways.append("No sample can show that, so leave the gate some room.")
    elif gate.interval[0] < bar <= gate.interval[1]:
        ways.append("More --examples would narrow the interval.")
    return " ".join(ways)
