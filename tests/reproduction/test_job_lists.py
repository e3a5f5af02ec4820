import pytest

import textward as tw
from textward.reproduction import jobs
from textward.reproduction.cells import filled, planned_cells
from textward.reproduction.job_list import JobList

TABLE = """
[[table]]
name = "mine"
title = "Mine"
data = "mr"
model = "bert"
rows = [{ label = "A", %s }]
columns = [{ label = "B" }]
"""


def cells(name, profile="paper", seeds=(0,)):
    job_list = JobList.read([str(name)], profile)
    planned = planned_cells(job_list, job_list.tables[0], seeds)
    return {(cell.place.block, cell.place.row, cell.place.column): cell for cell in planned}


@pytest.mark.parametrize("profile", ["cpu", "paper"])
def test_every_bundled_cell_has_jobs_and_the_papers_use_six_data_sets(profile):
    job_list = JobList.read(["all"], profile)
    planned = [cell for table in job_list.tables for cell in planned_cells(job_list, table, [0])]
    assert all(cell.jobs() for cell in planned)
    assert [each["name"] for each in tw.available("tables")] == [table.name for table in job_list.tables]
    from_hub = {job.data.name for cell in planned if cell.case.protocol for job in cell.jobs() if job.data.hub}
    assert from_hub == {"sst2", "mr", "ag_news", "imdb", "yelp", "yahoo"}


def test_the_paper_profile_has_disibs_protocol_and_the_cpu_profile_says_what_stands_in():
    paper, small = (cells("disib-main", profile)["MR", "DisIB", "PWWS"] for profile in ("paper", "cpu"))
    attack, audit = (source.job for source in paper.by_seed[0])
    assert paper.place.published == 43.0
    assert (attack.attack, attack.limits, attack.examples) == ("pwws", "stock", 1000)
    assert (audit.attack, audit.limits, audit.examples, audit.system) == ("auto", "standard", 200, attack.system)
    assert attack.system.start == "google-bert/bert-base-uncased"
    assert attack.system.set == {"calibrate": False, "inference": "sample", "learning_rate": 1e-5, "epochs": 10}
    assert paper.case.stand_ins == ()
    assert cells("disib-queries")["", "DisIB", "MR"].jobs()[0].options == {"precision": "float32"}
    assert small.case.stand_ins == ("Transformers are trained briefly.", "MiniLM stands in for BERT-base.")


def test_tables_share_a_model_and_seeds_do_not():
    main = cells("disib-main", "cpu", [0, 1])["AG News", "Undefended", "PWWS"].by_seed
    victim = cells("textshield-defence", "cpu")["BERT, AG News", "SEM", "PWWS"].by_seed[0].protocol.job.source.system
    assert victim.key == main[0].protocol.job.system.key != main[1].protocol.job.system.key


def test_a_detector_never_learns_from_the_attack_that_tests_it_but_for_bert_attack():
    def taught(source):
        return [each.attack for each in source.job.system.evidence]

    left_out = cells("textshield-defence")["CNN, IMDB", "TextShield", "GA"].by_seed[0]
    assert taught(left_out.protocol) == ["pwws", "iga", "textfooler"]
    assert taught(left_out.audit) == ["pwws", "ga", "iga", "textfooler"]
    assert "bert-attack" in taught(cells("textshield-bert-attack")["", "TextShield", "IMDB"].by_seed[0].protocol)


def test_names_match_rules_in_any_case_and_a_replay_attacks_the_model_that_is_guarded(tmp_path):
    (tmp_path / "a.toml").write_text(TABLE % 'protocol = "DisIB", method = "DisIB"')
    assert cells(tmp_path / "a.toml")["", "A", "B"].case.set["inference"] == "sample"
    (tmp_path / "a.toml").write_text(
        TABLE % 'guard = "clean", set = { epochs = 1 }, attack = "pwws", measure = "replayed"'
    )
    replay = cells(tmp_path / "a.toml")["", "A", "B"].jobs()[0]
    assert replay.source.system.key == replay.system.model.key


def test_a_block_keeps_the_rows_that_have_no_published_figure(tmp_path):
    def published(block):
        (tmp_path / "a.toml").write_text(TABLE % 'method = "plain" }, { label = "C"' + f"blocks = [{{ {block} }}]")
        return {row: cell.place.published for (_, row, _), cell in cells(tmp_path / "a.toml").items()}

    assert published('label = "", published.A = [5]') == {"A": 5, "C": None}
    assert published('label = "", omitted_rows = ["A"]') == {"C": None}
    for omitted, message in [(["D"], "'D', but there is no such row"), (["A", "C"], "omits every row")]:
        with pytest.raises(tw.InputError, match=message):
            published(f'label = "", omitted_rows = {omitted}')


@pytest.mark.parametrize(("options", "marked"), [("{}", True), ('{ synonyms = "theirs.json" }', False)])
def test_our_word_neighbours_are_a_stand_in_only_where_they_are_used(tmp_path, options, marked):
    (tmp_path / "a.toml").write_text(TABLE % f'attack = "ga", options = {options}')
    job_list = JobList.read([str(tmp_path / "a.toml")], "paper")
    table = filled(job_list.tables[0], cells(tmp_path / "a.toml").values(), {})
    assert bool(table.cell("A", "B").stand_ins) == marked


def test_a_model_folder_named_cnn_never_stands_in_for_a_new_network(tmp_path, monkeypatch):
    (tmp_path / "cnn").mkdir()
    (tmp_path / "cnn/config.json").write_text("{}")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tw.InputError, match="the folder cnn here"):
        tw.reproduce("textshield-beta")


def test_a_later_rule_overrides_an_earlier_one_and_the_table_overrides_both(tmp_path):
    rule = '[[rule]]\nwhen = { data = ["mr", "sst2"] }\ntrain_rows = 50\nset = { epochs = 2, warmup = 0.2 }\n'
    (tmp_path / "a.toml").write_text(rule + TABLE % "set = { epochs = 1 }")
    [source] = cells(tmp_path / "a.toml", "cpu")["", "A", "B"].jobs()
    assert isinstance(source, jobs.Auditing)
    assert (source.system.rows.train_rows, source.system.set) == (50, {"epochs": 1, "warmup": 0.2})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("colour = 1", "In the table mine.*'colour': there is no such key"),
        ('method = "plane"', "Unknown method 'plane'"),
        ("set = { sigma_r = 3 }", "Unknown setting 'sigma_r'"),
        ('guard = "wall"', "Unknown guard 'wall'"),
        ('attack = "pws"', "'pws'"),
        ('attack = "pwws", limits = "loose"', "'limits'"),
        ('measure = "replayed"', "needs an attack"),
        ('measure = "f1"', "needs a guard with a detector"),
        ('measure = "jailbroken"', "needs an attack: gcg or pair"),
        ('guard = "wdr", detector_attacks = ["pwws"]', "need spare_rows"),
        ('guard = "fgws", even_odds = true', "not for fgws"),
        ('x = 1 }, { label = "A"', "two rows"),
        ('limits = "strict"', 'Add attack = "auto"'),
        ('attack = "auto", options = { effort = "great" }', "'options.effort'"),
        ('protocol = "dsib"', "no rule has the protocol 'dsib'"),
        ("=", "Cannot read the job list"),
    ],
)
def test_a_mistake_in_a_list_is_named_before_any_work(tmp_path, row, message):
    (tmp_path / "a.toml").write_text(TABLE % row)
    with pytest.raises(tw.InputError, match=message):
        tw.reproduce(tmp_path / "a.toml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tables": "table9"}, "Unknown table 'table9'.*disib-main"),
        ({"tables": "missing.toml"}, "Cannot read the job list"),
        ({"tables": []}, "Name a table"),
        ({"profile": "gpu"}, "Choose from 'paper', 'cpu'"),
        ({"only": "colour=red"}, "cannot choose by 'colour'"),
        ({"only": "data=imdb"}, "No cell has the data 'imdb'. These tables have 'mr'"),
        ({"only": ["attack=a2t", "measure=clean"]}, "No cell meets"),
        ({"seeds": "0,x"}, "--seeds"),
        ({"no_run": True}, "has no results.json"),
        ({"data": "nowhere"}, r"nowhere.mr' must hold one file named train"),
        ({"tables": "disib-chat"}, "Give its folder with --data"),
    ],
)
def test_bad_options_are_refused(tmp_path, options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.reproduce(**{"tables": "disib-a2t", "out": tmp_path / "out"} | options)
    assert not (tmp_path / "out").exists()
