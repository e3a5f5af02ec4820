import numpy as np
import pytest
import torch
from parts import CLASSES, reviews

import textward as tw
from textward.training.backbone import Backbone
from textward.training.batches import Rows
from textward.training.disib import DisibHead
from textward.training.independence import Discriminator, clustered
from textward.training.settings import DisibSettings


def assembled(folder, **settings):
    torch.manual_seed(0)
    classifier = tw.load(folder, device="cpu")
    backbone = Backbone(classifier.model)
    head = DisibHead(backbone, backbone.swap_last_layer(torch.nn.Identity()), DisibSettings(**settings))
    texts, labels = zip(*reviews(16, seed=3), strict=True)
    rows = Rows([(text,) for text in texts], list(map(CLASSES.index, labels)), classifier.encoder, torch.device("cpu"))
    return backbone, head, rows


@pytest.mark.parametrize(
    ("term", "reached"),
    [
        ("classification", {"robust_encoder", "robust_projection", "decoder"}),
        ("reconstruction", {"other_encoder", "reconstructor"}),
        ("independence", {"robust_encoder", "robust_projection", "other_encoder"}),
    ],
)
def test_each_loss_term_reaches_the_parameters_it_should(tiny_classifier, term, reached):
    backbone, head, rows = assembled(tiny_classifier)
    batch = rows.batch(range(16))
    head(backbone(batch.inputs), batch).losses[term].backward()
    parts = dict(head.named_children()) | {"robust_encoder": backbone}
    assert {
        name for name, part in parts.items() if any(p.grad is not None and p.grad.any() for p in part.parameters())
    } == reached


def test_the_discriminator_is_moved_by_its_own_step_alone(tiny_classifier):
    backbone, head, rows = assembled(tiny_classifier)
    before = {name: weights.clone() for name, weights in head.named_parameters()}
    head(backbone(rows.batch(range(16)).inputs), rows.batch(range(16)))
    moved = {name.split(".")[0] for name, weights in head.named_parameters() if not weights.equal(before[name])}
    optimised = {id(weights) for group, _ in head.parameter_groups(1e-3) for weights in group}
    assert moved == {"discriminator"}
    assert {name.split(".")[0] for name, weights in head.named_parameters() if id(weights) not in optimised} == moved


def test_a_batch_of_one_skips_the_discriminator(tiny_classifier):
    backbone, head, rows = assembled(tiny_classifier)
    assert head(backbone(rows.batch([0]).inputs), rows.batch([0])).losses.keys() == {"classification", "reconstruction"}


@pytest.mark.parametrize("least_squares", [False, True])
def test_the_discriminator_step_lowers_dependence(least_squares):
    """r is one Gaussian, and n is a mix of it with another, at an angle that the encoder learns."""
    torch.manual_seed(0)
    angle = torch.tensor(0.35, requires_grad=True)
    optimiser = torch.optim.Adam([angle], 0.01)
    discriminator = Discriminator((1, 1), 1e-3, least_squares)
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
        backbone, head, rows = assembled(tiny_classifier, clustering=clustering)
        steps[clustering] = head(backbone(rows.batch(range(16)).inputs), rows.batch(range(16)))
    assert len({step.readings["discriminator"].item() for step in steps.values()}) == 3
    assert len({step.losses["classification"].item() for step in steps.values()}) == 1


def test_the_saved_layer_and_noise_are_those_of_the_noisy_code(tiny_classifier):
    _, head, _ = assembled(tiny_classifier, inference="sample", sigma_r=30, code_gain=10)
    torch.nn.init.normal_(head.robust_projection.weight)
    features = torch.randn(1, 32)
    with torch.no_grad():
        drawn = head.decoder(head.robust_projection(features) + 3 * torch.randn(100_000, 32)).numpy()
        np.testing.assert_allclose(head.folded()(features)[0], drawn.mean(axis=0), atol=0.02)
    np.testing.assert_allclose(head.noise() @ head.noise().T, np.cov(drawn.T), rtol=0.05, atol=0.005)
