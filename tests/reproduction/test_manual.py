"""The examples of docs/reproduce.md, and the pages that are written from stored results."""

import json
import runpy
import shutil

import pytest
from docs.manual import ROOT, blocks, command_lines
from typer.testing import CliRunner

from textward.cli.main import app
from textward.reproduction.cells import planned_cells
from textward.reproduction.job_list import JobList

COMMANDS, JOB_LIST = (block.code for block in blocks(ROOT / "docs/reproduce.md"))


@pytest.mark.parametrize("name", ["tables", "leaderboard"])
def test_the_generated_pages_are_current(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    page = runpy.run_path(str(ROOT / f"scripts/build_{name}.py"))["page"]()
    assert (ROOT / f"docs/{name}.md").read_text(encoding="utf-8") == page, f"Run: python scripts/build_{name}.py"


@pytest.mark.parametrize("words", command_lines(COMMANDS), ids=lambda words: " ".join(words[1:]))
def test_the_commands_choose_cells_and_fill_them_from_the_stored_results(words, tmp_path):
    if words[1] == "reproduce":
        shutil.copy(ROOT / "benchmarks/results/reproduction/results.json", tmp_path)
        words = [*words, "--no-run", "--out", str(tmp_path)]
    result = CliRunner().invoke(app, [*words[1:], "--json"])
    assert result.exit_code == 0, result.output
    found = json.loads(result.stdout)
    assert (found if words[1] == "list" else found["tables"])[0]["name"] == "disib-main"


def test_the_job_list_runs_from_the_command_line(tmp_path, data, tiny_encoder):
    shutil.copytree(data / "films", tmp_path / "data/reviews")
    (tmp_path / "mine.toml").write_text(JOB_LIST.replace('"minilm"', f"'{tiny_encoder}'"))
    job_list = JobList.read([str(tmp_path / "mine.toml")], "cpu")
    assert len(planned_cells(job_list, job_list.tables[0], [0])) == 6
    places = ["--data", str(tmp_path / "data"), "--out", str(tmp_path / "out")]
    only = ["--only", "method=plain", "--only", "measure=clean"]
    result = CliRunner().invoke(app, ["reproduce", str(tmp_path / "mine.toml"), *places, *only])
    assert result.exit_code == 0, result.output
    assert "Two defences on my reviews" in result.stdout and "n=60" in result.stdout and "not run" in result.stdout
