"""Training methods by name. Their parts are imported only when used, since they need torch."""

from typing import Any, NamedTuple

from textward.errors import InputError
from textward.text.display import listed, quoted
from textward.training import method_settings as of
from textward.training.ibp_settings import IbpSettings
from textward.training.settings import TrainingSettings

DEFAULT_METHOD = "ward"


class Method(NamedTuple):
    """A head, a perturbation and a choice of texts. A kind of part that is left out is as in plain fine-tuning."""

    name: str
    summary: str = ""
    settings: type[TrainingSettings] = TrainingSettings
    parts: tuple[Any, ...] = ()
    """Classes from `textward.training.parts`, or their `module:object` names."""


def _method(name: str, settings: type[TrainingSettings], parts: str, summary: str) -> Method:
    return Method(name, summary, settings, tuple(f"textward.training.defences.{part}" for part in parts.split()))


_EVERY = (
    _method(
        "ward",
        of.WardSettings,
        "ward:Ward",
        "The default: ties synonyms' vectors, and trains on an ascent and on the edits that its guard lets through.",
    ),
    _method(
        "disib",
        of.DisibSettings,
        "disib:DisibHead",
        "A disentangled information bottleneck with a noisy robust code (Xu et al. 2025).",
    ),
    _method("plain", TrainingSettings, "", "Ordinary fine-tuning: the control that any defence must beat."),
    _method("disib+freelb", of.DisibFreelbSettings, "disib:DisibHead freelb:Freelb", "DisIB under FreeLB's ascent."),
    _method("noise", of.NoiseSettings, "noise:NoisyHead", "DisIB's noisy code alone, without its second line."),
    _method("ib", of.IbSettings, "ib:BottleneckHead", "A variational information bottleneck (Zhang et al. 2022)."),
    _method("ib+freelb", of.IbFreelbSettings, "ib:BottleneckHead freelb:Freelb", "IB under FreeLB's ascent."),
    _method(
        "freelb",
        of.FreelbSettings,
        "freelb:Freelb",
        "Learns from every step of an ascent on the word vectors (Zhu et al. 2020).",
    ),
    _method("freelb++", of.FreelbPlusSettings, "freelb:Freelb", "FreeLB with many steps (Li et al. 2021)."),
    _method(
        "tavat",
        of.TavatSettings,
        "tavat:Tavat",
        "FreeLB with a perturbation that each token keeps between batches (Li and Qiu 2021).",
    ),
    _method(
        "infobert",
        of.InfobertSettings,
        "infobert:Infobert",
        "FreeLB with an information bottleneck and anchor words (Wang et al. 2021).",
    ),
    _method(
        "dtrl",
        of.DtrlSettings,
        "dtrl:DtrlHead augment:AttackedTexts",
        "A reconstruction of DTRL: one code for the class, another for being attacked (Zhao et al. 2024).",
    ),
    _method(
        "rsmi",
        of.RsmiSettings,
        "rsmi:Rsmi",
        "Noisy layers, and the most salient words masked, in training and in prediction (Moon et al. 2023).",
    ),
    _method(
        "fat",
        of.FatSettings,
        "fat:Fat",
        "Fast adversarial training: one ascent step that starts from the text's last (Yang et al. 2024).",
    ),
    _method(
        "ibp",
        IbpSettings,
        "ibp:Ibp",
        "For a CNN or LSTM: trains on bounds over all synonym swaps, which an audit certifies (Jia et al. 2019).",
    ),
    _method(
        "ascc",
        of.AsccSettings,
        "ascc:Ascc",
        "Trains on the worst mixture of each word's synonyms (Dong et al. 2021).",
    ),
    _method("sem", of.SemSettings, "sem:Sem", "Reads each cluster of synonyms as one word (Wang et al. 2021)."),
    _method(
        "augment",
        of.AugmentSettings,
        "augment:AttackedTexts",
        "Attacks the model before each epoch and trains on the successes too (Yoo and Qi 2021).",
    ),
)
METHODS = {method.name: method for method in _EVERY}


def find_method(name: str) -> Method:
    if (method := METHODS.get(str(name).strip().lower())) is None:
        raise InputError(f"Unknown method {quoted(name)}. Choose from {listed(METHODS)}, or give module:object.")
    return method
