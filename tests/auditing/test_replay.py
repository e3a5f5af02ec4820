import csv
import json
import random

import numpy as np
import pytest
from auditing.guarded import ATTEMPTS, Guarded
from hypothesis import given
from hypothesis import strategies as st
from parts import CLASSES, WEIGHTS, Spy, folder_contents, keyword_logits, keyword_model, reviews, warning_codes

import textward as tw
from textward.auditing.differences import edits_between
from textward.text.edits import Edit, apply_edits

ROWS = [row for number, row in enumerate(reviews(600)) if row[1] == "negative" or number < 70]
FIGURES = {"examples", "clean_accuracy", "accuracy_under_attack", "interval", "attack_success_rate", "errors"}
FLAWED = WEIGHTS | {"plot": -0.9}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    out = tmp_path_factory.mktemp("source")
    return tw.audit(keyword_model(FLAWED), ROWS, attacks="deepwordbug", examples=220, out=out)


def figures(summary):
    return [each.model_dump(include=FIGURES) for each in (summary, *summary.classes.values())]


def outcomes(run):
    return [record.outcome for record in run.records]


def saved(path, rows):
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            writer = csv.DictWriter(file, rows[0], delimiter="\t" if path.suffix == ".tsv" else ",")
            writer.writeheader()
            writer.writerows(rows)
    return path


def test_a_run_replayed_on_its_own_model_gives_its_own_figures(source):
    spy = Spy(lambda texts: keyword_logits(texts, FLAWED))
    replay = tw.audit(spy.model, random.Random(0).sample(ROWS, len(ROWS)), replay=source.folder)
    fooled = outcomes(source).count("fooled")
    assert source.population.weighted and set(outcomes(source)) == {"fooled", "survived", "misclassified"}
    assert figures(replay.summary) == figures(source.summary)
    assert [record.edits for record in replay.records] == [record.edits for record in source.records]
    assert (replay.summary.evaluation, replay.summary.examples) == ("replayed", 220)
    assert (replay.summary.replayed_successes.examples, replay.summary.replayed_successes.accuracy) == (fooled, 0)
    assert len(spy.texts) <= 220 + fooled + 8 and len(spy.batches) < 10


def test_a_target_and_unfinished_attacks_are_replayed_as_they_were():
    def three(texts):
        if any("crash" in text for text in texts):
            raise ValueError("crash")
        return [[1, 2 * ("bee" in text), 2 * ("sea" in text)] for text in texts]

    rows = [("red word", "a"), ("blue word", "a"), ("green word", "a"), ("a sea", "c"), ("a bee", "b")]
    edits = {"red": "bee", "blue": "sea", "green": "crash"}
    model = tw.wrap(three, ["a", "b", "c"])
    live = tw.audit(model, rows, attacks=lambda word: edits.get(word), target="b")
    replay = tw.audit(model, rows, replay=live)
    assert outcomes(live) == outcomes(replay) == ["fooled", "survived", "error", "survived"]
    assert (figures(replay.summary), replay.settings.target) == (figures(live.summary), "b")
    with pytest.raises(tw.InputError, match=r"--target.*cannot be honoured"):
        tw.audit(model, rows, replay=live, target="c")


def test_classes_are_matched_through_the_data(source):
    renamed = tw.wrap(lambda texts: keyword_logits(texts, FLAWED)[:, ::-1], ["up", "down"])
    replay = tw.audit(renamed, ROWS, replay=source, label_map="positive=up,negative=down")
    assert figures(replay.summary)[0] == figures(source.summary)[0]
    assert tw.compare(tw.audit(keyword_model(FLAWED), ROWS, replay=source), replay).runs[1].difference.change == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": ROWS[:100]}, "are not in the data"),
        ({"data": [(text, CLASSES[label == "negative"]) for text, label in ROWS]}, "other labels"),
        ({"data": [(text, CLASSES[len(text) % 2]) for text, _ in ROWS]}, "differently"),
        ({"attacks": "pwws"}, "--attack cannot"),
        ({"limits": "stock"}, "--limits cannot"),
        ({"effort": "quick"}, "--effort cannot"),
        ({"max_queries": 5}, "--max-queries cannot"),
        ({"protect": "film"}, "--protect cannot"),
        ({"replay": "nowhere"}, "no such file"),
        ({"replay": ATTEMPTS, "limits": "standard"}, "--limits cannot"),
        ({"replay": ATTEMPTS, "attacks": "pwws"}, "no such rows"),
        ({"replay": [{"text": "a", "edited": "b", "label": "positive"}]}, "no column of adversarial"),
        ({"replay": [{"original": "a b", "label": "positive"}]}, "only originals"),
        ({"replay": [{"perturbed": "a", "label": "spam"}]}, "not classes of the model"),
        ({"replay": [{"perturbed": "a", "label": "positive", "outcome": "odd"}]}, "outcome 'odd'"),
    ],
)
def test_what_cannot_be_honoured_is_refused(source, change, cause):
    with pytest.raises(tw.InputError, match=cause):
        tw.audit(**{"model": keyword_model(), "data": ROWS, "replay": source} | change)


def test_options_that_choose_rows_are_honoured(source):
    same = {"attacks": "deepwordbug", "limits": "standard"}
    assert tw.audit(keyword_model(), ROWS, replay=source, examples=50, **same).summary.examples == 50
    alone = tw.audit(keyword_model(FLAWED), ROWS, replay=source, only_class="positive")
    assert figures(alone.summary)[0] == figures(source.summary)[2]
    assert "rare_classes" not in warning_codes(alone)
    assert tw.audit(Guarded(), ROWS, replay=ATTEMPTS, attacks="leet").summary.examples == 2


def test_rows_that_the_model_has_seen_are_left_out(source):
    texts = [record.text for record in source.records]
    replay = tw.audit(Guarded(fitted=texts[:20]), ROWS, replay=source)
    assert ([record.text for record in replay.records], replay.summary.left_out) == (texts[20:], 20)
    assert tw.audit(Guarded(fitted=["a g00d film"]), ROWS, replay=ATTEMPTS).summary.left_out == 1
    with pytest.raises(tw.InputError, match="guard fitted, on all 220 rows"):
        tw.audit(Guarded(fitted=texts), ROWS, replay=source)


@pytest.mark.parametrize("name", ["made.jsonl", "made.csv", "made.tsv"])
def test_a_file_gives_the_figures_worked_out_by_hand(tmp_path, name):
    file = saved(tmp_path / name, ATTEMPTS)
    run = tw.audit(Guarded(), file, replay=file)
    summary, detection = run.summary, run.summary.detection
    assert outcomes(run) == ["survived", "fooled", "fooled", "misclassified", "survived"]
    assert (summary.clean_accuracy, summary.accuracy_under_attack, summary.fooled_unflagged) == (0.8, 0.4, 0.25)
    assert (summary.replayed_successes.examples, summary.replayed_successes.accuracy) == (4, 0.5)
    assert (detection.false_alarms, detection.recall, detection.f1) == pytest.approx((0.2, 0.5, 1 / 1.7))
    assert {name: each.detection.recall for name, each in summary.replayed_by_attack.items()} == {"leet": 1, "swap": 0}
    assert run.records[0].edits[0].model_dump() == {"field": "text", "start": 2, "end": 6, "new": "g00d"}
    assert run.records[0].adversarial_shown == ["a good film"]
    assert "successes_only" not in warning_codes(run)


def test_texts_of_one_original_count_once_in_intervals_and_false_alarms():
    once, thrice = (tw.audit(Guarded(), ROWS, replay=ATTEMPTS[:4] * times) for times in (1, 3))
    assert "successes_only" in warning_codes(thrice)
    assert thrice.summary.interval == pytest.approx(once.summary.interval)
    assert (thrice.summary.detection.clean, thrice.summary.detection.adversarial) == (4, 12)


def test_unseen_rows_of_the_data_stand_in_for_missing_originals():
    texts = [{"text": "a g00d film", "label": "positive"}, {"text": "a gr3at film", "label": "positive"}]
    data = [(text, "positive") for text in ("good", "good 2", "great", "superb", "fitted 1", "a g00d film")]
    run = tw.audit(Guarded(fitted=["fitted 1"]), data, replay=texts)
    summary = run.summary
    assert (summary.clean_accuracy, summary.attack_success_rate, summary.accuracy_under_attack) == (None, None, 0.5)
    assert (summary.detection.clean, summary.detection.false_alarms) == (4, 0.25)
    assert "no_original" in warning_codes(run)
    assert tw.audit(Guarded(), texts, replay=texts).summary.detection.false_alarms is None
    assert tw.compare(run, run).runs[1].clean_difference is None


def test_textattacks_log_is_read_without_its_marks(tmp_path):
    def logged(rows):
        names = ["original_text", "perturbed_text", "ground_truth_output", "result_type"]
        file = saved(tmp_path / "log.csv", [dict(zip(names, row, strict=True)) for row in rows])
        return tw.audit(keyword_model(), file, replay=file)

    run = logged(
        [
            ("a [[good]] film<SPLIT>[[[really]]]", "a [[goood]] film<SPLIT>[[[truly]]]", 1.0, "Successful"),
            ("a [[bad]] film", "a [[poor]] film", 0.0, "Failed"),
            ("a fine film", "a fine film", 1.0, "Skipped"),
        ]
    )
    assert outcomes(run) == [record.source_outcome for record in run.records] == ["fooled", "survived", "misclassified"]
    assert (run.records[0].text, run.records[0].adversarial_text) == ("a good film\n[really]", "a goood film\n[truly]")
    pair = "[[[[Premise]]]]: a film<SPLIT>[[[[Hypothesis]]]]: it is [[{}]]"
    [record] = logged([(pair.format("good"), pair.format("okay"), 1, "Successful")]).records
    assert (record.fields, record.adversarial_fields) == (("a film", "it is good"), ("a film", "it is okay"))


def test_a_runs_records_can_be_replayed_as_a_file(source):
    replay = tw.audit(keyword_model(FLAWED), ROWS, replay=source.folder / "records.jsonl")
    assert outcomes(replay) == outcomes(source)


def test_errors_never_count_as_survivals():
    pairs = [("good", "good crash"), ("good crash", "good too"), ("good", "great")]
    rows = [{"original": old, "perturbed": new, "label": "positive"} for old, new in pairs]
    run = tw.audit(Guarded(), rows, replay=rows)
    assert (outcomes(run), run.summary.errors) == (["error", "error", "survived"], 2)
    assert run.summary.detection.adversarial == 2


def test_a_random_model_is_noticed():
    draw = np.random.default_rng(0)
    noisy = tw.wrap(lambda texts: keyword_logits(texts) + draw.normal(size=(len(texts), 2)), CLASSES)
    assert "random_model" in warning_codes(tw.audit(noisy, ROWS, replay=ATTEMPTS))


def test_a_replay_resumes_unless_its_source_changed(source, tmp_path):
    out, file = tmp_path / "run", saved(tmp_path / "made.jsonl", ATTEMPTS)
    whole = tw.audit(Guarded(), ROWS, replay=file, out=out)
    (out / "records.jsonl").write_text("".join((out / "records.jsonl").read_text().splitlines(keepends=True)[:2]))
    moved = file.rename(tmp_path / "moved.jsonl")
    assert tw.audit(Guarded(), ROWS, replay=moved, out=out).records == whole.records == tw.load_run(out).records
    before = folder_contents(out)
    for other in (saved(moved, [*ATTEMPTS[:4], ATTEMPTS[4] | {"perturbed": "2 dull films"}]), source, None):
        with pytest.raises(tw.InputError, match=r"Cannot resume.*what is replayed"):
            tw.audit(Guarded(), ROWS, replay=other, out=out)
    assert folder_contents(out) == before
    with pytest.raises(tw.InputError, match="being replayed"):
        tw.audit(Guarded(), ROWS, replay=source.folder, out=source.folder)
    for replayed in (out, out / "records.jsonl"):
        with pytest.raises(tw.InputError, match="a replay"):
            tw.audit(Guarded(), ROWS, replay=replayed)


def test_replays_compare_only_with_replays_of_the_same_texts(source):
    bare, guarded = (tw.audit(model, ROWS, replay=ATTEMPTS) for model in (keyword_model(), Guarded()))
    compared = tw.compare(bare, guarded).runs[1]
    assert (compared.evaluation, compared.difference.gained, compared.detection.recall) == ("replayed", 1, 0.5)
    replay = tw.audit(Guarded(), ROWS, replay=source)
    with pytest.raises(tw.InputError, match="weaker test"):
        tw.compare(source, replay)
    with pytest.raises(tw.InputError, match="replayed different texts"):
        tw.compare(guarded, replay)


TEXTS = st.text("ab '.\n\u200b中é", max_size=30)


@given(TEXTS, TEXTS, TEXTS)
def test_edits_rebuild_any_text(old, new, pair):
    assert apply_edits((pair, old), edits_between((pair, old), (pair, new))) == (pair, new)


def test_each_changed_word_is_one_edit_unless_the_text_is_enormous():
    edits = edits_between(("it isn't very good, sadly",), ("it isnt veery good, sadly!",))
    assert edits == [Edit(0, 3, 8, "isnt"), Edit(0, 9, 13, "veery"), Edit(0, 25, 25, "!")]
    old, new = (f"so {word} " + "film " * 20_000 + f"{word} end" for word in ("good", "bad"))
    [edit] = edits_between((old,), (new,))
    assert apply_edits((old,), [edit]) == (new,)
