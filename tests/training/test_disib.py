import numpy as np
import pytest
import torch
from learners import assembled

from textward.training.defences.independence import Discriminator, clustered
from textward.training.method_settings import DisibSettings


def one_step(learner, batch):
    learner.head.begin(batch)
    return learner.head(learner.backbone(batch.inputs), batch)


def parts_with_gradients(learner):
    parts = dict(learner.head.named_children()) | {"robust_encoder": learner.backbone}
    return {name for name, part in parts.items() if any(has_gradient(weights) for weights in part.parameters())}


def has_gradient(weights):
    return weights.grad is not None and weights.grad.to_dense().any()


@pytest.mark.parametrize(
    ("term", "line", "reached"),
    [
        ("classification", "own", "robust_encoder robust_projection decoder"),
        ("reconstruction", "own", "other_encoder other_projection reconstructor"),
        ("independence", "own", "robust_encoder robust_projection other_encoder other_projection"),
        ("reconstruction", "shared", "robust_encoder other_projection reconstructor"),
        ("independence", "shared", "robust_encoder robust_projection other_projection"),
    ],
)
def test_each_loss_term_reaches_the_parameters_it_should(tiny_classifier, term, line, reached):
    learner, rows = assembled(tiny_classifier, "disib", second_line=line)
    one_step(learner, rows.batch(range(16))).losses[term].backward()
    learner.head.end()
    assert parts_with_gradients(learner) == set(reached.split())


@pytest.mark.parametrize(
    ("switches", "terms", "encoders"),
    [
        ({}, "classification reconstruction independence", 2),
        ({"reconstructor": False}, "classification independence", 2),
        ({"discriminator": False}, "classification reconstruction", 2),
        ({"second_line": "off"}, "classification", 1),
        ({"second_line": "shared"}, "classification reconstruction independence", 1),
    ],
)
def test_the_ablations_leave_out_what_they_name(tiny_classifier, switches, terms, encoders):
    learner, rows = assembled(tiny_classifier, "disib", **switches)
    assert one_step(learner, rows.batch(range(16))).losses.keys() == set(terms.split())
    assert sum(name.endswith("word_embeddings") for name, _ in learner.named_modules()) == encoders


def test_the_discriminator_is_moved_by_its_own_step_alone(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "disib")
    head = learner.head
    before = {name: weights.clone() for name, weights in head.named_parameters()}
    one_step(learner, rows.batch(range(16)))
    moved = {name.split(".")[0] for name, weights in head.named_parameters() if not weights.equal(before[name])}
    optimised = {id(weights) for group, _ in head.parameter_groups(1e-3) for weights in group}
    assert moved == {"discriminator"}
    assert {name.split(".")[0] for name, weights in head.named_parameters() if id(weights) not in optimised} == moved


def test_under_freelb_the_second_line_runs_once_and_every_pass_has_the_same_noise(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "disib+freelb", step_size=0, magnitude=0)
    runs, losses = [], []
    learner.head.other_encoder.register_forward_hook(lambda *_: runs.append(1))
    learner.head.register_forward_hook(lambda _, __, step: losses.append(step.losses["classification"].item()))
    learner.train().take_step(rows, list(range(16)), 0, 0.5)
    assert (len(runs), len(losses), len(set(losses))) == (1, 3, 1)
    assert {int(each["step"]) for each in learner.head.discriminator.get_extra_state()["state"].values()} == {1}


def test_a_batch_of_one_skips_the_discriminator(tiny_classifier):
    learner, rows = assembled(tiny_classifier, "disib")
    assert one_step(learner, rows.batch([0])).losses.keys() == {"classification", "reconstruction"}


@pytest.mark.parametrize("loss", ["cross_entropy", "least_squares"])
def test_the_discriminator_step_lowers_dependence(loss):
    """r is one Gaussian, and n is a mix of it with another, at an angle that the encoder learns."""
    torch.manual_seed(0)
    angle = torch.tensor(0.35, requires_grad=True)
    optimiser = torch.optim.Adam([angle], 0.01)
    discriminator = Discriminator((1, 1), DisibSettings(discriminator_loss=loss))
    correlations = []
    for step in range(400):
        robust, own = 3 * torch.randn(2, 256, 1)
        other = angle.cos() * robust + angle.sin() * own
        pairs = (robust, other), (robust, other[torch.randperm(256)])
        discriminator.learn(*pairs)
        if step >= 50:
            optimiser.zero_grad()
            discriminator.dependence(*pairs).backward()
            optimiser.step()
        correlations.append(abs(angle.cos().item()))
    assert correlations[0] > 0.9
    assert np.mean(correlations[-50:]) < 0.15


def test_clustering_worked_example():
    codes, size = clustered(torch.tensor([[0.0, 0.0], [1.0, 0.5], [9.0, 9.0]]), radius=1)
    assert codes.tolist() == [[0.5, 0.25], [0.5, 0.25], [9, 9]]
    assert size == pytest.approx(5 / 3)


def test_clustering_changes_only_what_the_discriminator_learns_from(tiny_classifier):
    steps = {}
    for clustering in ("off", "shuffled", "both"):
        learner, rows = assembled(tiny_classifier, "disib", clustering=clustering)
        steps[clustering] = one_step(learner, rows.batch(range(16)))
    assert len({step.readings["discriminator"].item() for step in steps.values()}) == 3
    assert len({step.losses["classification"].item() for step in steps.values()}) == 1


def test_the_saved_layer_and_noise_are_those_of_the_noisy_code(tiny_classifier):
    head = assembled(tiny_classifier, "noise", inference="sample", sigma_r=30, code_gain=10)[0].head
    torch.nn.init.normal_(head.robust_projection.weight)
    features = torch.randn(1, 32)
    with torch.no_grad():
        drawn = head.decoder(head.robust_projection(features) + 3 * torch.randn(100_000, 32)).numpy()
        np.testing.assert_allclose(head.folded()(features)[0], drawn.mean(axis=0), atol=0.02)
    np.testing.assert_allclose(head.noise() @ head.noise().T, np.cov(drawn.T), rtol=0.05, atol=0.005)
