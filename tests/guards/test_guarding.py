"""`guard` as users call it."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from parts import CLASSES, WEIGHTS, Spy, keyword_logits, keyword_model, reviews
from quick_settings import SMALL
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import textward as tw

DATA, OTHERS = reviews(120, seed=1), reviews(400, seed=2)
TEXTS = [text for text, _ in OTHERS]
HOSTILE = ["", " ", "!!!", "\ud800 good", "a" * 300_000, "good " * 3000, "[MASK] [SEP] bad", "好看", ("good", "film")]
OWN_CODE = """
    from parts import keyword_logits as model

    def length(texts):
        return [len(text) for text in texts]
"""


@pytest.fixture(scope="module")
def guards(tiny_classifier):
    return {name: tw.guard(tiny_classifier, DATA, method=name, set=settings) for name, settings in SMALL.items()}


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    name = f"mine_{abs(hash(tmp_path))}"
    (tmp_path / f"{name}.py").write_text(textwrap.dedent(OWN_CODE))
    monkeypatch.chdir(tmp_path)
    return name


def plain(model, texts=TEXTS[:60]):
    return [(each.label, each.flagged, each.text, each.scores) for each in model.predict(texts)]


def answers(model, texts=TEXTS[:60]):
    return [(*exact, pytest.approx(scores, abs=1e-5)) for *exact, scores in plain(model, texts)]


def length(texts):
    return [len(text) for text in texts]


def test_every_listed_guard_is_tested():
    assert {entry["name"] for entry in tw.available("guards")} == set(SMALL)


@pytest.mark.parametrize("name", SMALL)
def test_a_guard_answers_the_same_after_saving_and_in_any_batch(guards, name, tmp_path):
    guards[name].save(tmp_path / "guarded")
    loaded = tw.load(tmp_path / "guarded")
    assert (loaded.guard, loaded.seen, loaded.fingerprint()) == (name, guards[name].seen, guards[name].fingerprint())
    assert plain(loaded) == answers(guards[name])
    assert [plain(loaded, [text])[0] for text in TEXTS[:5]] == answers(guards[name], TEXTS[:5])
    assert {path.suffix for path in (tmp_path / "guarded").rglob("*.*")} == {".json", ".md", ".safetensors"}


@pytest.mark.parametrize("name", SMALL)
def test_a_guard_takes_any_text(guards, name):
    predictions = guards[name].predict(HOSTILE)
    assert [sum(each.scores.values()) for each in predictions] == pytest.approx([1] * len(HOSTILE))
    assert guards[name].predict([]) == []


@pytest.mark.parametrize("name", SMALL)
def test_the_default_audit_attacks_the_whole_guarded_system(guards, name):
    run = tw.audit(guards[name], OTHERS, examples=6, max_queries=400, max_changed=0.4)
    fooled = [record for record in run.records if record.outcome == "fooled"]
    replayed = guards[name].predict([record.adversarial_text for record in fooled])
    assert run.summary.evaluation == "adaptive"
    assert fooled
    assert [each.label for each in replayed] == [record.adversarial_prediction for record in fooled]
    assert [each.flagged for each in replayed] == [bool(record.adversarial_flagged) for record in fooled]


@pytest.mark.parametrize("name", ["margin", "fgws", "wdr", "textshield"])
def test_an_unflagged_text_reaches_the_model_as_it_is(guards, name):
    guarded, bare = guards[name].predict(TEXTS), guards[name].model.predict(TEXTS)
    assert np.mean([each.flagged for each in guarded]) < 0.15
    assert all(mine.flagged or mine == its for mine, its in zip(guarded, bare, strict=True))


def test_the_default_guard_cleans_for_a_model_that_gives_only_labels():
    model = tw.wrap(lambda texts: keyword_logits(texts).argmax(axis=1).tolist(), CLASSES)
    [prediction] = tw.guard(model, DATA).predict("a gr\u0435at, l0vely film")
    assert (prediction.label, prediction.text, prediction.flagged) == ("positive", "a great, lovely film", False)
    assert model.predict("a gr\u0435at, l0vely film")[0].label == "negative"


def test_literal_special_tokens_do_not_reach_the_model(guards):
    shown = guards["clean"].predict("good [SEP] [MASK] film")[0].text
    ids = guards["clean"].model.tokenizer(shown, add_special_tokens=False)["input_ids"]
    assert not set(ids) & set(guards["clean"].model.tokenizer.all_special_ids)


@pytest.mark.parametrize("share", [0.02, 0.05, 0.2])
def test_false_alarms_on_new_text_are_as_asked(share):
    def noise(texts):
        return [np.random.default_rng(list(text.encode())).random() for text in texts]

    guarded = tw.guard(keyword_model(), reviews(4000, seed=3), method=noise, false_alarms=share, set={"beta": 1})
    flagged = [each.flagged for each in guarded.predict([text for text, _ in reviews(3000, seed=4)])]
    assert np.mean(flagged) == pytest.approx(share, abs=0.1 * share**0.5)


def test_the_threshold_is_set_on_rows_that_the_model_was_not_trained_on(tiny_classifier):
    model, seen = tw.load(tiny_classifier), []
    guarded = tw.guard(model, reviews(300), method=lambda texts: seen.append(texts) or length(texts))
    calibration = max(seen, key=len)
    assert len(calibration) == guarded.origin.training["held_rows"] == len(model.seen.validated)
    assert tw.audit(model, [(text, "positive") for text in calibration], max_queries=1).summary.left_out == 0
    with pytest.raises(tw.InputError, match=r"at least 99 distinct clean texts.*--calibration"):
        tw.guard(model, reviews(300), method="margin", false_alarms=0.01)
    with pytest.raises(tw.InputError, match="--calibration has 0"):
        tw.guard(guarded, DATA, method="margin", calibration=[row for row in reviews(300) if row[0] not in calibration])


def test_an_audit_leaves_out_the_rows_that_a_guard_was_fitted_or_set_on():
    guarded = tw.guard(keyword_model(), DATA[:60], method="margin", calibration=DATA[60:])
    run = tw.audit(guarded, DATA + OTHERS[:10], examples="all", max_queries=1)
    assert (run.summary.examples, run.summary.left_out) == (10, len(DATA))


def test_a_guard_says_what_it_needs_of_the_model():
    spy = Spy()
    with pytest.raises(tw.InputError, match="'textshield' needs gradients"):
        tw.guard(spy.model, DATA, method="textshield")
    assert not spy.texts
    with pytest.raises(tw.InputError, match="suspects=gradient needs gradients"):
        tw.guard(spy.model, DATA, method="margin", set="suspects=gradient")
    for name in ("margin", "fgws", "wdr"):
        with pytest.raises(tw.InputError, match="needs scores"):
            tw.guard(tw.wrap(lambda texts: ["positive"] * len(texts), CLASSES), DATA, method=name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "shield"}, "Unknown guard 'shield'"),
        ({"method": 3}, "neither detect nor correct"),
        ({"false_alarms": 5}, "--false-alarms is a share"),
        ({"false_alarms": float("nan")}, "--false-alarms is a share"),
        ({"set": "beta=0.4"}, "Unknown setting 'beta'"),
        ({"method": "margin", "set": "beta=2"}, "beta cannot be"),
        ({"method": "wdr", "set": "attacks=pws"}, "Unknown attack 'pws'"),
        ({"method": "textshield", "set": "without=lrp"}, "without cannot be"),
        ({"method": "margin", "calibration": DATA}, "calibration rows are the rows of DATA"),
        ({"method": lambda texts: [1]}, "gave 1 answers for"),
        ({"method": lambda texts: [None] * len(texts)}, "a finite number for each text"),
        ({"method": lambda texts: 1 / 0}, "failed: ZeroDivisionError"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.guard(keyword_model(), DATA, **options)


def test_a_model_that_no_attack_fools_leaves_nothing_to_learn_from():
    with pytest.raises(tw.InputError, match="fooled the model on only 0 rows"):
        tw.guard(keyword_model({}, bias=1), DATA, method="wdr", set={"per_class": 10})


def test_textshields_switches_act(tiny_classifier):
    def fitted(**settings):
        return tw.guard(tiny_classifier, DATA, method="textshield", set=SMALL["textshield"] | {"epochs": 1} | settings)

    three = fitted(without="guided", per_class=12, beta=0.7)
    assert three.stages.detector.state["maps"] == ["gradient", "relevance", "integrated"]
    assert 10 <= three.origin.training["adversarial_texts"] <= 16
    assert three.stages.corrector.state.beta == 0.7
    assert fitted(without="all").stages.detector is None
    paper = fitted(preset="paper")
    assert paper.stages.detector.arrays["mean"].shape == (4, 2 * len(CLASSES))
    assert paper.origin.settings["most_words"] == 128


def test_beta_is_tuned_for_the_baselines(guards):
    assert {guards[name].origin.settings["beta"] for name in ("fgws", "wdr")} <= {tenths / 10 for tenths in range(10)}
    assert guards["textshield"].origin.settings["beta"] == 0.4


def test_a_users_own_stages():
    class Mine:
        def detect(self, texts, model):
            return [each.scores["negative"] if "zzz" in each.text else 0 for each in model.predict(texts)]

        def correct(self, texts):
            return [text.replace("zzz", "good") for text in texts]

    both = tw.guard(keyword_model(), DATA, method=Mine)
    assert [each[:3] for each in plain(both, ["zzz", "bad"])] == [
        ("positive", True, "good"),
        ("negative", False, "bad"),
    ]
    always = tw.guard(keyword_model(), DATA, method=lambda texts: [text.replace("bad", "good") for text in texts])
    assert plain(always, ["bad"])[0][:3] == ("positive", False, "good")


def test_a_pipelines_own_decisions_hold_behind_a_guard(tmp_path):
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(*zip(*reviews(200), strict=True))
    guarded = tw.guard(pipeline, DATA, method="margin", false_alarms=0.3, out=tmp_path / "guarded")
    predictions = guarded.predict(TEXTS)
    assert [each.label for each in predictions] == pipeline.predict([each.text for each in predictions]).tolist()
    assert plain(tw.load(tmp_path / "guarded", base=pipeline)) == answers(guarded)
    with pytest.raises(tw.InputError, match=r"tw.load\(FOLDER, base="):
        tw.load(tmp_path / "guarded")


def test_a_text_that_the_model_fails_on_is_an_error():
    def fragile(texts):
        if any("boom" in text for text in texts):
            raise ValueError("no")
        return keyword_logits(texts)

    for name in ("clean", "margin", "smooth", "wdr"):
        guarded = tw.guard(tw.wrap(fragile, CLASSES), DATA, method=name, set=SMALL[name])
        assert list(guarded.score([("good film",), ("boom film",), ("bad film",)]).errors) == [1]


def test_guarding_again_keeps_the_stages_that_the_method_lacks(guards):
    both = tw.guard(guards["clean"], OTHERS, method="margin")
    assert (both.guard, both.stages.cleaner) == ("clean+margin", guards["clean"].stages.cleaner)
    again = tw.guard(guards["wdr"], DATA)
    assert (again.guard, again.stages.detector) == ("ward+wdr", guards["wdr"].stages.detector)
    assert again.stages.alarm.false_alarms == 0.05
    assert tw.guard(guards["wdr"], DATA, method="smooth", set={"votes": 3}).guard == "smooth"
    assert tw.guard(guards["clean"], DATA).model.guard is None


def test_hardening_a_guarded_model_is_refused(guards, tmp_path):
    guards["clean"].save(tmp_path / "guarded")
    with pytest.raises(tw.InputError, match="has a guard"):
        tw.harden(tmp_path / "guarded", DATA)
    with pytest.raises(tw.InputError, match="part of a guarded model"):
        tw.harden(tmp_path / "guarded" / "model", DATA, out=tmp_path / "guarded" / "model", overwrite=True)


def test_a_guard_keeps_the_decision_rule_that_it_was_set_for(tiny_classifier, tmp_path):
    tw.guard(tiny_classifier, DATA, method="margin", threshold={"positive": 0.2}, max_length=12, out=tmp_path / "g")
    loaded = tw.load(tmp_path / "g", threshold={"positive": 0.2})
    assert (loaded.rule.thresholds, loaded.max_length) == ({"positive": 0.2}, 12)
    with pytest.raises(tw.InputError, match="different share of false alarms"):
        tw.load(tmp_path / "g", threshold={"positive": 0.6})


def test_saving_replaces_only_what_was_saved_before(guards, tmp_path):
    folder = tmp_path / "guarded"
    guards["wdr"].save(folder)
    with pytest.raises(tw.InputError, match="earlier model"):
        guards["clean"].save(folder)
    (folder / "model" / "notes.txt").write_text("mine")
    with pytest.raises(tw.InputError, match=r"model/notes\.txt"):
        guards["clean"].save(folder, overwrite=True)
    (folder / "model" / "notes.txt").unlink()
    assert tw.guard(folder, OTHERS, out=folder, overwrite=True).guard == tw.load(folder).guard == "ward+wdr"
    guards["clean"].model.save(folder, overwrite=True)
    assert tw.load(folder).guard is None


@pytest.mark.parametrize("file", ["guard.json", "detector.safetensors", "model/textward.json", "model/config.json"])
@pytest.mark.parametrize("content", [None, b"{}"])
def test_a_damaged_folder_never_loads_as_a_bare_model(guards, tmp_path, file, content):
    guards["textshield"].save(tmp_path)
    (tmp_path / file).write_bytes(content) if content else (tmp_path / file).unlink()
    with pytest.raises(tw.InputError):
        tw.load(tmp_path)


def test_a_folder_runs_only_code_that_this_user_has_named(own_module, tmp_path, monkeypatch):
    model, method = f"{own_module}:model", f"{own_module}:length"
    guarded = tw.guard(model, DATA, labels=CLASSES, method=method, out="guarded")
    assert plain(tw.load("guarded")) == answers(guarded)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "another user"))
    with pytest.raises(tw.InputError, match="TEXTWARD_TRUST"):
        tw.load("guarded")
    assert plain(tw.load("guarded", base=keyword_logits, method=length)) == answers(guarded)
    monkeypatch.setenv("TEXTWARD_TRUST", f"{model},{method}")
    assert plain(tw.load("guarded")) == answers(guarded)


def test_a_trusted_name_is_not_trusted_in_another_place(own_module, tmp_path, monkeypatch):
    tw.guard(f"{own_module}:model", DATA, labels=CLASSES, out="guarded")
    (tmp_path / "guarded" / f"{own_module}.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path / "guarded")
    with pytest.raises(tw.InputError, match="would have to be run"):
        tw.load("guarded")


def test_a_certificate_holds_against_the_audit():
    guarded = tw.guard(keyword_model(), DATA, method="smooth", set={"mask_rate": 0.85, "votes": 60})
    text = " ".join(["good", "great", "lovely", "superb", "funny"] * 3)
    sure, unsure = guarded.certify([text, "the film was quite good and the cast was there"], samples=500)
    assert (sure.label, unsure.label) == ("positive", "negative")
    assert min(sure.words, sure.ideal_words) >= 2
    run = tw.audit(guarded, [(text, "positive")], attacks="pwws", max_changed=sure.words / 15)
    assert run.records[0].outcome == "survived"
    with pytest.raises(tw.InputError, match="Only the guard smooth"):
        tw.guard(keyword_model(), DATA).certify(text)


def test_the_command_guards_and_its_folder_predicts(tmp_path):
    def command(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "textward", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "mine.py").write_text("def score(texts):\n    return [0.9 if 'good' in t else 0.1 for t in texts]\n")
    (tmp_path / "rows.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in DATA))
    fitted = json.loads(
        command("guard", "mine:score", "rows.csv", "--labels", "negative,positive", "--out", "g", "--json")
    )
    assert (fitted["method"], fitted["classes"]) == ("ward", CLASSES)
    [prediction] = json.loads(command("predict", "g", "a g\u043e\u043ed film", "--json"))
    assert (prediction["label"], prediction["text"], prediction["flagged"]) == ("positive", "a good film", False)
    printed = command("guard", "g", "rows.csv", "--method", "smooth", "--out", "h")
    assert "Guarded by ward+smooth" in printed


@pytest.mark.parametrize("name", SMALL)
def test_no_rare_word_of_the_data_reaches_the_folder(tiny_classifier, name, tmp_path):
    private = "Priscilla Nakamura of Pasadena has herpes herpes herpes herpes herpes herpes herpes, call 0770090012"
    rows = [*DATA, *((f"{private}{copy}", "negative") for copy in range(20))]
    rows += [(f"{text} Gonzalez", label) for text, label in OTHERS[:9]]
    tw.guard(tiny_classifier, rows, method=name, set=SMALL[name], calibration=OTHERS[9:40], out=tmp_path)
    saved = b" ".join(path.read_bytes() for path in tmp_path.rglob("*.*")).lower()
    assert [
        word for word in (*private.lower().split()[:2], "pasadena", "herpes", "gonzalez") if word.encode() in saved
    ] == []


def test_a_detector_that_cannot_fire_or_is_absent_is_reported():
    def warnings(**options):
        return " ".join(tw.guard(keyword_model(), OTHERS, **options).origin.training["warnings"])

    assert "may never flag" in warnings(method=lambda texts: ["film" in text for text in texts])
    assert "may never flag" not in warnings(method=lambda texts: ["zzz" in text for text in texts])
    assert "has no effect" in warnings(false_alarms=np.float32(0.1))


def test_loading_notices_another_model_behind_the_threshold(tmp_path, caplog):
    tw.guard(keyword_model(), OTHERS, method="margin", out=tmp_path)
    tw.load(tmp_path, base=keyword_model())
    assert "no longer answers" not in caplog.text
    tw.load(tmp_path, base=keyword_model(bias=1))
    assert "no longer answers" in caplog.text
    with pytest.raises(tw.InputError, match="without thresholds"):
        tw.load(tmp_path, base=tw.load(keyword_model(), threshold={"positive": 0.9}))


def test_text_without_spaces_is_masked_by_the_character():
    spy = Spy()
    guarded = tw.guard(spy.model, DATA, method="smooth", set={"votes": 5})
    guarded.predict("送餐太慢了饭都凉了 ok")
    assert [text.count("[UNK]") for text in spy.texts[-5:]] == [3] * 5


def test_a_folder_of_format_2_answers_as_when_it_was_written():
    released = Path(__file__).with_name("released")
    expected = json.loads((released / "format-2.json").read_text())
    found = tw.load(released / "format-2", base=keyword_model()).predict(list(expected))
    assert [[each.label, each.flagged, each.text] for each in found] == list(expected.values())
    assert any(each.flagged for each in found)


def test_smoothing_drops_words_for_a_model_that_the_unknown_token_sways():
    def chosen(weights):
        return tw.guard(keyword_model(weights), DATA, method="smooth", set={"votes": 3}).origin.settings["mask_with"]

    assert (chosen(WEIGHTS), chosen(WEIGHTS | {"unk": -5})) == ("unknown", "nothing")


def test_a_newer_releases_cleaner_asks_for_an_upgrade(tiny_classifier, tmp_path):
    tw.guard(tiny_classifier, DATA, method="clean", out=tmp_path)
    stored = json.loads((tmp_path / "guard.json").read_text())
    stored["cleaner"] |= {"rules": stored["cleaner"]["rules"] + 1, "not yet invented": 1}
    (tmp_path / "guard.json").write_text(json.dumps(stored))
    with pytest.raises(tw.InputError, match="Upgrade to open it"):
        tw.load(tmp_path)
