"""What holds for every method, the remaining methods' defining properties, and methods of one's own."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from learners import assembled
from parts import CLASSES, plain_logits, reviews, save_tiny_model
from quick_settings import BRIEF

import textward as tw
from textward.training.methods import METHODS
from textward.training.parts import Perturbation, Texts

TRAIN, TEST = reviews(300), reviews(60, seed=1)
INPUTS = [(text,) for text, _ in TEST]
ON_TRANSFORMERS = [name for name in METHODS if name != "ibp"]
OWN_PREDICTION = {"sem", "rsmi"}


def accuracy(model):
    return np.mean([each.label == label for each, (_, label) in zip(model.predict(INPUTS), TEST, strict=True)])


def check_reloads(model, folder):
    scores = model.score(INPUTS).values
    np.testing.assert_allclose(tw.load(folder).score(INPUTS).values, scores, atol=1e-6)
    if model.origin.method not in OWN_PREDICTION:
        np.testing.assert_allclose(plain_logits(folder, INPUTS[:5]), scores[:5], atol=1e-4)


@pytest.fixture(scope="module", params=["distilbert", "roberta", "gpt2"])
def trained_family(request, tmp_path_factory):
    encoder = save_tiny_model(tmp_path_factory.mktemp(request.param), request.param, head=False)
    return tw.harden(encoder, TRAIN, method="plain")


@pytest.mark.parametrize("method", [name for name in ON_TRANSFORMERS if name != "ward"])  # see test_ward.py
def test_a_bare_bert_learns_and_reloads_with_the_same_scores(tiny_encoder, tmp_path, method):
    model = tw.harden(tiny_encoder, TRAIN, method=method, set=BRIEF.get(method), out=tmp_path)
    assert accuracy(model) >= (0.75 if method == "rsmi" else 0.9)  # it masks the one word that tells the class
    check_reloads(model, tmp_path)


@pytest.mark.parametrize("method", ON_TRANSFORMERS)
def test_other_families_train_and_reload_or_are_refused_with_the_reason(trained_family, tmp_path, method):
    gentle = {"learning_rate": 1e-4}  # at a tiny model's usual rate, three noisy steps may undo what it knew
    options = {"method": method, "epochs": 1, "set": BRIEF.get(method, {}) | gentle, "out": tmp_path}
    if trained_family.model.config.model_type == "gpt2" and method in ("infobert", "rsmi"):
        with pytest.raises(tw.InputError, match=r"cannot train a GPT2.*as in BERT"):
            tw.harden(trained_family, TRAIN[:48], **options)
        return
    model = tw.harden(trained_family, TRAIN[:48], **options)
    assert model.fingerprint() != trained_family.fingerprint()
    assert method in OWN_PREDICTION or accuracy(model) >= 0.9  # three steps don't teach it to read other words
    check_reloads(model, tmp_path)


@pytest.mark.parametrize("kind", ["cnn", "lstm"])
@pytest.mark.parametrize("method", ["ascc", "sem", "freelb", "ib"])
def test_the_word_networks_learn_and_reload(tiny_encoder, tmp_path, kind, method):
    settings = BRIEF.get(method, {}) | {"encoder": tiny_encoder}
    model = tw.harden(kind, TRAIN, method=method, epochs=4, set=settings, out=tmp_path)
    assert accuracy(model) >= 0.8
    check_reloads(model, tmp_path)


@pytest.mark.parametrize(
    ("method", "changes"),
    [
        ("ib", "beta=5 code_size=8"),
        ("freelb", "steps=3 step_size=1 magnitude=0.1 radius=0.1"),
        ("infobert", "beta=0 anchor_weight=0"),
        ("ascc", "steps=1 inner_learning_rate=0.1 entropy_weight=0 divergence_weight=1 substitutes=1"),
        ("dtrl", "domain_weight=0 independence_weight=0 share=0.5"),
    ],
)
def test_every_setting_acts(tiny_classifier, method, changes):
    def weights(change):
        settings = BRIEF.get(method, {}) | dict([change.split("=")])
        return tw.harden(tiny_classifier, TRAIN[:40], method=method, epochs=1, set=settings).fingerprint()

    assert len(set(map(weights, ["clip=1", *changes.split()]))) == 1 + len(changes.split())


def test_ibs_penalty_is_the_divergence_from_its_prior(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "ib", beta=0.5, code_size=4)
    head = learner.head
    with torch.no_grad():
        for weights in (head.to_mean.weight, head.to_spread.weight, head.prior_log_spread):
            weights.zero_()
        head.prior_mean.fill_(3)
        head.to_spread.bias.fill_(np.log(np.expm1(2)))
    step = head(torch.randn(16, 32), rows.batch(range(16)))
    assert step.losses["compression"].item() == pytest.approx(0.5 * ((4 + 9 - 1) / 2 - np.log(2)), rel=1e-4)


def test_a_tighter_bottleneck_lets_less_through_and_ib_can_stay_random(tiny_classifier):
    loose, tight = (
        tw.harden(tiny_classifier, TRAIN, method="ib", epochs=2, set={"beta": beta, "inference": "sample"})
        for beta in (0, 1)
    )
    assert tight.origin.training["epochs"][-1]["divergence"] < loose.origin.training["epochs"][-1]["divergence"]
    assert tight.predict("good film") != tight.predict("good film")


def test_augment_adds_texts_that_fool_the_model_under_their_true_labels(tiny_classifier):
    from textward.training.defences.augment import AttackedTexts

    seen = []

    class Noted(AttackedTexts):
        def added(self, epoch, earlier, model):
            rows = super().added(epoch, earlier, model)
            seen.append((rows, model().predict([fields for fields, _ in rows])))
            return rows

    noted = METHODS["augment"]._replace(parts=(Noted,))
    model = tw.harden(tiny_classifier, TRAIN[:100], validation=TEST, method=noted, epochs=2, set="attacks=deepwordbug")
    assert [len(rows) for rows, _ in seen] == [each["added_rows"] for each in model.origin.training["epochs"]]
    assert len(seen[0][0]) == 20
    assert seen[0][0] != seen[1][0]
    assert all(
        answer.label != CLASSES[label]
        for rows, answers in seen
        for (_, label), answer in zip(rows, answers, strict=True)
    )


def test_a_new_head_is_not_kept_from_before_the_method_acted(tiny_encoder):
    with pytest.raises(tw.InputError, match="would not act"):
        tw.harden(tiny_encoder, TRAIN, method="augment", epochs=1)
    assert tw.harden(tiny_encoder, TRAIN, method="noise", epochs=5, set="ramp=0.9").origin.training["best_epoch"] == 5


def test_dtrls_one_code_learns_the_class_and_its_other_which_texts_were_added(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "dtrl", learning_rate=0.01)
    batch = rows.plus([(("film",), number % 2) for number in range(16)]).batch(range(32))
    assert batch.added.tolist() == [False] * 16 + [True] * 16
    features = torch.zeros(32, 32)
    features[:, 0], features[:, 1] = 2 * batch.labels - 1, 2 * batch.added - 1
    for _ in range(60):
        step = learner.head(features, batch)
        step.total.backward()
        learner.optimiser.step(0.3)
    assert max(step.losses["classification"], step.losses["domain"]) < 0.05
    assert step.losses["independence"].item() == pytest.approx(-2 * np.log(2), abs=0.3)


@pytest.mark.parametrize(("method", "cause"), [("ascc", "found none"), ("augment", "never fooled")])
def test_a_method_with_nothing_to_work_on_is_refused(tiny_classifier, method, cause):
    rows = [(f"qqq{number} zzz", CLASSES[number % 2]) for number in range(30)]
    with pytest.raises(tw.InputError, match=cause):
        tw.harden(
            tiny_classifier, rows, method=method, epochs=1, set={"attacks": "pwws"} if method == "augment" else {}
        )


FLOODING = """
import textward as tw
from textward.training.parts import Head, Step


class FloodSettings(tw.TrainingSettings):
    level: float = 0.025


class FloodedHead(Head):
    def forward(self, features, batch):
        loss, level = super().forward(features, batch).total, self.settings.level
        return Step({"classification": (loss - level).abs() + level}, {})


flooding = tw.Method("flooding", settings=FloodSettings, parts=(FloodedHead,))
"""


def test_a_method_of_ones_own_trains_from_the_command_line_and_its_model_needs_none_of_its_code(
    tiny_classifier, tmp_path
):
    (tmp_path / "mine.py").write_text(FLOODING)
    (tmp_path / "rows.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in TRAIN))
    command = [sys.executable, "-m", "textward", "harden", tiny_classifier, "rows.csv", "--out", "model", "--json"]
    done = subprocess.run(
        [*command, "--method", "mine:flooding", "--set", "level=0.3"], cwd=tmp_path, capture_output=True, text=True
    )
    printed = json.loads(done.stdout)
    assert (printed["method"], printed["settings"]["level"]) == ("own:flooding", 0.3)
    assert min(loss for _, loss in printed["training"]["curve"]) >= 0.3
    assert "will take about" in done.stderr
    assert accuracy(tw.load(tmp_path / "model")) >= 0.9
    assert "mine" not in sys.modules


def test_a_method_that_learns_nothing_is_refused(tiny_classifier):
    class Idle(Perturbation):
        def teach(self, lesson):
            lesson.step()

    with pytest.raises(tw.InputError, match="learnt nothing"):
        tw.harden(tiny_classifier, TRAIN[:40], method=Idle)


def test_one_part_alone_is_a_method(tiny_classifier, tmp_path):
    class Shouted(Texts):
        def added(self, epoch, earlier, model):
            return [("good good", np.int64(1))]

    model = tw.harden(tiny_classifier, TRAIN[:40], method=Shouted, epochs=2, out=tmp_path)
    assert (model.origin.method, model.origin.training["epochs"][0]["added_rows"]) == ("own:Shouted", 1)
