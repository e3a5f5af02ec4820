"""Each map against an independent computation, on texts whose words are single tokens."""

import numpy as np
import pytest
import torch
from captum import attr
from torch import nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from textward.saliency.alignment import align
from textward.saliency.attribution import Attribution
from textward.saliency.maps import Saliency

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

THREE = ["a", "b", "c"]
TEXTS = ["the film was quite good and really funny", "dull", "awful plot and poor cast", "the music was superb story"]
KINDS = ["bert", "distilbert", "roberta", "electra", "cnn", "lstm"]


class OnVectors(nn.Module):
    """One text's probabilities, or its margin, from its token vectors."""

    def __init__(self, classifier, text, score="probability"):
        super().__init__()
        self.model, self.score = classifier.model, score
        encoded = classifier.tokenizer(text, return_tensors="pt", return_special_tokens_mask=True)
        self.own = ~encoded["special_tokens_mask"][0].bool()
        self.vectors = self.model.get_input_embeddings()(encoded["input_ids"]).detach().requires_grad_()
        self.reference = self.vectors.detach() * ~self.own[:, None]

    def forward(self, vectors):
        logits = self.model(inputs_embeds=vectors).logits
        return logits.softmax(dim=1) if self.score == "probability" else logits - logits.flip(1)

    def norms(self, attributions):
        return attributions[0, self.own].norm(dim=1).detach().numpy()

    def sums(self, attributions):
        return attributions[0, self.own].sum(dim=1).abs().detach().numpy()


def cases(classifier, method, score="probability", **options):
    """Our column for every text and class, with the same text made ready for Captum."""
    found = Saliency(classifier, columns="all", score=score, **options)([(text,) for text in TEXTS])
    for text, maps in zip(TEXTS, found, strict=True):
        for column, target in enumerate(np.argsort(-maps.logits).tolist()):
            yield maps.values[method][:, column], OnVectors(classifier, text, score), target


def assert_close(ours, theirs):
    assert theirs.max() > 0
    np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=2e-4 * theirs.max())


@pytest.mark.parametrize("kind", KINDS)
def test_gradient_and_integrated_gradients_match_captum(tiny, kind):
    classifier = tiny(kind, THREE)
    for ours, model, target in cases(classifier, "gradient"):
        assert_close(ours, model.norms(attr.Saliency(model).attribute(model.vectors, target)))
    for ours, model, target in cases(classifier, "integrated", steps=5):
        method = attr.IntegratedGradients(model)
        assert_close(
            ours,
            model.sums(method.attribute(model.vectors, model.reference, target, n_steps=5, method="riemann_middle")),
        )


def test_guided_on_the_cnn_matches_captum(tiny):
    for ours, model, target in cases(tiny("cnn"), "guided"):
        assert_close(ours, model.norms(attr.GuidedBackprop(model).attribute(model.vectors, target)))


def test_relevance_on_the_cnn_matches_deeplift(tiny):
    classifier = tiny("cnn")
    cnn = classifier.model

    def pool_first(vectors, lengths):  # the same function; after ReLU, a filter that is silent everywhere has no winner
        windows = [layer(functional.pad(vectors.mT, (0, layer.kernel_size[0] - 1))) for layer in cnn.convolutions]
        return cnn.activation(torch.cat(windows, dim=1).max(dim=2).values)

    cnn.features = pool_first
    for ours, model, target in cases(classifier, "relevance", "margin"):
        assert_close(ours, model.sums(attr.DeepLift(model).attribute(model.vectors, model.reference, target)))


def test_the_literal_mean_is_the_papers(tiny):
    for ours, model, target in cases(tiny("lstm"), "gradient", literal_mean=True):
        gradient = attr.Saliency(model).attribute(model.vectors, target, abs=False)
        assert_close(ours, model.sums(gradient) / gradient.shape[2])


class Rules(TorchFunctionMode):
    """The published rules, written with `detach` and hooks on the model's own forward pass."""

    def __init__(self, method):
        super().__init__()
        self.method = method

    def __torch_function__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        name, before = getattr(func, "__name__", ""), args[0] if args else None
        if name in ("gelu", "tanh", "relu"):
            if self.method == "relevance":
                return before * (result / before).detach()
            for tensor in (before, result):
                tensor.register_hook(lambda gradient: gradient.clamp(min=0))
        elif self.method == "relevance" and name == "layer_norm":
            centred = before - before.mean(dim=-1, keepdim=True)
            return (
                centred
                / (centred.square().mean(dim=-1, keepdim=True) + kwargs["eps"]).sqrt().detach()
                * kwargs["weight"]
                + kwargs["bias"]
            )
        elif self.method == "relevance" and name == "matmul":
            return (result + result.detach()) / 2
        elif self.method == "relevance" and name == "sigmoid":
            return result.detach()
        return result


def unrolled(lstm):
    def features(vectors, lengths):
        steps = list(vectors[0])
        for below, own, first, second in lstm.all_weights:
            state = memory = torch.zeros(lstm.hidden_size)
            for time, step in enumerate(steps):
                sums = functional.linear(step, below, first) + functional.linear(state, own, second)
                take, keep, signal, show = sums.chunk(4)
                memory = keep.sigmoid() * memory + take.sigmoid() * signal.clone().tanh()
                steps[time] = state = show.sigmoid() * memory.clone().tanh()
        return torch.stack(steps).mean(dim=0)[None]

    return features


@pytest.mark.parametrize("method", ["guided", "relevance"])
@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "lstm"])
def test_rules_that_captum_lacks_match_a_plain_rendering(tiny, kind, method):
    classifier = tiny(kind, THREE)
    if kind == "lstm":
        classifier.model.features = unrolled(classifier.model.lstm)
    else:
        classifier.model.set_attn_implementation("eager")
    for ours, model, target in cases(classifier, method):
        with Rules(method):
            score = model(model.vectors)[0, target]
        [gradient] = torch.autograd.grad(score, model.vectors)
        assert_close(ours, model.norms(gradient) if method == "guided" else model.sums(gradient * model.vectors))


def signed(classifier, text, method, steps=1):
    network = Saliency(classifier)._network
    with torch.no_grad():
        attribution = Attribution(network, align(classifier.encoder, [(text,)]), "margin")
        classes = torch.tensor([[1]])
        if method == "integrated":
            return attribution.integrated(classes, steps)
        return attribution.propagated(attribution.trace(), classes, method)


@pytest.mark.parametrize(("kind", "method"), [*((kind, "integrated") for kind in KINDS), ("cnn", "relevance")])
def test_scores_add_up_to_the_change_in_the_margin(tiny, kind, method):
    classifier = tiny(kind)
    model = OnVectors(classifier, TEXTS[0], "margin")
    change = (model(model.vectors) - model(model.reference))[0, 1].item()
    assert signed(classifier, TEXTS[0], method, 300).sum().item() == pytest.approx(change, rel=0.01, abs=1e-3)


def test_relevance_is_conserved_in_an_lstm_without_biases(tiny):
    classifier = tiny("lstm")
    for name, parameter in classifier.model.named_parameters():
        if "bias" in name:
            parameter.data.zero_()
    model = OnVectors(classifier, TEXTS[0], "margin")
    assert signed(classifier, TEXTS[0], "relevance").sum().item() == pytest.approx(
        model(model.vectors)[0, 1].item(), rel=1e-3
    )


def test_the_mean_gradient_is_zero_on_bert_and_ours_is_not(tiny):
    for ours, model, target in cases(tiny("bert"), "gradient"):
        assert model.sums(attr.Saliency(model).attribute(model.vectors, target, abs=False)).max() < 1e-4 * ours.min()


@pytest.mark.parametrize("kind", ["bert", "lstm"])
def test_captums_guided_map_is_the_plain_gradient_and_ours_is_not(tiny, kind):
    ours, model, target = next(cases(tiny(kind), "guided"))
    plain = model.norms(attr.Saliency(model).attribute(model.vectors, target))
    assert_close(model.norms(attr.GuidedBackprop(model).attribute(model.vectors, target)), plain)
    assert np.abs(ours / ours.sum() - plain / plain.sum()).sum() > 0.02
