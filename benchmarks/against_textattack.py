"""PWWS and DeepWordBug beside TextAttack, on the first SST-2 validation texts, under stock limits."""

import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import fmean

from harness import SST2_MODEL, TEXTWARD, run_process, write_rows
from timing import Bench, Figures, Rows
from victims import pipeline

import textward as tw

ATTACKS = ("pwws", "deepwordbug")
COUNTS = {"tf-idf": (100, 200, 872), "distilbert": (100, 200)}
CLOCKS = ("seconds", "process_seconds")
AUDIT_OF_PICKLE = """
import pickle, sys, textward as tw
victim, rows, attack, out = sys.argv[1:]
run = tw.audit(pickle.load(open(victim, "rb")), rows, attacks=attack, limits="stock", examples="all", out=out)
print(run.summary.model_dump_json())
"""


def theirs(python: str, victim: object, examples: Rows, counts: tuple[int, ...], attack: str) -> Figures:
    """TextAttack takes one text at a time, so one run gives the figures for every count."""
    with tempfile.TemporaryDirectory() as scratch:
        rows = write_rows(Path(scratch, "rows.jsonl"), examples[: max(counts)])
        printed, cost = run_process(python, Path(__file__).with_name("textattack_peer.py"), victim, rows, attack)
    records = printed["records"]
    loading = cost["process_seconds"] - sum(record["seconds"] for record in records)
    figures = {"versions": printed["versions"]}
    for count in counts:
        attacked = [record for record in records[:count] if record["outcome"] != "misclassified"]
        seconds = sum(record["seconds"] for record in records[:count])
        figures[str(count)] = {
            "attack_success_rate": fmean(record["outcome"] == "fooled" for record in attacked),
            "mean_queries": fmean(record["queries"] for record in attacked),
            "seconds": seconds,
            "process_seconds": loading + seconds,
        }
    return figures


def ours(victim: str | Path, examples: Rows, attack: str) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        rows, out = write_rows(Path(scratch, "rows.jsonl"), examples), Path(scratch, "run")
        if isinstance(victim, Path):
            summary, cost = run_process(sys.executable, "-c", AUDIT_OF_PICKLE, victim, rows, attack, out)
        else:
            options = "--attack", attack, "--limits", "stock", "--examples", "all", "--out", out, "--json"
            summary, cost = run_process(*TEXTWARD, "audit", victim, rows, *options)
        figures = {name: summary[name] for name in ("attack_success_rate", "mean_queries", "seconds")}
        return figures | cost | {"engine": tw.load_run(out).engine.name}


def measure(bench: Bench) -> None:
    results, rows = bench.results, bench.rows("sst2/validation")
    tfidf = bench.work / "tfidf.pickle"
    tfidf.write_bytes(pickle.dumps(pipeline(bench.data, "sst2_sentences")))
    for name, victim in {"tf-idf": tfidf, "distilbert": SST2_MODEL}.items():
        peer = partial(theirs, bench.textattack, victim, rows, COUNTS[name])
        peers = [results.measure(f"textattack, {name}: {attack}", partial(peer, attack)) for attack in ATTACKS]
        for count in COUNTS[name]:
            owns = [
                results.measure(f"textward, {name}: {attack}, {count}", partial(ours, victim, rows[:count], attack))
                for attack in ATTACKS
            ]
            ratios = {
                clock: sum(each[str(count)][clock] for each in peers) / sum(own[clock] for own in owns)
                for clock in CLOCKS
            }
            results.store(f"times as fast, {name}: {count}", ratios)
