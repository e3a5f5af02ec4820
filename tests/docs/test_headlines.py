"""The README's headline figures are those of the stored results."""

import json

from docs.manual import ROOT

README = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())


def stored(name):
    return json.loads((ROOT / f"benchmarks/results/{name}.json").read_text())


def test_speed():
    with_int8 = stored("against_textattack")["auto against fixed"]["times faster in seconds"]
    without = stored("speed")["times as fast, distilbert: 200"]["seconds"]
    assert f"run {with_int8:.1f} times as fast as in TextAttack" in README
    assert f"{without:.1f} times on one without" in README


def test_ward():
    audits = stored("ward") | stored("ward_seeds")

    def attacked(system):
        return 100 * audits[f"{system}: auto"]["accuracy_under_attack"]

    seeds = [attacked(f"mr minilm ward seed {seed} behind ward") for seed in range(3)]
    assert f"from {attacked('mr minilm plain seed 0'):.1f}% to {min(seeds):.0f}-{max(seeds):.0f}%" in README
    assert f"published method reaches {attacked('mr minilm fat seed 0'):.1f}%" in README
    before, after = (attacked(f"sst2_sentences minilm {each}") for each in ("plain seed 0", "ward seed 0 behind ward"))
    assert f"on SST-2, from {before:.0f}% to {after:.0f}%" in README
