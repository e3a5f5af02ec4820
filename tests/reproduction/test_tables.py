import csv
import io
from concurrent.futures import ThreadPoolExecutor
from time import sleep

import pytest

from textward.report.reproduced import Cell, Entry, Figure, FilledTable, Reproduction
from textward.report.reproduced_page import tables_page
from textward.report.reproduced_text import as_csv, as_latex, as_markdown
from textward.report.reproduced_wording import notes, row_lines
from textward.reproduction import jobs
from textward.reproduction.cells import filled, planned_cells
from textward.reproduction.job_list import JobList
from textward.reproduction.results import Result
from textward.reproduction.schedule import carried_out

ROWS = jobs.Rows(name="mr", folder="mr")


def result(value=None, interval=None, **more):
    figures = {} if value is None else {"attacked": Figure(value=value, n=200, interval=interval)}
    return Result(job="", figures=figures, **more)


def main_cell(results, block="MR", seeds=(0,), profile="paper"):
    """DisIB under PWWS, with these results for the seeds' attacks."""
    job_list = JobList.read(["disib-main"], profile)
    cells = planned_cells(job_list, job_list.tables[0], seeds)
    [cell] = [each for each in cells if each.place[:3] == (block, "DisIB", "PWWS")]
    known = {sources.protocol.job.key: each for sources, each in zip(cell.by_seed, results, strict=False)}
    return filled(job_list.tables[0], [cell], known)


def test_a_cell_shows_what_was_measured_and_says_what_was_not():
    assert row_lines(main_cell([]).cells) == [["paper 43.0", "not run"]]
    measured = main_cell([result(0.225, (0.17, 0.29), available_rows=8530)])
    assert row_lines(measured.cells) == [["paper 43.0", "ours 22.5 (17–29, n=200)", "audit not run"]]
    assert notes(measured) == []


def test_a_smaller_model_or_a_part_of_the_data_makes_a_cell_approximate():
    small = main_cell([result(0.2, available_rows=8530)], profile="cpu")
    assert row_lines(small.cells)[0][1] == "ours ≈20.0 (n=200)"
    assert notes(small) == [
        "≈ Transformers are trained briefly. MiniLM stands in for BERT-base. "
        "Models of mr have 2,000 of its 8,530 training rows."
    ]
    part, whole = (main_cell([result(0.2, available_rows=rows)], "AG News") for rows in (20_000, 120_000))
    assert (notes(part), notes(whole)) == (["≈ Models of ag_news have 14,000 of its 120,000 training rows."], [])


def test_seeds_are_averaged_without_narrowing_the_interval_and_one_failure_fails_the_cell():
    results = [result(0.1, (0.05, 0.15)), result(0.2, (0.15, 0.25)), result(0.6, (0.55, 0.65))]
    close, far = (main_cell(results[:count], seeds=range(3)).cells[0].protocol for count in (2, 3))
    assert (close.figure.value, *close.figure.interval) == pytest.approx((0.15, 0.1, 0.2))
    assert (far.figure.value, *far.figure.interval, far.figure.n) == pytest.approx((0.3, 0.1, 0.6, 200))
    failed = main_cell([results[0], result(failure="It diverged.")], seeds=range(2))
    assert (failed.cells[0].protocol.figure, notes(failed)) == (None, ["Failed, MR DisIB: It diverged."])


def test_labels_stay_text_in_every_form():
    label = r"=1+1 <script>|\input{x} & 5% [a](http://b)"
    entry = Entry(status="measured", figure=Figure(value=0.25, n=8, interval=(0.1, 0.5)), by_seed=[0.25], page="http:x")
    cell = Cell(
        block="", row=label, column=label, measure="attacked", published=0.0, protocol=entry, audit=None, stand_ins=[]
    )
    table = FilledTable(name="t", title=label, note=label, plot=True, cells=[cell])
    found = Reproduction(profile="cpu", tables=[table])
    published, ours = csv.DictReader(io.StringIO(as_csv(found).removeprefix("\ufeff")))
    assert (published["value"], published["row"]) == ("0.0", "'" + label)
    assert [ours[name] for name in ("value", "low", "high", "n")] == ["0.25", "0.1", "0.5", "8"]
    assert r"\input" not in as_latex(found) and r"\textbackslash{}input\{x\} \& 5\%" in as_latex(found)
    assert r"\shortstack[l]{paper 0.0\\ours 25.0 (10--50, n=8)}" in as_latex(found)
    assert "<script>" not in tables_page(found) and 'href="http' not in tables_page(found)
    assert r"\<script\>\|\\input{x} \& 5% \[a\](http\://b) | paper 0.0<br>ours 25.0" in as_markdown(found)


def test_jobs_wait_for_their_needs_and_a_timed_one_has_the_machine_to_itself():
    models = [jobs.Training(rows=ROWS, start="cnn", method="plain", seed=seed) for seed in range(4)]
    audits = [jobs.Auditing(system=model, examples=1, alone=alone) for alone in (True, False) for model in models]
    running, ended = set(), set()

    def work(job):
        running.add(job.key)
        sleep(0.01)
        assert all(need.key in ended for need in job.needs)
        assert running == {job.key} or not getattr(job, "alone", False)
        running.remove(job.key)
        ended.add(job.key)
        return result(failure="It diverged." if job == models[0] else None)

    with ThreadPoolExecutor(3) as pool:
        found = {
            job.key: each.failure for job, each in carried_out(audits + models, lambda job: pool.submit(work, job), 3)
        }
    assert [key for key, failure in found.items() if failure] == [
        each.key for each in (models[0], audits[4], audits[0])
    ]
    assert len(found) == 12 and len(ended) == 10
