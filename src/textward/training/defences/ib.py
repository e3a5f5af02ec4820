"""IB (Zhang et al. 2022): the code is drawn from a Gaussian that depends on the text, and is pulled toward a prior."""

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn import functional

from textward.models.scores import Floats
from textward.training.batches import Batch
from textward.training.defences.noise import logit_noise
from textward.training.parts import Head, Setup, Step

_NARROWEST_PRIOR = 0.1  # at the start; a few spreads near zero would be all of the divergence
_TINY = 1e-6
_MEMORY = 0.95


class BottleneckHead(Head):
    variance: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        old, size = setup.decoder, max(self.settings.code_size, setup.decoder.out_features)
        self.to_mean = nn.Linear(old.in_features, size, bias=False)
        self.to_spread = nn.Linear(old.in_features, size)
        self.decoder = nn.Linear(size, old.out_features, bias=old.bias is not None)
        self.to_mean.weight.data = _rotation_keeping(old.weight.detach().cpu(), size)
        self.decoder.weight.data, self.decoder.bias = old.weight.detach().cpu() @ self.to_mean.weight.data.T, old.bias
        self.dropout = nn.Dropout(0.1)
        self.prior_mean = nn.Parameter(torch.randn(size))
        self.prior_log_spread = nn.Parameter(torch.empty(size).uniform_(_NARROWEST_PRIOR, 1).log())
        self.register_buffer("variance", torch.full((size,), float(functional.softplus(torch.zeros(())) ** 2)))

    def forward(self, features: Tensor, batch: Batch) -> Step:
        code = Normal(self.to_mean(features), functional.softplus(self.to_spread(features)) + _TINY, False)
        logits = self.decoder(self.dropout(code.mean.lerp(code.rsample(), self.strength)))
        divergence = kl_divergence(code, Normal(self.prior_mean, self.prior_log_spread.exp(), False)).mean()
        variances = code.variance.detach()
        self.variance.lerp_(variances.mean(dim=0), 1 - _MEMORY)
        spreads = (variances @ self.decoder.weight.detach().square().sum(dim=0)).sqrt()
        return Step(
            {
                "classification": functional.cross_entropy(logits, batch.labels),
                "compression": self.strength * self.settings.beta * divergence,
            },
            {"divergence": divergence, "noise_variation": spreads.std(correction=0) / spreads.mean()},
        )

    def projection(self) -> Tensor:
        return self.to_mean.weight

    def noise(self) -> Floats | None:
        """Every text gets the recent texts' mean variance, which keeps the saved model an ordinary one."""
        return logit_noise(self.decoder.weight * self.variance.sqrt()) if self.settings.inference == "sample" else None


def _rotation_keeping(weights: Tensor, size: int) -> Tensor:
    """A random (size, features) map that keeps lengths and loses nothing that `weights` reads, so that a trained
    model starts with its own answers."""
    features = weights.shape[1]
    kept = min(size, features)
    basis = torch.linalg.qr(torch.cat([weights, torch.randn(kept, features)]).T).Q[:, :kept]
    rotation: Tensor = torch.linalg.qr(torch.randn(size, kept)).Q @ basis.T
    return rotation
