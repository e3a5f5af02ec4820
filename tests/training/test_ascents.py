"""The methods that perturb word vectors."""

import numpy as np
import pytest
import torch
from learners import assembled, taught
from parts import CLASSES, save_tiny_model

import textward as tw
from textward.training.defences.ascent import lengths, unit
from textward.training.defences.infobert import Critic, anchors, upper_bound
from textward.training.parts import Lesson

ALL = range(16)


def word_length(learner):
    """The settings' unit: 1 for BERT-base."""
    return float(learner.backbone.model.get_input_embeddings().weight.detach().norm(dim=1).mean()) / 1.4


@pytest.mark.parametrize("method", ["freelb", "freelb++", "tavat", "infobert", "fat", "disib+freelb", "ib+freelb"])
def test_the_perturbation_stays_in_its_ball_and_off_the_padding_and_raises_the_loss(tiny_classifier, method):
    quiet = {"sigma_r": 0, "independence_weight": 0} if "disib" in method else {}
    learner, rows = assembled(tiny_classifier, method, radius=0.5, step_size=0.6, magnitude=0.01, **quiet)
    batch = rows.batch(ALL)
    lesson, radius = taught(learner, batch), 0.5 * word_length(learner)
    assert all(lengths(shift).max() <= radius * 1.001 for shift in lesson.shifts)
    assert lengths(lesson.shifts[-1]).min() >= radius * 0.99
    assert not any((shift * (1 - batch.mask)).any() for shift in lesson.shifts)
    assert lesson.losses[-1] > lesson.losses[0]


def test_freelb_plus_takes_many_steps_and_no_ball_holds_it(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "freelb++")
    lesson = taught(learner, rows.batch(ALL))
    moves = [lengths(after - before) for before, after in zip(lesson.shifts, lesson.shifts[1:], strict=False)]
    np.testing.assert_allclose(torch.stack(moves), np.full((9, 16, 1, 1), 0.03 * word_length(learner)), rtol=1e-3)
    assert lesson.losses == sorted(set(lesson.losses))


def test_freelb_without_a_perturbation_has_the_plain_gradient(tiny_classifier):
    gradients = []
    for method, settings in (("plain", {}), ("freelb", {"steps": 3, "step_size": 0, "magnitude": 0})):
        learner, rows = assembled(tiny_classifier, method, **settings)
        learner.perturbation.teach(Lesson(learner.backbone, learner.head, rows.batch(ALL), 0, 1))
        gradients.append(torch.cat([weights.grad.to_dense().flatten() for weights in learner.parameters()]))
    torch.testing.assert_close(*gradients)


def test_a_step_has_its_length_however_sure_the_model_is():
    assert lengths(unit(torch.full((1, 4, 4), 1e-25))).item() == pytest.approx(1)
    assert not unit(torch.zeros(1, 4, 4)).any()


def test_tavat_remembers_the_tokens_of_a_batch_and_starts_from_them(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "tavat")
    batch, table = rows.batch([0]), learner.perturbation.table
    before, ids = table.clone(), batch.inputs["input_ids"]
    first = taught(learner, batch)
    assert set((table != before).any(dim=1).nonzero().flatten().tolist()) == set(ids.flatten().tolist())
    for _ in range(5):
        again = taught(learner, batch)
    assert torch.cosine_similarity(again.shifts[0].flatten(), table[ids].flatten(), dim=0) > 0.7
    assert again.losses[0] > first.losses[0]


def test_fat_starts_along_its_last_step_and_learns_from_its_second_pass_alone(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "fat")
    first = taught(learner, rows.batch(ALL))
    assert first.logged["classification"].item() == first.losses[1]
    fresh, _ = assembled(tiny_classifier, "fat")
    fresh.load_state_dict(learner.state_dict())
    tokens = rows.lengths[5]
    step, start = (first.shifts[1] - first.shifts[0])[5, :tokens], taught(fresh, rows.batch([5]), 1).shifts[0][0]
    assert (step.sign() == start.sign()).float().mean() > 0.99


def test_fat_skips_its_ascent_between_intervals(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "fat", interval=2)
    assert [len(taught(learner, rows.batch(ALL), epoch).losses) for epoch in range(3)] == [2, 1, 2]


def test_infoberts_anchors_are_the_tokens_ranked_from_half_to_nine_tenths():
    norms = torch.tensor([[3.0, 9, 1, 7, 5, 0, 8, 2, 6, 4], [5.0, 0, 0, 0, 0, 0, 0, 0, 0, 0]])
    chosen = anchors(norms, torch.arange(10) < torch.tensor([[10], [1]]))
    assert sorted(norms[0][chosen[0]].tolist()) == [5, 6, 7, 8]
    assert not chosen[1].any()


def test_infoberts_bounds_on_gaussians():
    torch.manual_seed(0)
    assert upper_bound(2 * torch.randn(20_000, 3)).item() == pytest.approx(3 * 4, rel=0.03)
    critic = Critic(4)
    optimiser = torch.optim.Adam(critic.parameters(), 0.02)
    for _ in range(100):
        sentences = torch.randn(16, 4)
        optimiser.zero_grad()
        (-critic.lower_bound(sentences, sentences, torch.arange(16))).backward()
        optimiser.step()
    assert 2 < critic.lower_bound(sentences, sentences, torch.arange(16)) <= np.log(16)
    assert critic.lower_bound(torch.randn(16, 4), sentences, torch.arange(16)) < 0


def test_infobert_trains_its_critic(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "infobert")
    before = learner.perturbation.critic.judge.weight.clone()
    assert learner.take_step(rows, list(ALL), 0, 0.5).keys() == {"classification", "compression", "anchors"}
    assert not learner.perturbation.critic.judge.weight.equal(before)


def test_ascc_mixes_a_word_with_its_synonyms_alone_and_finds_a_worse_mixture_than_chance(tiny_classifier, tmp_path):
    data = [("the film was good", CLASSES[1]), ("the plot was dull and bad", CLASSES[0])]
    learner, rows = assembled(tiny_classifier, "ascc", data, entropy_weight=0)
    batch, ascc = rows.batch([0, 1]), learner.perturbation
    places, choices, used = ascc.substitutes.of(batch.texts, batch.inputs)
    names = tw.load(tiny_classifier).tokenizer.convert_ids_to_tokens
    offered = {names(row[0].item()): names(row[kept][1:].tolist()) for row, kept in zip(choices, used, strict=True)}
    assert "boring" in offered["dull"]
    assert "the" not in offered
    assert not {"bad", "awful", "poor"} & set(offered["good"])
    assert batch.inputs["input_ids"][tuple(places.T)].equal(choices[:, 0])
    lesson = Lesson(learner.backbone, learner.head, batch, 0, 1)
    weights = ascc.worst_weights(lesson, learner.head.decoder(lesson.features()).detach(), places, choices, used)
    torch.testing.assert_close(weights.sum(dim=1), torch.ones(len(weights)))
    assert weights.min() >= 0
    assert not weights[~used].any()

    unsure = save_tiny_model(tmp_path, initializer_range=0.3)  # a sure model's divergence is all rounding

    def divergence(rate):
        learner, _ = assembled(unsure, "ascc", data, entropy_weight=0, inner_learning_rate=rate)
        return learner.take_step(rows, [0, 1], 0, 0.5)["divergence"]

    assert divergence(1) > 1.5 * divergence(1e-9) > 1e-4
