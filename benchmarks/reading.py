"""Reading: the files in wild/ against their MANIFEST.json, and a million rows against pandas."""

import json
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from harness import Results, arguments, run_process

import textward as tw

ROWS = 1_000_000
TURNS = 2  # the quicker counts: fresh memory is at times slow to come by
PANDAS = {
    "csv": "pd.read_csv(path)",
    "jsonl": "pd.read_json(path, lines=True)",
    "parquet": "pd.read_parquet(path)",
}
# Each in a process of its own, which first reads a smaller file so that imports are not timed. Linux only.
MEASURE = """
import json, re, sys, time
from pathlib import Path
def megabytes(name): return int(re.search(name + r":\\s+(\\d+)", Path("/proc/self/status").read_text())[1]) // 1024
{imports}
for path in sys.argv[1:]:
    result = data = None
    {before}
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    held, start = megabytes("VmRSS"), time.process_time()
    result = {work}
    seconds = time.process_time() - start
print(json.dumps(dict(
    cpu_seconds=seconds, peak_megabytes=megabytes("VmHWM"), megabytes_before=held, megabytes_after=megabytes("VmRSS"),
)))
"""
WRITE = """
import sys, pandas as pd
path = sys.argv[1]
frame = pd.read_json(path + ".jsonl", lines=True)
frame.to_csv(path + ".csv", index=False), frame.to_parquet(path + ".parquet"), print(len(frame))
"""
MODEL = "tw.wrap(lambda texts: [[0.9, 0.1] if 'the' in each else [0.2, 0.8] for each in texts], labels=['bad', 'good'])"


def check_wild(folder: Path) -> dict[str, bool]:
    """Each file must be read as its entry says, both with its columns named and with none."""
    right = {}
    for entry in json.loads((folder / "MANIFEST.json").read_text())["files"]:
        named = {role: entry[role] for role in ("text_column", "label_column")}
        found = [tw.read(folder / entry["file"], **options) for options in ({}, {"labelled": None}, named)]
        expected = (entry["rows"], entry["label_counts"], entry["first_text"], {})
        right[entry["file"]] = all((len(d), d.label_counts(), d[0].text, d.skipped) == expected for d in found)
    return right


def write_files(data: Path, scratch: Path) -> None:
    """Film reviews, numbered so that no text repeats."""
    reviews = tw.read(data / "mr" / "train.jsonl.gz")
    numbers = {label: number for number, label in enumerate(reviews.label_counts())}
    for name, count in {"small": 200_000, "large": ROWS}.items():
        with (scratch / f"{name}.jsonl").open("w") as file:
            for at, row in enumerate(islice(cycle(reviews), count)):
                file.write(f'{{"text": {json.dumps(f"{row.text} {at}")}, "label": {numbers[row.label]}}}\n')
        run_process(sys.executable, "-c", WRITE, scratch / name)


def measure(scratch: Path, kind: str, imports: str, work: str, before: str = "pass") -> dict[str, float]:
    script = MEASURE.format(imports=imports, before=before, work=work)
    return run_process(sys.executable, "-c", script, scratch / f"small.{kind}", scratch / f"large.{kind}")[0]


def against_pandas(scratch: Path, kind: str) -> dict[str, Any]:
    readers = [("import pandas as pd", PANDAS[kind]), ("import textward as tw", "tw.read(path)")]
    turns = [[measure(scratch, kind, *reader) for reader in readers] for _ in range(TURNS)]
    theirs, ours = (min(each, key=lambda cost: cost["cpu_seconds"]) for each in zip(*turns, strict=True))
    size = (scratch / f"large.{kind}").stat().st_size // 2**20
    ratio = ours["cpu_seconds"] / theirs["cpu_seconds"]
    return {"file_megabytes": size, "pandas": theirs, "textward": ours, "times_pandas": ratio}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--wild-only", action="store_true", help="check the files in wild/, and store nothing")
    options = parser.parse_args()
    wild = check_wild(options.data / "wild")
    if not all(wild.values()):
        sys.exit(f"Not as MANIFEST.json says: {[name for name, right in wild.items() if not right]}")
    if options.wild_only:
        return print(f"All {len(wild)} files are read as MANIFEST.json says.")
    results = Results("reading", options.fresh)
    results.store("wild", wild)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        write_files(options.data, scratch)
        for kind in PANDAS:
            results.measure(kind, lambda kind=kind: against_pandas(scratch, kind))
        audit = f"tw.audit({MODEL}, data, attacks=['deepwordbug'], examples=200)"
        results.measure(
            "audit of 200", lambda: measure(scratch, "csv", "import textward as tw", audit, "data = tw.read(path)")
        )
    return None


if __name__ == "__main__":
    main()
