"""What an audit keeps: the shapes of `records.jsonl` and `run.json`, and of a comparison."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from textward.text.edits import Edit, Fields

RUN_FORMAT = 4
"""Earlier formats lack some of the fields that have defaults here."""

Outcome = Literal["fooled", "survived", "misclassified", "error"]
Stop = Literal[
    "fooled", "misclassified", "error",
    "exhausted", "edit_limit", "effort", "budget", "no_candidates", "proven", "replayed",
]  # fmt: skip
Evaluation = Literal["direct", "adaptive", "replayed"]
Interval = tuple[float, float]
Verdict = Literal["passed", "failed", "inconclusive"]
PAPERS_LIMITS = ("stock", "textdefender")
NO_ANSWER = "(no answer)"
"""The label of an unlabelled text on which the model failed."""


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class WordEdit(Frozen):
    """One changed word. Offsets count code points of the original field."""

    field: Literal["text", "text_pair"]
    start: int
    end: int
    new: str


def word_edits(edits: Iterable[Edit]) -> list[WordEdit]:
    return [
        WordEdit(field="text_pair" if at else "text", start=start, end=end, new=new) for at, start, end, new in edits
    ]


class Record(Frozen):
    """What happened to one example."""

    row: int
    """Position among the data's rows, from 0."""
    id: str | None = None
    """From --id-column."""
    text: str
    text_pair: str | None = None
    label: str
    prediction: str | None
    """The model's answer on the original; None if it gave none."""
    scores: dict[str, float] | None = None
    """The model's probability for each class on the original."""
    outcome: Outcome
    queries: int
    """Texts asked about, repeats included."""
    forward_passes: int
    """Texts sent to the model."""
    stopped: Stop
    attack: str | None = None
    stage: str | None = None
    """The part of a cascade that first succeeded."""
    adversarial_text: str | None = None
    adversarial_text_pair: str | None = None
    adversarial_prediction: str | None = None
    edits: list[WordEdit] = []
    stage_queries: dict[str, int] = {}
    """By "attack" or, in a cascade, "attack/stage", in the order that they ran."""
    apart: dict[str, list[WordEdit]] = {}
    """What each attack with figures of its own found. No edits mean that it failed."""
    error: str | None = None
    notes: list[str] = []
    """Codes of the self-checks that this example set off."""
    flagged: bool | None = None
    """Whether the guard's detector flagged the original; None without a detector."""
    suspicion: float | None = None
    """The detector's score, which flags above 0."""
    shown: list[str] | None = None
    """The text, and its pair, that the guard showed the model, if it changed them."""
    adversarial_flagged: bool | None = None
    adversarial_suspicion: float | None = None
    adversarial_shown: list[str] | None = None
    source_outcome: Outcome | None = None
    """In a replay: the outcome against the model that the text was made for."""
    original_row: int | None = None
    """In the replay of a file: the first row with this original, as several attacks may share one."""
    certified: bool | None = None
    """Whether it is right and proved safe from all the audit's synonym swaps; None if the model gives no proofs."""

    @property
    def has_original(self) -> bool:
        """A replayed file may give only the adversarial text, which then also stands in `text`."""
        return "no_original" not in self.notes

    @property
    def has_text(self) -> bool:
        """Under --no-text, `text` and each edit's `new` are empty, and the other texts are None."""
        return "no_text" not in self.notes

    @property
    def has_true_label(self) -> bool:
        """In unlabelled data, `label` is the model's own answer on the original."""
        return "unlabelled" not in self.notes

    @property
    def original_id(self) -> int:
        return self.row if self.original_row is None else self.original_row

    @property
    def fields(self) -> Fields:
        return tuple(text for text in (self.text, self.text_pair) if text is not None)

    @property
    def adversarial_fields(self) -> Fields:
        return tuple(text for text in (self.adversarial_text, self.adversarial_text_pair) if text is not None)


class Figures(Frozen):
    """Shares run from 0 to 1, and are None where nothing defines them."""

    examples: int
    clean_accuracy: float | None
    accuracy_under_attack: float | None
    interval: Interval | None
    """95% interval of the accuracy under attack."""
    attack_success_rate: float | None
    mean_queries: float | None
    errors: int


class Notice(Frozen):
    code: str
    message: str


class StageFigures(Frozen):
    """What one attack, or one stage of a cascade, added to those before it."""

    attack: str
    stage: str | None
    attacked: int
    fooled: int
    accuracy_after: float | None
    mean_queries: float | None
    """Over the examples that it attacked."""
    skipped: str | None = None
    """What it needs that the model doesn't give: "scores" or "gradient"."""


class Detection(Frozen):
    """How well a detector tells adversarial texts from clean ones. Shares are weighted, and counts are not."""

    false_alarms: float | None
    false_alarms_interval: Interval | None
    recall: float | None
    recall_interval: Interval | None
    f1: float | None
    """As if there were as many clean texts as adversarial ones."""
    auroc: float | None
    recall_at_1: float | None
    """With the threshold moved to 1% false alarms; None with too few clean texts to place it."""
    recall_at_5: float | None
    clean: int
    clean_flagged: int
    adversarial: int
    adversarial_flagged: int


class Successes(Frozen):
    """The replayed texts that had fooled the model they were made for."""

    examples: int
    accuracy: float | None
    """Plain accuracy on them, whatever the answer on their originals."""
    interval: Interval | None
    detection: Detection | None = None


class Gate(Frozen):
    """Whether the whole 95% interval of a figure reaches a limit."""

    name: Literal["min_accuracy", "max_fall"]
    limit: float
    verdict: Verdict
    value: float
    """The accuracy under attack, or its change since the baseline."""
    interval: Interval
    examples: int
    doubts: list[str] = []
    """What stands in the way of a verdict, beside the interval's width."""
    accepted: list[str] = []
    """Doubts that apply, and that --accept set aside."""
    baseline: str | None = None


class Summary(Figures):
    evaluation: Evaluation = "direct"
    measure: Literal["accuracy", "agreement"] = "accuracy"
    """Without labels, every "accuracy" is agreement with the model's own answers on the originals."""
    passed: bool | None = None
    """Whether every gate passed; None without gates."""
    gates: list[Gate] = []
    seconds: float
    """Time spent attacking, without loading."""
    classes: dict[str, Figures]
    weakest_class: str | None
    left_out: int
    """Rows of the data, or of a replay's source, that the model was trained or its guard fitted on."""
    stages: list[StageFigures] = []
    apart: dict[str, Figures] = {}
    """For the held-out synonyms alone ("held-out"), and for sentence-level attacks that ran beside others."""
    proven: int = 0
    """Survivors for which every text of the edit space was tried in float32."""
    certified_accuracy: float | None = None
    """The share that is right and that no combination of the audit's synonym swaps can fool. Other edits may."""
    detection: Detection | None = None
    fooled_unflagged: float | None = None
    """With a detector: the share of the attacked examples that were fooled by a text that it didn't flag."""
    replayed_successes: Successes | None = None
    replayed_by_attack: dict[str, Successes] = {}
    warnings: list[Notice]


class ReplaySource(Frozen):
    """Where a replay's texts came from."""

    kind: Literal["run", "file"]
    name: str
    fingerprint: str
    model: str | None = None
    """The one that the texts were made against, if that is known."""
    successes_only: bool = False
    """Whether it is a file that marks no attempt as failed."""


class Settings(Frozen):
    """Everything that decides a run's records."""

    model: str
    model_fingerprint: str | None
    """Hash of the weights and tokenizer; None for a model whose weights cannot be read, such as a function."""
    classes: list[str]
    thresholds: dict[str, float]
    max_length: int | None
    precision: str
    data: str
    data_fingerprint: str
    labels: list[str] = []
    """The classes that the data's labels were matched to, in order of first appearance."""
    examples: int
    seed: int
    attacks: list[str]
    limits: str
    limits_version: int
    max_changed: float | None
    """Share of the words that may change; None for no cap."""
    max_queries: int | None
    protect: list[str]
    lexicon: str
    lexicon_fingerprint: str
    sentence_encoder: str | None
    masked_model: str | None = None
    paraphraser: str | None = None
    effort: str | None = None
    only_class: str | None = None
    target: str | None = None
    sentence_level: list[str] = []
    """Those of the attacks that have no cap on words."""
    vouched: list[str] = []
    """Those whose edits need not be a synonym, one typing error or a look-alike."""
    sources_fingerprint: str | None = None
    """Hash of what the user's own edit sources suggest."""
    guard: str | None = None
    replay: ReplaySource | None = None
    """If given, the attacks and limits above are those that made its texts."""
    edit: str = "both"
    """Which text of a pair may change."""
    unlabelled: bool = False
    no_text: bool = False

    @property
    def evaluation(self) -> Evaluation:
        if self.replay:
            return "replayed"
        return "adaptive" if self.guard and self.limits not in PAPERS_LIMITS else "direct"


class Population(Frozen):
    """The rows that the sample stands for."""

    class_rows: dict[str, int]
    left_out: int
    weighted: bool
    """Whether small classes were sampled beyond their share, so that overall figures are weighted back."""


class Engine(Frozen):
    """How candidates were screened. Decisions are always made at full precision."""

    name: str
    device: str | None = None
    tolerance: float = 0.0
    """A candidate this close to the decision boundary, in logits, is asked again at full precision."""


class RunInfo(Frozen):
    """The contents of `run.json`."""

    format: int = RUN_FORMAT
    versions: dict[str, str]
    settings: Settings
    population: Population
    engine: Engine
    seconds: float = 0.0
    summary: Summary | None = None
    """None until the run has finished."""


@dataclass(frozen=True, repr=False)
class Run:
    """A finished audit."""

    settings: Settings
    population: Population
    engine: Engine
    versions: dict[str, str]
    summary: Summary
    records: list[Record]
    folder: Path | None = None

    def __repr__(self) -> str:
        return f"Run({self.settings.model!r}, accuracy_under_attack={self.summary.accuracy_under_attack})"


class Difference(Frozen):
    """A share in one run minus the same share in the first, over the same examples."""

    change: float
    interval: Interval
    gained: int
    """Examples that are right in this run only."""
    lost: int


class ComparedRun(Frozen):
    run: str
    model: str
    figures: Figures
    classes: dict[str, Figures]
    warnings: list[Notice]
    skipped_stages: list[str] = []
    """Those of a cascade that need what this model doesn't give."""
    held_out: Figures | None = None
    """Under the held-out synonyms alone."""
    certified_accuracy: float | None = None
    evaluation: Evaluation = "direct"
    guard: str | None = None
    detection: Detection | None = None
    fooled_unflagged: float | None = None
    replayed_successes: Successes | None = None
    clean_difference: Difference | None
    difference: Difference | None
    """Of the accuracy under attack; None for the first run."""


class Comparison(Frozen):
    examples: int
    """Examples that every run holds. All figures are over these."""
    unpaired: int
    """Examples set aside because some model was trained or fitted on them."""
    data: str
    attacks: list[str]
    limits: str
    target: str | None = None
    sentence_level: list[str] = []
    vouched: list[str] = []
    replay: ReplaySource | None = None
    edit: str = "both"
    unlabelled: bool = False
    runs: list[ComparedRun]
