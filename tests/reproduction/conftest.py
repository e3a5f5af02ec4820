import json

import pytest
from parts import reviews

import textward as tw

JOBS = """
[[rule]]
when = {{ model = "tiny" }}
start = '{start}'
set = {{ epochs = 6 }}
spare_rows = 120
detector_rows = 40
examples = 20
audit_examples = 3

[[table]]
name = "direct"
title = "Direct"
protocol = "disib"
data = "films"
model = "tiny"
plot = true
rows = [{{ label = "Plain" }}, {{ label = "Cleaned", guard = "clean", audit_examples = 1 }}]
columns = [
    {{ label = "Clean", measure = "clean" }},
    {{ label = "Typos", attack = "deepwordbug" }},
    {{ label = "Queries", attack = "deepwordbug", measure = "queries" }},
]
blocks = [{{ label = "Films", published = {{ Plain = [83.9, 18.8, nan], Cleaned = [0, nan, 41] }} }}]

[[table]]
name = "replayed"
title = "Replayed"
protocol = "textshield"
data = "films"
model = "tiny"
detector_attacks = ["deepwordbug", "pwws"]
attack = "pwws"
rows = [{{ label = "WDR", guard = "wdr", audit_examples = 1 }}]
columns = [
    {{ label = "Accuracy", measure = "replayed" }},
    {{ label = "F1", measure = "f1" }},
    {{ label = "Alarms", measure = "false_alarms" }},
]

[[table]]
name = "others"
title = "Others"
protocol = "disib"
data = "films"
model = "tiny"
rows = [{{ label = "Plain" }}]
columns = [
    {{ label = "Seconds", attack = "deepwordbug", measure = "seconds" }},
    {{ label = "Silhouette", measure = "silhouette" }},
]
"""


@pytest.fixture(scope="package")
def data(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("data") / "films", reviews(480)
    folder.mkdir()
    for split, own in {"train": rows[:420], "test": rows[420:]}.items():
        (folder / f"{split}.jsonl").write_text("".join(json.dumps({"text": t, "label": y}) + "\n" for t, y in own))
    return folder.parent


@pytest.fixture(scope="package")
def job_list(tmp_path_factory, tiny_encoder):
    path = tmp_path_factory.mktemp("list") / "jobs.toml"
    path.write_text(JOBS.format(start=tiny_encoder))
    return path


@pytest.fixture(scope="package")
def reproduced(tmp_path_factory, job_list, data):
    """The folder, and the tables by name."""
    out = tmp_path_factory.mktemp("reproduction")
    return out, {table.name: table for table in tw.reproduce(job_list, data=data, out=out).tables}
