"""The memory and disk that an audit's records take, which bound how many texts one run can hold."""

import tempfile
import tracemalloc
import zlib
from pathlib import Path

from harness import Results, arguments

import textward as tw
from textward.auditing.folder import RECORDS, RunFolder
from textward.report.pages import audit_page

EXAMPLES = 3000


def record_sizes(data: tw.Dataset) -> dict[str, float]:
    labels = list(data.label_counts())
    truth = {example.text: labels.index(example.label) for example in data}

    def model(texts: list[str]) -> list[float]:
        """Right on the originals and arbitrary on the rest, so nearly all records hold a success, and are largest."""
        return [0.1 + 0.8 * truth.get(text, zlib.crc32(text.encode()) / 2**32) for text in texts]

    with tempfile.TemporaryDirectory() as folder:
        tw.audit(model, data, labels=labels, attacks="deepwordbug", examples=EXAMPLES, out=folder)
        tracemalloc.start()
        run = tw.load_run(folder)
        held = tracemalloc.get_traced_memory()[0]
        RunFolder(Path(folder)).write_records(run.records)  # as the end of a run does
        audit_page(run)
        sizes = {"held": held, "peak": tracemalloc.get_traced_memory()[1], "disk": Path(folder, RECORDS).stat().st_size}
        tracemalloc.stop()
    count = len(run.records)
    return {
        "records": count,
        "mean_characters": sum(len(record.text) for record in run.records) / count,
        "attack_success_rate": run.summary.attack_success_rate,
        **{f"{name}_bytes_each": round(size / count) for name, size in sizes.items()},
    }


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    reviews = tw.read(options.data / "mr" / "train.jsonl.gz")
    Results("record_memory", options.fresh).measure("mr", lambda: record_sizes(reviews))
