import pytest
from auditing.gated import known_rows
from parts import CLASSES, Spy, keyword_logits, keyword_model, warning_codes
from rich.console import Console

import textward as tw
from textward.attacks.limits import named_limits
from textward.attacks.recipes import RECIPES
from textward.attacks.subject import Subject
from textward.report.terminal import audit_summary, comparison_summary
from textward.text.edits import Edit
from textward.text.lexicon import load_lexicon

TEXTS = [text for text, _ in known_rows(4, 6)] + [f"bad awful dull film {row}" for row in range(10)]
QUICK = {"attacks": "deepwordbug"}


def shown(drawn):
    console = Console(width=500)
    with console.capture() as captured:
        console.print(drawn)
    return captured.get()


def test_unlabelled_data_gives_agreement_and_says_so(tmp_path):
    (tmp_path / "texts.csv").write_text("\n".join(["text", *TEXTS]))
    spy = Spy()
    run = tw.audit(spy.model, tmp_path / "texts.csv", **QUICK, out=tmp_path / "run")
    summary = run.summary
    assert [record.label for record in run.records] == ["positive"] * 10 + ["negative"] * 10
    assert (summary.measure, summary.clean_accuracy, summary.accuracy_under_attack) == ("agreement", None, 0.7)
    assert len(spy.texts) == sum(record.forward_passes for record in run.records)
    assert "unlabelled" in warning_codes(run)
    for text in (shown(audit_summary(run)), (tmp_path / "run" / "report.html").read_text(encoding="utf-8")):
        assert "keeps 70.0% of its own predictions under attack: that is agreement, not accuracy" in text
        assert "Accuracy" not in text
    assert tw.audit(spy.model, tmp_path / "texts.csv", **QUICK, out=tmp_path / "run").records == run.records


def test_a_class_of_unlabelled_data_is_the_models_own():
    for aim in ({"only_class": "positive"}, {"target": "negative"}):
        run = tw.audit(keyword_model(), TEXTS, **QUICK, **aim)
        assert ([record.row for record in run.records], run.summary.accuracy_under_attack) == (list(range(10)), 0.4)
    with pytest.raises(tw.InputError, match="gives no row"):
        tw.audit(keyword_model(bias=-99), TEXTS, only_class="positive")


def test_an_unlabelled_text_with_no_answer_is_an_error_of_no_class(tmp_path):
    model = tw.wrap(lambda texts: 1 / 0 if TEXTS[0] in texts else keyword_logits(texts), CLASSES)
    summary = tw.audit(model, TEXTS, **QUICK, out=tmp_path).summary
    assert (summary.errors, summary.accuracy_under_attack, list(summary.classes)) == (1, 0.65, CLASSES)


def test_agreement_is_never_compared_as_accuracy(tmp_path):
    run, constant = (tw.audit(keyword_model(bias=bias), TEXTS, **QUICK) for bias in (-0.25, 99))
    assert constant.summary.accuracy_under_attack == 1
    with pytest.raises(tw.InputError, match="held to its own answers"):
        tw.compare(run, constant)
    with pytest.raises(tw.InputError, match="held to its own answers"):
        tw.audit(keyword_model(bias=99), TEXTS, **QUICK, baseline=run, max_fall=0.5, out=tmp_path)
    assert tw.load_run(tmp_path).records == constant.records and (tmp_path / "report.html").exists()
    labelled = [(record.text, record.label) for record in run.records]
    with pytest.raises(tw.InputError, match="one had true labels"):
        tw.compare(run, tw.audit(keyword_model(), labelled, **QUICK))
    with pytest.raises(tw.InputError, match="had no labels"):
        tw.audit(keyword_model(), labelled, replay=run)
    with pytest.raises(tw.InputError, match="had no labels"):
        tw.review(tmp_path, blind=True)
    assert "Agreement under attack differs" in shown(comparison_summary(tw.compare(run, run, out=tmp_path / "c.html")))


PAIR = ("The story was good, and the cast was quite fine.", "The music was good, and the plot was quite fine.")
AIDS = {
    "similarity": lambda pairs: [1.0] * len(pairs),
    "masked_words": lambda slots: [list(slot[-1]) or ["fine"] for slot in slots],
}


@pytest.mark.parametrize(("edit", "kept"), [("text", 1), ("pair", 0)])
@pytest.mark.parametrize("attack", sorted(name for name, each in RECIPES.items() if "gradient" not in each.needs))
def test_no_attack_touches_the_other_text(monkeypatch, attack, edit, kept):
    rewrites = {"paraphrases": lambda asked: [[text.replace("quite", "rather")] for text in asked]}
    monkeypatch.setattr("textward.api.auditing.load_aids", lambda *_: AIDS | rewrites)
    spy = Spy(lambda texts: keyword_logits(texts, bias=-1.5))
    [record] = tw.audit(spy.model, [(*PAIR, "positive")], attacks=attack, edit=edit, max_queries=60).records
    assert {fields[kept] for fields in spy.texts} == {PAIR[kept]}
    assert len({fields[1 - kept] for fields in spy.texts}) > 1
    assert record.outcome != "fooled" or record.adversarial_fields[kept] == PAIR[kept]


def test_the_cap_is_a_share_of_the_text_that_may_change_and_the_verifier_holds_the_field():
    limits = named_limits("standard", load_lexicon(None), edit="pair")
    subject = Subject(PAIR, limits, visible=tuple(map(len, PAIR)), score=0, budget=0, seed=0)
    assert (subject.most_edits, subject.truncated) == (2, False)
    for name, edits in [
        ("deepwordbug", [(14, 18, "godo")] * 2),
        ("append", [(len(t), len(t), " Where was I?") for t in PAIR]),
    ]:
        permitted = [RECIPES[name].permits(subject, (Edit(field, *edits[field]),)) for field in (0, 1)]
        assert permitted == [False, True]


def test_the_choice_is_a_setting_of_the_run(tmp_path):
    rows = [(*PAIR, "positive")]
    run = tw.audit(keyword_model(bias=-1.5), rows, **QUICK, edit="pair", out=tmp_path)
    assert [edit.field for edit in run.records[0].edits] == ["text_pair"]
    assert "Only the second text" in shown(audit_summary(run))
    assert "adversarial_text_pair" in tw.review(run).file.read_text(encoding="utf-8")
    assert tw.audit(keyword_model(bias=-1.5), rows, replay=run).records[0].outcome == "fooled"
    with pytest.raises(tw.InputError, match="different --edit"):
        tw.compare(run, tw.audit(keyword_model(bias=-1.5), rows, **QUICK))
    with pytest.raises(tw.InputError, match="--pair-column"):
        tw.audit(keyword_model(), TEXTS, edit="pair")
