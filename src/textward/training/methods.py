"""Training methods by name. Their heads are imported only when used, since they need torch."""

from typing import NamedTuple

from textward.errors import InputError
from textward.text.display import listed, quoted
from textward.training.settings import DisibSettings, TrainingSettings

DEFAULT_METHOD = "disib"


class Method(NamedTuple):
    name: str
    summary: str
    settings: type[TrainingSettings]
    head: str


METHODS = {
    method.name: method
    for method in (
        Method(
            "disib",
            "The default: a disentangled information bottleneck with a noisy robust code (Xu et al. 2025).",
            DisibSettings,
            "textward.training.disib:DisibHead",
        ),
        Method(
            "plain",
            "Ordinary fine-tuning: the control that any defence must beat.",
            TrainingSettings,
            "textward.training.head:Head",
        ),
    )
}


def find_method(name: str) -> Method:
    if (method := METHODS.get(str(name).strip().lower())) is None:
        raise InputError(f"Unknown method {quoted(name)}. Choose from {listed(METHODS)}.")
    return method
