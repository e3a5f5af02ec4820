"""Texts made against bare models by the papers' attacks. The guards' benchmarks share them."""

from collections.abc import Sequence
from pathlib import Path

from audits import Row, loaded, sampled_rows

import textward as tw

UNSEEN_FROM = {"ag_news": 14_000, "imdb": 8_000}
"""No victim is trained on the training file's rows from here on."""

_SHARD = 50
_SENTENCE_LEVEL = ("append", "word-order", "paraphrase")


def spare_rows(data: Path, name: str) -> list[Row]:
    return [(row.text, row.label) for row in tw.read(data / name / "train.jsonl.gz")[UNSEEN_FROM[name] :]]


def attacked(victim: Path, rows: Sequence[Row], attack: str, folder: Path) -> list[tw.Record]:
    """A record for each row, in order. Runs are kept in shards, so more rows cost only their own time."""
    records = []
    for start in range(0, len(rows), _SHARD):
        shard = rows[start : start + _SHARD]
        out = folder / attack / f"{start}+{len(shard)}"
        if not (out / "report.html").exists():
            limits = "standard" if attack in _SENTENCE_LEVEL else "stock"
            tw.audit(loaded(victim), shard, attacks=attack, limits=limits, examples="all", out=out, progress=False)
        records += tw.load_run(out).records
    return records


def test_records(data: Path, name: str, victim: Path, attack: str, count: int) -> list[tw.Record]:
    return attacked(victim, sampled_rows(data, name, count), attack, victim.with_name(f"{victim.name}-test"))


def training_records(data: Path, name: str, victim: Path, attack: str, rows: slice) -> list[tw.Record]:
    return attacked(victim, spare_rows(data, name)[rows], attack, victim.with_name(f"{victim.name}-from-{rows.start}"))
