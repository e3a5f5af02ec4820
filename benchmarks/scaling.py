"""Time and peak memory of each job at a usual size and at ten times that, as a command and from Python."""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from harness import MINILM, SST2_MODEL, TEXTWARD, Results, arguments, run_process, write_rows

import textward as tw

# The job's name: its data, its sizes, its command, and the same in Python.
JOBS = {
    "audit": (
        "sst2/test",
        (20, 200),
        f"audit {SST2_MODEL} {{rows}} --examples all --out {{out}}",
        "tw.audit(model, rows, examples='all', out=out)",
    ),
    "audit long texts": ("imdb/test", (2, 20), f"audit {SST2_MODEL} {{rows}} --examples all --out {{out}}", None),
    "predict": (
        "sst2_sentences/train",
        (500, 5000),
        f"predict {SST2_MODEL} --file {{rows}}",
        "model.predict(row.text for row in tw.read(rows))",
    ),
    "harden": (
        "mr/train",
        (800, 8000),
        f"harden {MINILM} {{rows}} --epochs 1 --out {{out}}",
        f"tw.harden('{MINILM}', rows, method='disib', epochs=1, out=out)",
    ),
    "data": ("sst2/train", (6700, 67000), "data {rows}", "tw.read(rows)"),
}
IN_PYTHON = f"""
import sys, time, textward as tw
rows, out = sys.argv[1:]
model = tw.load('{SST2_MODEL}')
start = time.perf_counter()
{{call}}
print(time.perf_counter() - start)
"""


def measure(examples: Any, command: str, call: str | None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        rows = write_rows(Path(scratch, "rows.jsonl"), examples)
        words = [word.format(rows=rows, out=Path(scratch, "command")) for word in command.split()]
        printed, cost = run_process(*TEXTWARD, *words, "--json")
        if "mean_queries" in printed:
            cost |= {name: printed[name] for name in ("seconds", "mean_queries", "attack_success_rate")}
        if call:
            cost["python_seconds"], _ = run_process(
                sys.executable, "-c", IN_PYTHON.format(call=call), rows, Path(scratch, "python")
            )
    return cost


def main() -> None:
    options = arguments(__doc__).parse_args()
    results = Results("scaling", options.fresh)
    for name, (source, sizes, command, call) in JOBS.items():
        data = tw.read(options.data / f"{source}.jsonl.gz")
        small, *larger = (
            results.measure(f"{name} {rows}", partial(measure, data[:rows], command, call)) for rows in sizes
        )
        for large in larger:
            results.store(
                f"{name}: growth",
                {key: large[key] / small[key] for key in small if key.endswith(("seconds", "megabytes"))},
            )


if __name__ == "__main__":
    main()
