import json
import shutil

import pytest
from parts import folder_contents

import textward as tw
from textward.reproduction.jobs import Rows, Training
from textward.reproduction.results import read_results
from textward.reproduction.workshop import Workshop

CLEAN = {"measure": "clean", "guard": "none"}


def made(out, ending):
    [folder] = (path for path in (out / "jobs").iterdir() if path.name.rpartition("-")[0].endswith(ending))
    return folder / ("run" if (folder / "run").exists() else "model")


@pytest.fixture
def done(monkeypatch):
    """The titles of the jobs that are carried out in this process."""
    titles, carry_out = [], Workshop.carry_out
    monkeypatch.setattr(Workshop, "carry_out", lambda self, job: titles.append(job.title) or carry_out(self, job))
    return titles


def test_a_cell_holds_the_published_figure_and_those_of_independent_audits(reproduced, data):
    out, tables = reproduced
    cell, model, test = (
        tables["direct"].cell("Plain", "Typos", "Films"),
        made(out, "epochs=6"),
        data / "films/test.jsonl",
    )
    stock = tw.audit(model, test, attacks="deepwordbug", limits="stock", examples=20).summary
    default = tw.audit(model, test, examples=3).summary
    assert cell.published == 0.188 and not cell.stand_ins
    for entry, summary in [(cell.protocol, stock), (cell.audit, default)]:
        assert entry.figure.value == pytest.approx(summary.accuracy_under_attack, abs=1e-4)
        assert (entry.figure.n, entry.figure.interval) == (summary.examples, pytest.approx(summary.interval, abs=1e-4))
    queries = tables["direct"].cell("Plain", "Queries", "Films").protocol.figure
    assert queries.value == pytest.approx(stock.mean_queries, abs=1e-3)
    assert tables["direct"].cell("Plain", "Clean", "Films").protocol.figure.value == 1


def test_one_model_serves_every_table(reproduced):
    titles = [result.job for result in read_results(reproduced[0]).values()]
    assert [title for title in titles if ":" not in title and "behind" not in title] == [titles[0]]


def test_a_detector_learns_and_is_calibrated_on_rows_that_the_model_never_saw(reproduced):
    out, tables = reproduced
    model, guard = tw.load(made(out, "epochs=6")), tw.load(made(out, "wdr-beta=0.4-from-deepwordbug"))
    evidence = tw.load_run(made(out, "texts-from-deepwordbug"))
    assert len(model.seen.trained | model.seen.validated) == 300
    assert (evidence.summary.left_out, sum(evidence.population.class_rows.values())) == (0, 90)
    assert guard.origin.training["held_rows"] == 30
    assert guard.origin.training["adversarial_texts"] == sum(each.outcome == "fooled" for each in evidence.records)
    assert guard.stages.alarm.threshold == 0

    replay, f1 = tw.load_run(made(out, "replay-of-pwws")), tables["replayed"].cell("WDR", "F1").protocol.figure
    source = tw.load_run(made(out, "epochs=6-pwws"))
    assert [each.adversarial_text for each in replay.records if each.source_outcome == "fooled"] == [
        each.adversarial_text for each in source.records if each.outcome == "fooled"
    ]
    answers = guard.predict([each.adversarial_text or each.text for each in source.records])
    right = sum(answer.label == each.label for answer, each in zip(answers, source.records, strict=True))
    assert tables["replayed"].cell("WDR", "Accuracy").protocol.figure.value == right / 20
    assert f1.interval[0] < f1.value == pytest.approx(replay.summary.detection.f1, abs=1e-4)
    alarms = tables["replayed"].cell("WDR", "Alarms").protocol.figure
    assert alarms.value == pytest.approx(replay.summary.detection.false_alarms, abs=1e-4)


def test_pictures_are_linked(reproduced):
    out, tables = reproduced
    page = tables["others"].cell("Plain", "Silhouette").protocol.page
    assert (out / page).is_file() and f'href="{page}"' in (out / "report.html").read_text()


def test_repeating_does_nothing_and_the_results_alone_give_the_same_tables(reproduced, job_list, data, tmp_path, done):
    out = reproduced[0]
    assert tw.reproduce(job_list, data=data, out=out).estimated_seconds == 0 and done == []
    shutil.copy(out / "results.json", tmp_path)
    tw.reproduce(job_list, out=tmp_path, no_run=True)
    assert all(content == (out / name).read_bytes() for name, content in folder_contents(tmp_path).items())
    texts = [json.loads(line)["text"] for line in (data / "films/test.jsonl").read_text().splitlines()]
    assert not any(text in (out / "results.json").read_text() for text in texts)


def test_an_interrupted_run_keeps_its_results_and_goes_on(job_list, data, tmp_path, done, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    options = {"data": data, "out": tmp_path, "only": CLEAN}
    assert tw.reproduce(job_list, **options, estimate=True).estimated_seconds > 0 and not any(tmp_path.iterdir())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("textward.reproduction.workshop.draw_sample", interrupt)
        tw.reproduce(job_list, **options)
    table = tw.reproduce(job_list, **options, seeds="0,1").tables[0]
    shutil.rmtree(made(tmp_path, "epochs=6"))
    tw.reproduce(job_list, data=data, out=tmp_path, only={"measure": "seconds"})
    assert [title.partition("epochs=6")[2] for title in (done.pop(), done.pop())] == [": deepwordbug timed", ""]
    assert [title.partition("epochs=6")[2] for title in done] == ["", ": clean", ": clean", " seed 1", " seed 1: clean"]
    assert len(table.cell("Plain", "Clean", "Films").protocol.by_seed) == 2
    assert table.cell("Plain", "Typos", "Films").protocol.status == "not run"


def test_a_failed_training_fails_its_cells_and_is_tried_again(job_list, data, tmp_path, done):
    (tmp_path / "a.toml").write_text(job_list.read_text().replace("epochs = 6", "epochs = 1, learning_rate = 1e-12"))
    for _ in range(2):
        with pytest.raises(tw.InputError, match="Every job failed"):
            tw.reproduce(tmp_path / "a.toml", data=data, out=tmp_path / "out", only=CLEAN)
    found = tw.reproduce(tmp_path / "a.toml", out=tmp_path / "out", no_run=True)
    entry = found.tables[0].cell("Plain", "Clean", "Films").protocol
    assert (entry.status, entry.figure) == ("failed", None) and "Training failed" in entry.failure
    assert len(done) == 2 and done[0] == done[1]


def test_results_are_never_mixed_with_those_of_other_data_or_put_among_other_files(
    reproduced, job_list, data, tmp_path
):
    shutil.copytree(data, tmp_path / "data")
    test = tmp_path / "data/films/test.jsonl"
    test.write_text(test.read_text().replace("film", "movie", 1))
    with pytest.raises(tw.InputError, match="from before films changed"):
        tw.reproduce(job_list, data=tmp_path / "data", out=reproduced[0], seeds=7, only=CLEAN)
    with pytest.raises(tw.InputError, match="holds 'data'"):
        tw.reproduce(job_list, data=data, out=tmp_path)


def test_a_change_shows_in_either_of_two_folders_of_one_data_set(data, tmp_path):
    def inputs():
        workshop = Workshop(tmp_path / "out", tmp_path, None)
        both = (Training(rows=Rows(name="films", folder=name), start="cnn", method="plain") for name in "ab")
        return list(map(workshop.inputs.of, both))

    for name in "ab":
        shutil.copytree(data / "films", tmp_path / name)
    before, test = inputs(), tmp_path / "b/test.jsonl"
    test.write_text(test.read_text().replace("film", "movie", 1))
    assert [old == new for old, new in zip(before, inputs(), strict=True)] == [True, False]


def test_workers_give_the_figures_of_one_process(reproduced, job_list, data, tmp_path, done):
    only = {"attack": "deepwordbug", "measure": "seconds"}
    tw.reproduce(job_list, data=data, out=tmp_path, only=only, workers=2)
    alone, spread = read_results(reproduced[0]), read_results(tmp_path)
    assert len(spread) == 2 and done == []
    assert all(result.figures.get("queries") == alone[key].figures.get("queries") for key, result in spread.items())
